#!/usr/bin/env bash
# Builds Throng and the Bevy peer, then times both on the same scenes:
# bench/run.sh [--no-peer] [--three FOLDER] [SCENE...], with FOLDER absolute or from the repository's root
set -euo pipefail
[ -z "${THRONG_MODELS:-}" ] || THRONG_MODELS=$(realpath "$THRONG_MODELS")
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_vulkan
need_python
binaries=(--throng "${CARGO_TARGET_DIR:-target}/release/throng")
if [ "${1:-}" = --no-peer ]; then
  shift
else
  has_command c++ || ! is_linux || install_packages "The peer's mesh simplifier needs a C++ compiler" g++
  cargo ${PEER_TOOLCHAIN:+"+$PEER_TOOLCHAIN"} build --release \
    --manifest-path bench/bevy-peer/Cargo.toml --target-dir target/peer ||
    die "Bevy 0.20.1 needs Rust 1.97.1. Name such a toolchain in PEER_TOOLCHAIN, or pass --no-peer"
  binaries+=(--peer target/peer/release/bevy-peer)
fi
cargo build --release --locked --bin throng
python3 bench/measure.py --folder target/bench "${binaries[@]}" "$@"
