//! Tree inventories as cities publish them.

use throng_io::{CameraPath, ErrorKind, Limits, Placements, PlacementsReader};
use throng_scene::Severity;

use crate::{assert_mentions, assert_near, instances, open, positions, table};

const TREES: [(f64, f64, &str); 3] = [
    (48.2003737, 11.5006676, "Tilia cordata"),
    (48.2004439, 11.5008301, "Pinus nigra"),
    (48.2002794, 11.500849, "Épicéa"),
];

fn reader() -> PlacementsReader {
    PlacementsReader::new().origin(48.2, 11.5)
}

fn read(reader: PlacementsReader, text: impl AsRef<[u8]>) -> Placements {
    reader
        .read(text.as_ref())
        .unwrap_or_else(|error| panic!("{error}: {}", String::from_utf8_lossy(text.as_ref())))
}

/// A row for each tree, with `LAT`, `LON` and `NAME` filled in.
fn rows(row: &str) -> Vec<String> {
    let fill = |(lat, lon, name): (f64, f64, &str)| {
        row.replace("LAT", &lat.to_string()).replace("LON", &lon.to_string()).replace("NAME", name)
    };
    TREES.map(fill).into()
}

fn csv(header: &str, row: &str) -> String {
    format!("{header}\n{}\n", rows(row).join("\n"))
}

const FEATURE: &str = r#"{"type":"Feature","properties":{"species":"NAME","height":12.5},"geometry":{"type":"Point","coordinates":[LON,LAT]}}"#;

fn collection(head: &str, features: &[String]) -> String {
    format!("{{\"type\":\"FeatureCollection\",{head}\"features\":[\n{}\n]}}", features.join(",\n"))
}

fn clean() -> Vec<[f64; 3]> {
    positions(&read(reader(), csv("latitude,longitude", "LAT,LON")).batch)
}

