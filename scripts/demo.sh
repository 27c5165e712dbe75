#!/usr/bin/env bash
# Builds Throng and renders its built-in forest: scripts/demo.sh [OUT.png]
set -euo pipefail
out=${1:-forest.png}
[[ $out = /* ]] || out=$PWD/$out
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_vulkan
# Sized for a software driver. The dev profile is optimised, and shares its build with the tests.
cargo run --locked --bin throng -- render forest --count 20000 --size 960x540 --samples 2 -o "$out"
echo "The forest is in $out"
