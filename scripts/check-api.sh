#!/usr/bin/env bash
# Checks with cargo-semver-checks that the library crates still offer all that the last release did.
# It cannot see through `throng`'s re-exports of the other crates: tests/released_names.rs there covers those.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

release=0eaa937
crates=(throng-model throng-scene throng-io throng)

git cat-file -e "$release^{commit}" 2>/dev/null ||
  die "The released commit, $release, is not in this checkout. In a shallow clone, run: git fetch --unshallow"
need_compilers
need_semver_checks
mkdir -p "${CARGO_TARGET_DIR:-target}"
target=$(realpath "${CARGO_TARGET_DIR:-target}")
work=$target/api
rm -rf "$work"
mkdir -p "$work/source"

# Left to itself, the tool compiles every dependency for each crate and each side. Given rustdoc's JSON it
# compiles nothing, and the JSON needs only the dependencies that scripts/lint.sh has checked already.
# The format is unstable. Only rustdoc is allowed to use it, as RUSTC_BOOTSTRAP would make cargo rebuild them.
printf '#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@"\n' >"$work/rustdoc"
chmod +x "$work/rustdoc"

# describe SIDE CARGO_ARGUMENT...
describe() {
  local side=$1 crate
  shift
  for crate in "${crates[@]}"; do rm -rf "$target/doc/${crate//-/_}"{,.json}; done
  RUSTDOC=$work/rustdoc \
    RUSTDOCFLAGS="-Z unstable-options --output-format json --document-private-items --document-hidden-items --cap-lints allow" \
    cargo doc --quiet --workspace --no-deps --target-dir "$target" "$@"
  for crate in "${crates[@]}"; do mv "$target/doc/${crate//-/_}.json" "$work/$crate-$side.json"; done
}

git archive "$release" Cargo.toml Cargo.lock README.md crates | tar -x -m -C "$work/source"
# Under the same version, cargo would take one side's build products for the other's.
sed -E -i.old '/^(version|throng)/s/(version = "=?[0-9.]+)"/\1-released"/' "$work/source/Cargo.toml"
describe released --manifest-path "$work/source/Cargo.toml"
describe current --locked

broken=()
for crate in "${crates[@]}"; do
  echo "Comparing $crate with $release" >&2
  cargo-semver-checks semver-checks --release-type minor \
    --baseline-rustdoc "$work/$crate-released.json" --current-rustdoc "$work/$crate-current.json" ||
    broken+=("$crate")
done
[ ${#broken[@]} = 0 ] || die "Not compatible with $release: ${broken[*]}"
