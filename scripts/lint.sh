#!/usr/bin/env bash
# Checks formatting, lints and documentation, in Rust, Python and JavaScript, the types of the page, the Python package's type stubs, and that
# imports run one way.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_python
need_wasm
need_bevy_compiler
cargo fmt --all --check
cargo clippy --locked --workspace --all-targets -- -D warnings
cargo clippy --locked --workspace --test assets --test levels_assets --test gdal -- -D warnings
cargo clippy --locked --package throng-web --lib --examples --target wasm32-unknown-unknown -- -D warnings
cargo clippy --locked --package throng-web --bin bindgen --features bindgen --profile tool -- -D warnings
cargo fmt --manifest-path crates/bevy_throng/Cargo.toml --package bevy_throng --package bevy-peer --check
# `cargo clippy` would go through all of Bevy again. As a wrapper, it uses what the tests have built.
RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings cargo_for_bevy build --workspace --all-targets
RUSTDOCFLAGS="-D warnings" cargo doc --locked --workspace --no-deps
ruff check --no-cache bench python scripts
ruff format --no-cache --check bench python scripts
MYPYPATH=python mypy --strict --cache-dir target/mypy bench/*.py scripts/*.py python/examples python/throng
(stage_python_package && cd "$PYTHONPATH" && python -m mypy.stubtest throng)
# The page is checked against the types of its Rust half.
scripts/web.sh target/page/site
need_eslint
eslint bench/three-peer crates/throng-web scripts/*.js
tsc --project crates/throng-web
python3 scripts/test_check_imports.py
python3 scripts/check_imports.py
