#!/usr/bin/env bash
# Installs the Python package in each way that the manual gives, and runs the README's example with each, outside the checkout.
# The git URL gives what is committed.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_vulkan
need_python
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Optimising would take several times as long, and packaging does not depend on it.
export CARGO_TARGET_DIR=$root/target/wheel CARGO_PROFILE_RELEASE_OPT_LEVEL=${CARGO_PROFILE_RELEASE_OPT_LEVEL:-0}
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1
unset PYTHONPATH
sed -n '/^```python/,/^```$/p' README.md | grep -v '^```' >"$work/example.py"
python3 -m venv "$work/environment"
PATH=$work/environment/bin:$PATH
cd "$work"

# check WHAT_TO_INSTALL
check() {
  echo "Installing $1" >&2
  pip install "$1"
  python example.py
  python -c 'import throng; assert throng.Texture("forest.png").pixels[..., :3].std() > 20'
  rm forest.png
  pip uninstall --yes throng
}

# Cargo takes a clone's crates for the checkout's, and would not see that they differ.
cargo clean --quiet --release --workspace --manifest-path "$root/Cargo.toml"
check "$root"
pip wheel --no-deps --wheel-dir wheels "$root"
check wheels/throng-*-cp310-abi3-*.whl
check "git+file://$root"
