#!/usr/bin/env python3
"""Have GDAL write GeoTIFF files in every way that Throng reads: write_geotiffs.py FOLDER

cases.json says what GDAL reads back from each, in metres, for the `gdal` tests of throng-io.
"""

import itertools
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import rasterio  # type: ignore[import-untyped]
import rasterio.warp  # type: ignore[import-untyped]

# Neither is a multiple of a tile or a strip.
COLUMNS, ROWS = 75, 53
PLACE = rasterio.Affine(2, 0, 747_000, 0, -2, 4_309_000)
TILED: dict[str, Any] = {"tiled": True, "blockxsize": 32, "blockysize": 16}
LAYOUTS: dict[str, dict[str, Any]] = {"strips": {"blockysize": 7}, "tiles": TILED}
FOOT, SURVEY_FOOT = 0.3048, 1200 / 3937
# Seen from far above the tests' origin, which is how the plane that touches the Earth there shows it.
TANGENT_PLANE = "+proj=ortho +lat_0=38.9 +lon_0=-78.15 +datum=WGS84"

folder = Path(sys.argv[1])
cases: dict[str, list[dict[str, Any]]] = {"heights": [], "photographs": [], "refusals": []}
rng = np.random.default_rng(1)


def write(name: str, bands: np.ndarray, after: dict[str, Any] | None = None, **options: Any) -> str:
    """`after` holds attributes of the dataset, and its `tags`."""
    count, height, width = bands.shape
    options = {"driver": "GTiff", "crs": "EPSG:32617", "transform": PLACE} | options
    with rasterio.open(
        folder / f"{name}.tif", "w", count=count, height=height, width=width, dtype=bands.dtype, **options
    ) as file:
        for key, value in (after or {}).items():
            if key == "tags":
                file.update_tags(**value)
            else:
                setattr(file, key, value)
        file.write(bands)
    return f"{name}.tif"


def hills(dtype: str) -> np.ndarray:
    """With noise, so that predictors have work to do. Signed kinds go below 0."""
    rows, columns = np.mgrid[:ROWS, :COLUMNS]
    heights = 60 + 40 * np.sin(columns / 9) * np.cos(rows / 7) + rng.uniform(0, 3, rows.shape)
    return np.asarray((heights - (0 if dtype.startswith("u") else 50))[None], dtype=dtype)


def heights(
    name: str,
    bands: np.ndarray,
    units: tuple[float, float] = (1, 1),
    warning: str | None = None,
    **options: Any,
) -> None:
    """`units` are the metres in one of the map's, and in one of the heights'."""
    path = write(name, bands, **options)
    with rasterio.open(folder / path) as file:
        values = file.read(1, masked=True).astype(float).filled(np.nan) * file.scales[0] + file.offsets[0]
        inner = [(row, column) for row in (1, 5, 20, 33, ROWS - 2) for column in (1, 9, 40, 70, COLUMNS - 2)]
        east, north = file.xy(*zip(*inner))
        if file.crs.is_geographic:
            east, north = rasterio.warp.transform(file.crs, TANGENT_PLANE, east, north)
    found = [None if np.isnan(values[at]) else values[at] * units[1] for at in inner]
    probes = [[x * units[0], y * units[0], z] for x, y, z in zip(east, north, found)]
    cases["heights"].append({"file": path, "warning": warning, "probes": probes})


def storage() -> None:
    kinds = ["uint8", "int8", "int16", "uint16", "int32", "uint32", "int64", "float32", "float64"]
    for dtype, compress, layout in itertools.product(kinds, ["none", "lzw", "deflate"], LAYOUTS):
        predictors = [1] if compress == "none" else [1, 2, 3] if dtype.startswith("f") else [1, 2]
        for predictor, big, order in itertools.product(predictors, ["no", "yes"], ["little", "big"]):
            name, warning = (
                f"{dtype}-{compress}-{predictor}-{layout}-{big}-{order}",
                "256 heights" if "8" in dtype else None,
            )
            options: dict[str, Any] = {
                "compress": compress,
                "predictor": predictor,
                "bigtiff": big,
                "endianness": order,
            }
            heights(name, hills(dtype), warning=warning, **options, **LAYOUTS[layout])
    heights("packbits", hills("int16"), compress="packbits")
    heights("half", hills("float32"), nbits=16)
    heights(
        "cloud-optimised", hills("float32"), driver="COG", blocksize=32, compress="deflate", predictor="yes"
    )
    heights("scaled", hills("int16"), after={"scales": (0.1,), "offsets": (500,)})


def holes() -> None:
    for dtype, no_data in [
        ("int16", -32768),
        ("uint16", 0),
        ("float32", np.nan),
        ("float32", -9999.9),
        ("float32", -3.4028235e38),
    ]:
        bands = hills(dtype)
        bands[0, 16:32, 32:64] = no_data
        heights(f"holes-{dtype}-{no_data}", bands, nodata=no_data)
        heights(f"sparse-{dtype}-{no_data}", bands, nodata=no_data, sparse_ok=True, **TILED)
    bands = np.concatenate([hills("uint16"), np.full((1, ROWS, COLUMNS), 65535, "uint16")])
    bands[1, 16:32, 32:64] = 0
    heights("alpha", bands, alpha="yes")


