#!/bin/sh
# Builds the Rust library into the current folder, src: from the checkout, or from a source archive's own copy.
set -eu
PATH="$PATH:$HOME/.cargo/bin"
if ! command -v cargo >/dev/null; then
  echo "larsen needs Rust 1.89 or later, and cargo is not on the PATH; see https://rustup.rs" >&2
  exit 1
fi
rustc --version

if [ -f rust/sources.tar.xz ]; then
  trap 'rm -rf unpacked' EXIT
  mkdir -p unpacked
  tar -xf rust/sources.tar.xz -C unpacked
  target="$PWD/unpacked/target"
  # Only the archive's own crates count, and nothing is written outside it.
  (cd unpacked/bindings/r/src/rust && CARGO_HOME="$target/home" cargo build --release --frozen --target-dir "$target")
elif [ -f ../../bridge/Cargo.toml ]; then
  target="${CARGO_TARGET_DIR:-../../../target}"
  cargo build --release --locked --manifest-path rust/Cargo.toml --target-dir "$target"
else
  echo "this copy of bindings/r lacks the library; install it in a checkout, or from the file that tools/archive.sh makes" >&2
  exit 1
fi
cp "$target/release/liblarsen_r.a" .
