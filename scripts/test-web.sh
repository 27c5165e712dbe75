#!/usr/bin/env bash
# Builds the page and the library's browser example, and drives both in Chromium. Other arguments go to `node --test`:
# scripts/test-web.sh [--build-only] [--test-name-pattern=PATTERN]
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_wasm
# Together, since each ends with minutes of linking on one core.
cargo build --locked --package throng-web --lib --example browser --target wasm32-unknown-unknown --profile web
[ "${1:-}" != --build-only ] || exit 0

need_vulkan
need_python
THRONG=$(realpath "${CARGO_TARGET_DIR:-target}")/debug/throng
export THRONG THRONG_SITE=$PWD/target/page/site THRONG_SCRATCH=$PWD/target/page/scratch
rm -rf target/page
scripts/web.sh "$THRONG_SITE"
bind_wasm examples/browser "$THRONG_SCRATCH/example"
cargo build --quiet --locked --workspace --lib --bins --tests
need_chromium
node --test --test-concurrency=2 --test-reporter=spec "$@" crates/throng-web/tests/*.test.mjs