def systems() -> None:
    point = {"tags": {"AREA_OR_POINT": "Point"}}
    heights("points", hills("float32"), after=point)
    heights("turned", hills("float32"), transform=PLACE * rasterio.Affine.rotation(25))
    heights("turned-points", hills("float32"), transform=PLACE * rasterio.Affine.rotation(25), after=point)
    heights("south-up", hills("float32"), transform=PLACE * rasterio.Affine.scale(1, -1.5))
    heights("heights-in-feet", hills("float32"), (1, FOOT), after={"units": ("ft",)})
    heights("compound", hills("float32"), (1, FOOT), crs="EPSG:26917+8228")
    heights("compound-feet", hills("float32"), (SURVEY_FOOT, SURVEY_FOOT), crs="EPSG:2227+6360")
    heights("feet-and-metres", hills("float32"), (SURVEY_FOOT, 1), crs="EPSG:2227+5703")
    heights("own-system", hills("float32"), (FOOT, FOOT), "unit of its heights", crs="+proj=tmerc +units=ft")
    heights("mercator", hills("float32"), warning="stretches", crs="EPSG:3857")
    for version in ["1.0", "1.1"]:
        feet, in_degrees = (SURVEY_FOOT, SURVEY_FOOT), rasterio.Affine(0.0003, 0, -78.16, 0, -0.0002, 38.91)
        heights(
            f"feet-{version}",
            hills("float32"),
            feet,
            "unit of its heights",
            crs="EPSG:2227",
            geotiff_version=version,
        )
        heights(
            f"degrees-{version}",
            hills("int16"),
            crs="EPSG:4326",
            transform=in_degrees,
            geotiff_version=version,
        )
    heights("degrees-points", hills("int16"), crs="EPSG:4269", transform=in_degrees, after=point)


def photograph(name: str, bands: np.ndarray, white: int = 255, **options: Any) -> None:
    """It has smaller pixels than the land, and starts outside it."""
    place = PLACE * rasterio.Affine.translation(-4, -3) * rasterio.Affine.scale(0.5)
    path, probes = write(name, bands, transform=place, **options), []
    with rasterio.open(folder / path) as file:
        for u, v in rng.uniform(0, 1, (30, 2)):
            colour = next(file.sample([PLACE * (u * COLUMNS, v * ROWS)]))[:3] * (255 / white)
            probes.append([u, v, *np.resize(colour, 3)])
    cases["photographs"].append({"file": path, "over": "packbits.tif", "probes": probes})


def photographs() -> None:
    rows, columns = np.mgrid[:125, :171]
    waves = np.stack(
        [128 + 100 * np.sin(columns / (11 + 3 * band)) * np.cos(rows / (17 - 2 * band)) for band in range(4)]
    )
    rgb, infrared = waves[:3].astype("uint8"), waves.astype("uint8")
    opaque = np.concatenate([rgb, np.full_like(rgb[:1], 255)])
    for layout, interleave, (compress, predictor) in itertools.product(
        LAYOUTS, ["pixel", "band"], [("none", 1), ("lzw", 2), ("deflate", 1)]
    ):
        name = f"{layout}-{interleave}-{compress}"
        options: dict[str, Any] = {
            "interleave": interleave,
            "compress": compress,
            "predictor": predictor,
            **LAYOUTS[layout],
        }
        photograph(f"rgb-{name}", rgb, **options)
        photograph(f"rgba-{name}", opaque, photometric="rgb", alpha="yes", **options)
        photograph(f"infrared-{name}", infrared, photometric="rgb", alpha="unspecified", **options)
        photograph(f"untagged-{name}", infrared, photometric="minisblack", **options)
        photograph(f"12-bit-{name}", (waves * 16).astype("uint16"), 4095, photometric="rgb", **options)
    # Flat colour packs into few codes, and a usual tile is larger than this image.
    flat = np.where(rows > 40, 90, infrared).astype("uint8")
    for interleave in ("pixel", "band"):
        options = {"interleave": interleave, "compress": "lzw", "tiled": True, "photometric": "rgb"}
        photograph(f"flat-{interleave}", flat, alpha="unspecified", **options)
    photograph("grey", rgb[:1])
    photograph("jpeg", rgb, compress="jpeg", **TILED)
    photograph("jpeg-ycbcr", rgb, compress="jpeg", photometric="ycbcr", **TILED)
    photograph("jpeg-ycbcr-strips", rgb, compress="jpeg", photometric="ycbcr", blockysize=16)


def refusals() -> None:
    corners = [
        rasterio.control.GroundControlPoint(row, column, column, -row)
        for row, column in [(0, 0), (0, 9), (9, 0)]
    ]
    for path, cause in [
        ("rgb-tiles-pixel-none.tif", "not heights"),
        (write("bands", np.concatenate([hills("float32")] * 2)), "2 bands of 32-bit floats"),
        (write("classes", hills("uint8"), photometric="palette"), "palette"),
        (write("zstd", hills("int16"), compress="zstd"), "gdal_translate"),
        (write("nothing", np.zeros((1, 4, 4), "int16"), nodata=0), "no land"),
        (write("control-points", hills("int16"), transform=None, gcps=corners), "control points"),
    ]:
        cases["refusals"].append({"file": path, "cause": cause})


folder.mkdir(parents=True, exist_ok=True)
for group in (storage, holes, systems, photographs, refusals):
    group()
(folder / "cases.json").write_text(json.dumps(cases))
print(f"GDAL {rasterio.__gdal_version__} wrote {sum(map(len, cases.values()))} files")
