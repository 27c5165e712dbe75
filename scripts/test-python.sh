#!/usr/bin/env bash
# Runs the Python package's tests. Arguments go to pytest: scripts/test-python.sh [-k FILTER]
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_vulkan
need_python
stage_python_package
THRONG_COMMAND=$(realpath "${CARGO_TARGET_DIR:-target}/debug/throng") pytest -q -p no:cacheprovider python/tests "$@"
