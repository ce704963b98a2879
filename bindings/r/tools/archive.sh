#!/bin/sh
# Makes larsen_VERSION.tar.gz in the current folder: the R package with every Rust source that it needs.
set -eu
root=$(cd "$(dirname "$0")/../../.." && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

crate=bindings/r/src/rust
mkdir "$stage/rust"
(cd "$root" && tar -cf - src benches/*.rs LICENSE-* NOTICE bindings/bridge $crate) | tar -xf - -C "$stage/rust"
# With the R crate as the only member of a workspace, what just the command and the tests use is left out.
sed '/^\[workspace\]/,/^$/d' "$root/Cargo.toml" >"$stage/rust/Cargo.toml"
(
  cd "$stage/rust/$crate"
  printf '\n[workspace]\n' >>Cargo.toml
  cp "$root/Cargo.lock" .
  cargo vendor --quiet --respect-source-config --versioned-dirs vendor
  # Cargo wants every crate's manifest, but most of the code is for platforms or features that are never built.
  cargo tree --quiet --prefix none --edges normal,build --format '{p}' \
    --target x86_64-unknown-linux-gnu --target aarch64-unknown-linux-gnu \
    --target x86_64-apple-darwin --target aarch64-apple-darwin | sed 's/ v/-/; s/ .*//' >"$stage/built"
  for folder in vendor/*; do
    grep -qxF "${folder#vendor/}" "$stage/built" && continue
    find "$folder" -mindepth 1 -maxdepth 1 ! -name Cargo.toml ! -name .cargo-checksum.json -exec rm -r {} +
    mkdir "$folder/src" && : >"$folder/src/lib.rs"
    checksum=$(sed 's/"files":{[^}]*}/"files":{}/' "$folder/.cargo-checksum.json")
    echo "$checksum" >"$folder/.cargo-checksum.json"
  done
  mkdir .cargo
  printf '[source.crates-io]\nreplace-with = "vendored"\n\n[source.vendored]\ndirectory = "vendor"\n' >.cargo/config.toml
)

cp -RL "$root/bindings/r" "$stage/larsen"
rm -r "$stage/larsen/src/rust"/*
(cd "$stage/rust" && tar -cf - . | xz -T0 -3) >"$stage/larsen/src/rust/sources.tar.xz"
R CMD build --no-manual "$stage/larsen"
