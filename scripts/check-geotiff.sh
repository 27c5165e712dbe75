#!/usr/bin/env bash
# Has GDAL write GeoTIFF files with each of its options, and checks that Throng reads what GDAL does.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/setup.sh

need_compilers
need_python
export THRONG_GEOTIFFS=$PWD/target/tmp/geotiffs
rm -rf "$THRONG_GEOTIFFS"
python3 scripts/write_geotiffs.py "$THRONG_GEOTIFFS"
cargo test --locked --workspace --test gdal
