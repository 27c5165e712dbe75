#!/usr/bin/env bash
# Checks formatting, lints and documentation, in Rust and Python.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_python
cargo fmt --all --check
cargo clippy --locked --workspace --all-targets -- -D warnings
cargo clippy --locked --workspace --test assets --test levels_assets -- -D warnings
RUSTDOCFLAGS="-D warnings" cargo doc --locked --workspace --no-deps
cd bench
ruff check --no-cache .
ruff format --no-cache --check .
mypy --strict --cache-dir ../target/mypy ./*.py
