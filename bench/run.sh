#!/usr/bin/env bash
# Builds Throng and the Bevy peer, then times both on the same scenes:
# bench/run.sh [--no-peer] [--three FOLDER] [SCENE...], with FOLDER absolute or from the repository's root
# bench/run.sh --plugin [SCENE...] times Bevy with and without bevy_throng instead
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
  BEVY_TOOLCHAIN=${BEVY_TOOLCHAIN:-${PEER_TOOLCHAIN:-}} need_bevy_compiler
  cargo_for_bevy build --release --package bevy-peer
  peer=(--peer target/bevy/release/bevy-peer)
  [ "${1:-}" != --plugin ] || exec python3 bench/measure_plugin.py --folder target/bench "${peer[@]}" "${@:2}"
  binaries+=("${peer[@]}")
fi
cargo build --release --locked --bin throng
python3 bench/measure.py --folder target/bench "${binaries[@]}" "$@"
