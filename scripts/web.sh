#!/usr/bin/env bash
# Builds the viewer as static files, for any web server: scripts/web.sh FOLDER
set -euo pipefail
[ $# = 1 ] || { echo "usage: scripts/web.sh FOLDER" >&2; exit 2; }
mkdir -p "$1"
folder=$(realpath "$1")
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_wasm
need_npm_packages Binaryen binaryen binaryen@132.0.0
cargo build --locked --package throng-web --lib --target wasm32-unknown-unknown --profile web
bind_wasm throng_web "$folder"
# With related functions side by side, it compresses a twentieth smaller.
"$NODE_PATH/.bin/wasm-opt" --reorder-functions-by-name --strip-debug "$folder/throng_web_bg.wasm" -o "$folder/throng_web_bg.wasm"
cp crates/throng-web/page/* "$folder"
echo "export const WASM_BYTES = $(wc -c <"$folder/throng_web_bg.wasm");" >"$folder/size.js"
echo "Wrote $folder. To try it: python3 -m http.server --directory $folder" >&2
