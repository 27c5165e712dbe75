#!/usr/bin/env bash
# Builds the page and the library's browser example, and drives both in Chromium. Arguments go to `node --test`:
# scripts/test-web.sh [--test-name-pattern=PATTERN]
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_vulkan
need_python
mkdir -p "${CARGO_TARGET_DIR:-target}"
target=$(realpath "${CARGO_TARGET_DIR:-target}")
export THRONG=$target/debug/throng THRONG_SITE=$target/page/site THRONG_SCRATCH=$target/page/scratch
rm -rf "$THRONG_SITE" "$THRONG_SCRATCH"
scripts/web.sh "$THRONG_SITE"
cargo build --locked --package throng-web --example browser --target wasm32-unknown-unknown --profile web
bind_wasm examples/browser "$THRONG_SCRATCH/example"
cargo build --quiet --locked --workspace --lib --bins --tests
need_chromium
node --test --test-concurrency=1 --test-reporter=spec "$@" crates/throng-web/tests/*.test.mjs
