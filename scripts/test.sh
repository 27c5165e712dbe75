#!/usr/bin/env bash
# Runs the tests, in Rust, in Python and in Bevy. With arguments, only `cargo test` is run, and gets them:
# scripts/test.sh [--test gpu] [FILTER]
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_vulkan
need_test_tools
cargo test --locked --workspace --no-fail-fast "$@"
[ $# -gt 0 ] || scripts/test-python.sh
[ $# -gt 0 ] || scripts/test-bevy.sh
