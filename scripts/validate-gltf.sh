#!/usr/bin/env bash
# Checks GLB files with the Khronos glTF validator, which is installed under target/ if missing. Needs node and npm.
# With no arguments, checks every file that the tests save: the real models too, if THRONG_ASSETS is set.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
validator=$target/gltf-validator

if ! command -v npm >/dev/null; then
  echo "The glTF validator needs node and npm (Debian: apt-get install nodejs npm)." >&2
  exit 1
fi
if [ ! -d "$validator/node_modules/gltf-validator" ]; then
  npm install --silent --no-audit --no-fund --prefix "$validator" gltf-validator@2.0.0-dev.3.10
fi

if [ $# -eq 0 ]; then
  saved=$target/tmp/saved
  rm -rf "$saved"
  cargo test --quiet --manifest-path "$root/Cargo.toml" -p throng-io --test models ${THRONG_ASSETS:+--test assets}
  set -- "$saved"/*.glb
fi
NODE_PATH=$validator/node_modules node "$root/scripts/validate-gltf.js" "$@"
