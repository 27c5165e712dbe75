#!/usr/bin/env bash
# Compiles every shader that a browser could be given with Dawn, Chrome's WebGPU, whose rules are stricter than naga's.
# It needs no GPU. Dawn is installed under target/ if missing.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_dawn
export THRONG_WGSL=$PWD/target/tmp/wgsl
rm -rf "$THRONG_WGSL"
mkdir -p "$THRONG_WGSL"
cargo test --quiet --locked --workspace --lib variants_between_them >/dev/null
node scripts/check-wgsl.js "$THRONG_WGSL"/*.wgsl
