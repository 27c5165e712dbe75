#!/usr/bin/env bash
# Runs the Bevy plugin's tests, with no window. `cargo test` gets any arguments: scripts/test-bevy.sh [FILTER]
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_bevy_compiler
need_vulkan
need_python
cargo_for_bevy test --workspace --no-fail-fast "$@"
