#!/usr/bin/env bash
# Checks formatting, lints and documentation, in Rust, Python and JavaScript, and that imports run one way.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_python
need_eslint
cargo fmt --all --check
cargo clippy --locked --workspace --all-targets -- -D warnings
cargo clippy --locked --workspace --test assets --test levels_assets --test gdal -- -D warnings
RUSTDOCFLAGS="-D warnings" cargo doc --locked --workspace --no-deps
ruff check --no-cache bench scripts
ruff format --no-cache --check bench scripts
mypy --strict --cache-dir target/mypy bench/*.py scripts/*.py
eslint bench/three-peer scripts/*.js
python3 scripts/test_check_imports.py
python3 scripts/check_imports.py
