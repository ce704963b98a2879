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
  cargo vendor --quiet --respect-source-config vendor
  mkdir .cargo
  printf '[source.crates-io]\nreplace-with = "vendored"\n\n[source.vendored]\ndirectory = "vendor"\n' >.cargo/config.toml
)

cp -RL "$root/bindings/r" "$stage/larsen"
rm -r "$stage/larsen/src/rust"
(cd "$stage/rust" && tar -cf - . | xz -T0 -3) >"$stage/larsen/src/rust.tar.xz"
R CMD build --no-manual "$stage/larsen"
