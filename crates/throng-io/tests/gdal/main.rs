//! GeoTIFF files that GDAL wrote, against what GDAL reads back. `scripts/check-geotiff.sh` makes them.

use std::path::PathBuf;

use serde_json::Value;
use throng_io::LandLoader;

/// Each case of one kind, with its file.
fn cases(kind: &str) -> Vec<(PathBuf, Value)> {
    let folder = PathBuf::from(
        std::env::var_os("THRONG_GEOTIFFS").expect("scripts/check-geotiff.sh sets THRONG_GEOTIFFS"),
    );
    let all: Value = serde_json::from_slice(&std::fs::read(folder.join("cases.json")).unwrap()).unwrap();
    let cases: Vec<_> = all[kind]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| (folder.join(case["file"].as_str().unwrap()), case.clone()))
        .collect();
    assert!(!cases.is_empty());
    cases
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(|number| number.as_f64().unwrap_or(f64::NAN)).collect()
}

fn assert_all_pass(kind: &str, check: impl Fn(&PathBuf, &Value) -> Result<(), String>) {
    let fault =
        |(path, case): &(PathBuf, Value)| Some(format!("{}: {}", case["file"], check(path, case).err()?));
    let faults: Vec<_> = cases(kind).iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{} cases fail:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn heights_stand_where_gdal_has_them() {
    assert_all_pass("heights", |path, case| {
        let land = LandLoader::new()
            .origin(38.9, -78.15)
            .build_levels(false)
            .open(path)
            .map_err(|it| it.to_string())?;
        let (ground, warnings) = (land.ground(), land.model.warnings().join("; "));
        if case["warning"].as_str().map_or(!warnings.is_empty(), |words| !warnings.contains(words)) {
            return Err(format!("its warnings are {warnings:?}"));
        }
        for probe in case["probes"].as_array().unwrap().iter().map(numbers) {
            let found = ground.height_at(probe[0], -probe[1]);
            if !found.map_or(probe[2].is_nan(), |height| (height - probe[2]).abs() < 0.01) {
                return Err(format!("{found:?} at {probe:?}"));
            }
        }
        Ok(())
    });
}

#[test]
fn photographs_show_what_gdal_has_at_each_place() {
    assert_all_pass("photographs", |path, case| {
        let loader = LandLoader::new().drape(path).build_levels(false);
        let land =
            loader.open(path.with_file_name(case["over"].as_str().unwrap())).map_err(|it| it.to_string())?;
        let map = land.model.materials()[0].colour_map.as_ref().unwrap();
        for probe in case["probes"].as_array().unwrap().iter().map(numbers) {
            let uv = map.transform.transform_point2([probe[0] as f32, probe[1] as f32].into());
            let (x, y) =
                ((uv.x * map.texture.width() as f32) as usize, (uv.y * map.texture.height() as f32) as usize);
            let found = &map.texture.pixels()[4 * (y * map.texture.width() as usize + x)..][..3];
            if found.iter().zip(&probe[2..]).any(|(&found, right)| (f64::from(found) - right).abs() > 4.0) {
                return Err(format!("{found:?} at {probe:?}"));
            }
        }
        Ok(())
    });
}

#[test]
fn what_cannot_be_land_says_why() {
    assert_all_pass("refusals", |path, case| match LandLoader::new().open(path) {
        Err(error)
            if error.cause().contains(case["cause"].as_str().unwrap()) && error.path() == Some(path) =>
        {
            Ok(())
        }
        other => Err(format!("{other:?}")),
    });
}