#[track_caller]
fn assert_places(found: &[[f64; 3]], expected: &[[f64; 3]], within: f64) {
    let is_near =
        found.as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| (a - b).abs() <= within);
    assert!(is_near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[test]
fn a_position_in_one_cell_is_recognised() {
    let features = rows(FEATURE);
    for text in [
        csv("id,geo_point_2d", "1,\"LAT, LON\""),
        csv("Trees of the park\n\nid;Geo Point;species", "1;LAT,LON;NAME"),
        csv("id\tlocation", "1\t(LAT, LON)"),
        csv("lon_lat", "\"LON, LAT\""),
        csv("id,where", "1,LAT N; LON E")
            .replace("48.", "48,")
            .replace("11.", "11,")
            .replace("1,48", "1\t48")
            .replace("id,", "id\t"),
        csv("id,the_geom,species", "1,POINT (LON LAT),NAME"),
        csv("WKT;id", "\"Point Z(LON LAT 0)\";1"),
        csv("id,geom", "1,SRID=4326;POINT(LON LAT 0)"),
        csv("id,geom", "1,POINT\u{A0}(LON\u{A0}LAT)"),
        collection("", &rows(&FEATURE.replace("[LON,LAT]", r#"["LON", "LAT"]"#))),
        csv("id,geometry", "1,\"{'type': 'MultiPoint', 'coordinates': [(LON, LAT)]}\""),
        csv("id,geometry", "1,\"c(LON, LAT)\""),
        csv("id,Location 1", "1,\"POINT ROAD\nNAME\n(LAT, LON)\""),
        csv("id,Location 1", "1,\"4 HIGH ST (REAR)\nNAME\n(LAT, LON)\""),
        collection("", &rows(&FEATURE.replace("[LON,LAT]", "[LON,LAT,null]"))),
        collection(
            "",
            &rows(
                r#"{"geometry":{"type":"GeometryCollection","geometries":[{"type":"Point","coordinates":[LON,LAT]}]}}"#,
            ),
        ),
        format!(r#"{{"type":"MultiPoint","coordinates":[{}]}}"#, rows("[LON,LAT]").join(",")),
        format!("[{}]", rows(r#"{"name":"NAME","latitude":"LAT","longitude":LON}"#).join(",")),
        format!("[{}]", rows(r#"{"name":"NAME","geo_point_2d":{"lon":LON,"lat":LAT}}"#).join(",")),
        csv("id,geom", "1,MULTIPOINT ((LON LAT))"),
        csv("geo_shape;geo_point", r#""{""coordinates"": [LON, LAT], ""type"": ""Point""}";LAT, LON"#),
        collection("", &features),
        collection(
            r#""bbox":[11,48,12,49],"crs":{"properties":{"name":"urn:ogc:def:crs:OGC:1.3:CRS84"}},"#,
            &features,
        ),
        format!("\u{FEFF}{}", collection("", &features).replace('\n', "\r\n")),
        format!("[{}]", features.join(",")),
        features.join("\n"),
    ] {
        let found = read(reader(), &text);
        assert_places(&positions(&found.batch), &clean(), 1e-6);
        assert!(
            found.warnings.iter().all(|it| it.starts_with("unused columns")),
            "{text}: {:?}",
            found.warnings
        );
    }
}

#[test]
fn points_that_are_not_degrees_are_a_map() {
    assert_eq!(
        positions(&table("id,wkt\n1,POINT Z (747389.68 4308505.04 300)").batch),
        [[747_389.68, 300.0, -4_308_505.04]]
    );
    let plot = table("wkt\nPOINT (1 2)\nPOINT (40 30)\nPOINT (80 60)");
    assert_eq!(positions(&plot.batch)[1], [40.0, 0.0, -30.0]);
    assert_mentions(&plot.warnings[0], &["read as metres", "crs = 4326"]);
    let told = read(PlacementsReader::new().column("point", "wkt (ft)"), "wkt\nPOINT (1 2)");
    assert_eq!((positions(&told.batch), told.warnings), (vec![[0.3048, 0.0, -0.6096]], vec![]));
    let near_zero =
        read(PlacementsReader::new().epsg(6677), "wkt\nPOINT (1 2)\nPOINT (40 30)\nPOINT (80 60)");
    assert_eq!(positions(&near_zero.batch), positions(&plot.batch));
    let east = read(PlacementsReader::new(), "id,place\n1,\"139.7612, 35.6812\"");
    assert_eq!(east.origin, Some([35.6812, 139.7612]));
}

#[test]
fn properties_work_as_columns_do() {
    let mut features = rows(FEATURE);
    features
        .push(r#"{"properties":null,"geometry":{"type":"LineString","coordinates":[[0,0],[1,1]]}}"#.into());
    features.push(
        r#"{"geometry":{"type":"MultiPoint","coordinates":[[11.5,48.2,7],[11.5,48.2,9]]},"properties":[]}"#
            .into(),
    );
    let text = collection("", &features);
    let reader = reader().group_by("Species", ["pinus*", "épicéa"]).default_height(3.0);
    let utf16: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.replace('É', "\\u00c9").into_bytes(), text.chars().map(|c| c as u8).collect(), utf16]
    {
        let found = read(reader.clone(), bytes);
        assert_eq!([&found.batch, &found.groups[0], &found.groups[1]].map(|batch| batch.len()), [3, 1, 1]);
        assert_eq!(positions(&found.batch)[1..], [[0.0, 7.0, 0.0], [0.0, 9.0, 0.0]]);
        assert_near([0, 1].map(|row| found.batch.get(row).unwrap().basis.y_axis.y), [12.5, 3.0]);
        assert_mentions(
            found.warnings.concat(),
            &["feature 4 (it is a LineString", "feature 5 (`height` is empty"],
        );
    }
}

#[test]
fn numbers_that_python_writes_as_words_are_missing() {
    let mut features = rows(FEATURE);
    features[0] = features[0].replace("12.5", "\n NaN,\"dbh\":-Infinity,\"note\":\"NaN\",\"age\":[Infinity]");
    features[1] = features[1].replace("11.5008301", "NaN");
    let found = read(reader().default_height(3.0).group_by("note", ["nan"]), collection("", &features));
    assert_near([&found.groups[0], &found.batch].map(|it| it.get(0).unwrap().basis.y_axis.y), [3.0, 12.5]);
    assert_mentions(found.warnings.concat(), &["skipped 1 of 3 features: feature 2"]);
}

#[test]
fn degrees_may_have_minutes_and_seconds() {
    let origin = |row: &str| read(PlacementsReader::new(), format!("lat;lon\n{row}")).origin.unwrap();
    for row in ["0°30'36\"S;11°15'W", "-0° 30,6′;W 11°15′00″", "S0º30'36'';-11°15'"] {
        assert_near(origin(row).map(|degrees| degrees as f32), [-0.51, -11.25]);
    }
    assert!(PlacementsReader::new().read("lat;lon\n48°75';11°".as_bytes()).is_err());
}

#[test]
fn zero_degrees_is_no_place_unless_the_others_are_near() {
    let found = read(reader(), csv("lat,lon", "LAT,LON") + "0,0");
    assert_eq!(positions(&found.batch), clean());
    assert_mentions(found.warnings.concat(), &["line 5", "not known"]);
    assert_eq!(table("lat,lon\n0,0\n0.01,0.01\n0.02,0").batch.len(), 3);
}

#[test]
fn what_hides_the_positions_is_named() {
    let fenced = format!("Here it is:\n```json\n{}\n```", collection("", &rows(FEATURE)));
    for (text, words) in [
        (fenced.as_str(), ["line 3", "GeoJSON starts here"]),
        ("// trees\n[{\"id\": 1, \"lat\": 48.2, \"lon\": 11.5}]", ["line 2", "GeoJSON starts here"]),
        ("id,wkt\n", ["no rows", "`wkt`"]),
        (r#"{"geometryType":"esriGeometryPoint","features":[]}"#, ["Esri", "GeoJSON"]),
    ] {
        assert_mentions(reader().read(text.as_bytes()).unwrap_err().to_string(), &words);
    }
}

#[test]
fn accents_and_spaces_match_however_they_are_stored() {
    let reader = PlacementsReader::new().group_by("espèce", ["épicéa commun", "Cha\u{302}taignier*"]);
    let found =
        read(reader, "x,y,Espe\u{300}ce\n0,0,E\u{301}pice\u{301}a\u{A0}commun\n1,0,Châtaignier greffé");
    assert_eq!([&found.groups[0], &found.groups[1], &found.batch].map(|batch| batch.len()), [1, 1, 0]);
}

#[test]
fn a_long_collection_is_read_whole_and_late_properties_are_not_lost() {
    let padding = "x".repeat(300);
    let feature = |number: usize| {
        let late = if number == 19_999 { r#","Yaw":90,"HT":7"# } else { "" };
        format!(
            r#"{{"properties":{{"note":"{padding}"{late}}},"geometry":{{"type":"Point","coordinates":[{number},5000]}}}}"#
        )
    };
    let text = collection("", &(0..20_000).map(feature).collect::<Vec<_>>());
    let reader = PlacementsReader::new().default_height(2.0);
    let found = read(reader.clone().column("height", "ht"), &text);
    assert!(positions(&found.batch).iter().map(|at| at[0]).eq((0..20_000).map(f64::from)));
    assert_near([0, 19_999].map(|row| found.batch.get(row).unwrap().basis.y_axis.y), [2.0, 7.0]);
    assert_mentions(found.warnings.concat(), &["`Yaw` is not used", "`columns`"]);
    assert_mentions(reader.clone().column("height", "top").read(text.as_bytes()).unwrap_err(), &["`top`"]);
    assert_mentions(reader.clone().read(&text.as_bytes()[..5_000_000]).unwrap_err(), &["cut short"]);
    let mut limits = Limits::default();
    limits.instances = 19_999;
    assert_eq!(reader.limits(limits).read(text.as_bytes()).unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn columns_take_the_roles_that_they_are_given() {
    let named = reader()
        .column("latitude", "緯度")
        .column("lon", "経度")
        .column("height", "樹高 (cm)")
        .ignore("番号");
    let text = csv("番号,樹高,経度,緯度", "1,250,LON,LAT");
    for bytes in [text.as_bytes(), &encoding_rs::SHIFT_JIS.encode(&text).0] {
        let found = read(named.clone(), bytes);
        assert_eq!((positions(&found.batch), found.warnings), (clean(), vec![]));
        assert_near([found.batch.get(0).unwrap().basis.y_axis.y], [2.5]);
    }
    assert_mentions(reader().read(text.as_bytes()).unwrap_err(), &["`経度`", "columns = {"]);
    assert_mentions(named.column("yaw", "方位").read(text.as_bytes()).unwrap_err(), &["`方位`", "`樹高`"]);
    let swapped = read(PlacementsReader::new().column("x", "y").column("y", "x"), "x,y\n1,2");
    assert_eq!(positions(&swapped.batch), [[2.0, 0.0, -1.0]]);
    let scene = "[[batch]]\nmodel = 'cube'\nplacements = 't.csv'\ncolumns = { heigth = 'HT' }";
    assert_mentions(open(scene, &[]).unwrap_err(), &["did you mean `height`"]);
}

#[test]
fn of_two_sets_of_coordinates_the_likelier_is_taken_and_named() {
    let text = csv("X,Y,Latitude,Longitude", "900162.7,700136.3,LAT,LON");
    let (plain, anchored) = (table(&text), read(reader(), &text));
    assert_eq!(positions(&plain.batch)[0], [900_162.7, 0.0, -700_136.3]);
    assert_mentions(
        plain.warnings.concat(),
        &["taken from `X`, `Y`", "latitude = \"Latitude\", longitude = \"Longitude\""],
    );
    assert_eq!(positions(&anchored.batch), clean());
    assert_mentions(anchored.warnings.concat(), &["taken from `Latitude`, `Longitude`", "x = \"X\""]);
    let chosen = read(reader().column("x", "X").column("y", "Y"), &text);
    assert_eq!((positions(&chosen.batch), chosen.warnings.len()), (positions(&plain.batch), 1));
    let ignoring = read(PlacementsReader::new().ignore("X").ignore("Y"), &text);
    assert!(ignoring.origin.is_some() && ignoring.warnings.is_empty());
    assert!(table(csv("X,Y,Latitude,Longitude", ",,LAT,LON")).origin.is_some());
    let twice = table("X,Y,POINT_X,POINT_Y\n1,2,3,4");
    assert_eq!(positions(&twice.batch), [[1.0, 0.0, -2.0]]);
    assert_mentions(twice.warnings.concat(), &["x = \"POINT_X\""]);
}

#[test]
fn x_and_y_in_degrees_are_taken_so_only_when_something_says_so() {
    let body = [rows("LON,LAT"), rows("LON,LAT")].concat().join("\n");
    let (text, right) = (format!("X,Y\n{body}"), [clean(), clean()].concat());
    assert_eq!(positions(&read(reader(), &text).batch), right);
    assert!(read(PlacementsReader::new().epsg(4326), &text).origin.is_some());
    assert_mentions(table(&text).warnings.concat(), &["read as metres", "crs = 4326"]);
}

#[test]
fn heights_that_are_not_numbers_take_the_stated_one() {
    let classes = "x,y,Height\n0,0,21 to 40\n1,0,5-10\n2,0,\n3,0,0\n";
    let error = PlacementsReader::new().read(classes.as_bytes()).unwrap_err();
    assert_mentions(error, &["none of its 4 rows", "`Height` is `21 to 40`", "height = 10"]);
    let text = format!("{classes}4,0,6\n");
    let batch = "[[batch]]\nname = 't'\nmodel = 'cube'\nplacements = 't.csv'\n";
    for (key, last) in
        [("height = 10", 6.0), ("height = { column = 'height', times = 2, default = 10 }", 12.0)]
    {
        let mut file = open(format!("{batch}{key}"), &[("t.csv", text.as_bytes())]).unwrap();
        let heights: Vec<f32> =
            instances(&file.scene_at(0.0), "t").iter().map(|it| it.basis.y_axis.y).collect();
        assert_eq!(heights, [10.0, 10.0, 10.0, 10.0, last]);
        assert_mentions(file.notes(), &["4 of 5 rows took the stated height"]);
    }
    let file = open(batch, &[("t.csv", classes.as_bytes())]).unwrap();
    assert!(file.notes().iter().any(|note| note.severity == Severity::Error));
}

#[test]
fn the_longest_start_chooses_the_model() {
    let reader =
        PlacementsReader::new().group_by("species", ["Pinus*", "pinus nigra*", "Pinus mugo", "Tilia"]);
    let found = read(
        reader,
        "x,y,species\n0,0,PINUS sylvestris\n1,0,Pinus nigra :: Black pine\n2,0,Pinus mugo\n3,0,Tilia cordata",
    );
    let firsts: Vec<_> =
        found.groups.iter().chain([&found.batch]).map(|it| it.get(0).map(|it| it.position.x)).collect();
    assert_eq!(firsts, [Some(0.0), Some(1.0), Some(2.0), None, Some(3.0)]);
}

#[test]
fn degrees_land_where_gdal_puts_them() {
    const SURVEY_FOOT: f64 = 1200.0 / 3937.0;
    // From GDAL 3.10. The margins are what a datum's seven parameters lose beside its grid.
    for (code, [latitude, longitude], [east, north], within) in [
        (25832, [48.2, 11.5], [685_760.306, 5_341_551.854], 0.01),
        (2263, [40.75, -73.98], [989_791.457 * SURVEY_FOOT, 212_522.519 * SURVEY_FOOT], 0.01),
        (2154, [48.86, 2.35], [652_310.718, 6_862_414.637], 0.01),
        (2056, [47.37, 8.54], [2_683_186.286, 1_247_156.744], 0.01),
        (3857, [48.2, 11.5], [1_280_174.144, 6_140_192.439], 0.01),
        (6677, [35.68, 139.76], [-6_637.949, -35_499.904], 0.01),
        (7855, [-37.81, 144.96], [320_422.82, 5_813_305.223], 0.01),
        (28992, [52.37, 4.9], [121_819.365, 487_013.762], 0.5),
        (27700, [51.5, -0.12], [530_591.166, 179_571.065], 0.5),
        (26717, [38.9, -78.1], [751_473.494, 4_309_465.806], 15.0),
    ] {
        let found =
            read(PlacementsReader::new().world_epsg(code), format!("lat,lon\n{latitude},{longitude}"));
        assert_places(&positions(&found.batch), &[[east, 0.0, -north]], within);
        assert_eq!((found.epsg, found.warnings.len()), (Some(code), usize::from(code == 26717)));
        let back = PlacementsReader::new().epsg(code).origin(latitude, longitude);
        assert_places(
            &positions(&read(back, format!("x (m),y (m)\n{east},{north}")).batch),
            &[[0.0; 3]],
            within,
        );
    }
    assert_mentions(PlacementsReader::new().epsg(99).read(&b"x,y\n1,2"[..]).unwrap_err(), &["EPSG:99"]);
}

#[test]
fn tables_in_different_systems_line_up() {
    let mapped = collection(
        r#""crs":{"type":"name","properties":{"name":"urn:ogc:def:crs:EPSG::25832"}},"#,
        &[r#"{"geometry":{"type":"Point","coordinates":[685760.306,5341551.854]}}"#.into()],
    );
    let files = [("a.csv", &b"lat,lon\n48.2,11.5"[..]), ("b.geojson", mapped.as_bytes())];
    let batch = |file: &str| format!("[[batch]]\nname = '{file}'\nmodel = 'cube'\nplacements = '{file}'\n");
    for (head, east) in
        [("", 685_760.3), ("crs = 'EPSG:3857'\n", 1_280_174.1), ("origin = [48.2, 11.5]\n", 0.0)]
    {
        let scene =
            open(format!("{head}{}{}", batch("a.csv"), batch("b.geojson")), &files).unwrap().scene_at(0.0);
        let [a, b] = files.map(|(key, _)| instances(&scene, key)[0].position);
        assert!(a.distance(b) < 0.01 && (a.x - east).abs() < 0.1, "{head}: {a} and {b}");
    }
    assert_mentions(open("crs = 4326", &[]).unwrap_err(), &["in degrees"]);
}

#[test]
fn poses_take_a_row_of_units() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "x,y,z,target_x,target_y,target_z,fov\ncm,cm,cm,m,m,m,rad\n# the first\n100,200,300,1,2,4,1.5707963\n";
    std::fs::write(&file, text).unwrap();
    let camera = CameraPath::open(&file).unwrap().poses[0].apply(Default::default());
    assert_eq!(camera.position().to_array(), [1.0, 2.0, 3.0]);
    assert_near(camera.forward().extend(camera.projection(1.0, true).y_axis.y), [0.0, 0.0, 1.0, 1.0]);
    std::fs::write(&file, "```\nx,y,z\n-,-,-\n1,2,3\n```\n").unwrap();
    assert_eq!(CameraPath::open(&file).unwrap().poses.len(), 1);
}

#[test]
fn a_feature_may_be_cut_anywhere_by_the_end_of_a_block() {
    let feature =
        r#"{"properties":{"é":-1.5e-3,"ok":true},"geometry":{"type":"Point","coordinates":[-1000.25,5e3]}}"#;
    let before = collection("", &[]).find('\n').unwrap() + 1;
    for cut in 0..=feature.len() {
        let text = collection("", &[" ".repeat((1 << 20) - before - cut) + feature]);
        assert_eq!(positions(&table(text).batch), [[-1000.25, 0.0, -5000.0]], "{cut} bytes in");
    }
}
