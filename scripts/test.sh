#!/usr/bin/env bash
# Runs the tests. Arguments go to `cargo test`: scripts/test.sh [--test gpu] [FILTER]
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_vulkan
need_test_tools
cargo test --locked --workspace --no-fail-fast "$@"
