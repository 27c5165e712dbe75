//! What each column means.

use glam::Vec3;
use throng_io::{CameraPath, ErrorKind, Limits, PlacementsReader, Up};
use throng_scene::{Camera, Instance};

use crate::{assert_mentions, assert_near, positions, table};

fn first(text: &str) -> Instance {
    *table(text).batch.get(0).unwrap()
}

#[test]
fn roll_is_applied_first_and_yaw_last_after_scale() {
    // Roll takes X to Y, pitch takes Y to Z, and yaw takes Z to X.
    let basis = first("x,y,z,yaw,pitch,roll,sx,sy,sz\n0,0,0,90,90,90,2,3,4").basis;
    assert_near(basis * Vec3::X, [2.0, 0.0, 0.0]);
    assert_near(basis * Vec3::Y, [0.0, 0.0, 3.0]);
    assert_near(first("x,y,z,yaw,scale\n0,0,0,90,2").basis * Vec3::Z, [2.0, 0.0, 0.0]);
    assert_near(first("x,y,z,yaw (rad)\n0,0,0,1.570796").basis * Vec3::Z, [1.0, 0.0, 0.0]);
    assert_near(first("x,y,z,qx,qy,qz,qw\n0,0,0,0,5,0,5").basis * Vec3::Z, [1.0, 0.0, 0.0]);
}

#[test]
fn colour_tint_and_phase_are_kept() {
    let instance = first("x,y,z,r,g,b,tint,phase\n0,0,0,0.25,0.5,4,0.75,2");
    assert_eq!(
        (instance.colour, instance.parameters.tint, instance.parameters.wind_phase),
        ([0.25, 0.5, 4.0], 0.75, 2.0)
    );
    let bytes = table("x,y,z,r,g,b\n0,0,0,255,188,0");
    assert_near(bytes.batch.get(0).unwrap().colour, [1.0, 0.50289, 0.0]);
    assert_mentions(&bytes.warnings[0], &["sRGB"]);
}

#[test]
fn maps_keep_survey_precision() {
    let expected = [[747_389.68, 300.0, -4_308_505.04]];
    for header in ["x,y,elevation", "Easting,Northing,Elevation", "easting,northing,z"] {
        assert_eq!(positions(&table(format!("{header}\n747389.68,4308505.04,300")).batch), expected);
    }
    assert_eq!(positions(&table("x,y\n1,2").batch), [[1.0, 0.0, -2.0]]);
    let text = "x,y,z\n747389.68,4308505.04,300";
    assert_mentions(&table(text).warnings[0], &["northing", "up = \"z\""]);
    let told = PlacementsReader::new().up(Up::Z).read(text.as_bytes()).unwrap();
    assert_eq!((positions(&told.batch), told.warnings), (expected.to_vec(), vec![]));
}

#[test]
fn degrees_become_metres_even_across_the_date_line() {
    // At 45°, a degree is 111,132 m of latitude and 78,847 m of longitude.
    let found = table("Lat,Long\n45,179.9995\n45.001,179.9995\n45,-179.9995\n95,0");
    let [here, north, east] = positions(&found.batch)[..] else { panic!("{found:?}") };
    assert!((here[2] - north[2] - 111.132).abs() < 0.01 && (here[0] - north[0]).abs() < 0.01);
    assert!((east[0] - here[0] - 78.847).abs() < 0.01);
    assert_mentions(&found.warnings[0], &["line 5"]);
}

#[test]
fn heights_can_follow_a_column() {
    let reader = PlacementsReader::new().height_from("dbh_mm", 0.5, 0.5);
    let found = reader.read(&b"x,y,DBH (mm)\n0,0,400\n0,0,0\n"[..]).unwrap();
    assert!(found.sized_by_height && found.batch.len() == 1);
    assert_near(found.batch.get(0).unwrap().basis * Vec3::ONE, [10.0; 3]);
    assert_mentions(reader.read(&b"x,y,girth\n0,0,1\n"[..]).unwrap_err(), &["line 1", "`dbh_mm`", "`girth`"]);
}

#[test]
fn random_yaw_is_even_and_does_not_depend_on_other_rows() {
    let read = |text: String| PlacementsReader::new().random_yaw(0).read(text.as_bytes()).unwrap().batch;
    let whole = read(format!("x,y\n{}", "0,0\n".repeat(2000)));
    assert!(whole.iter().map(|(_, instance)| instance.basis.x_axis).sum::<Vec3>().length() < 150.0);
    assert_eq!(read("x,y\n?,0\n0,0".into()).get(0), whole.get(1));
}

#[test]
fn bad_rows_are_listed_in_one_warning_and_unused_columns_in_another() {
    let found = table(
        "id,x,y,z,scale,notes\n1,0,0,0,1\n2,oops,0,0,1\n\n3,0,,0,1\n4,0,0,NaN,1\n5,0,0,0,0\n6,1e999,0,0,1\n",
    );
    assert_eq!((found.batch.len(), found.warnings.len()), (1, 2));
    assert_mentions(&found.warnings[0], &["`id`, `notes`"]);
    assert_mentions(
        &found.warnings[1],
        &["5 of 6", "line 3 (`x` is `oops`", "line 5 (`y` is empty", "line 6", "line 7", "line 8"],
    );
}

#[test]
fn an_empty_table_is_a_warning() {
    for text in ["", "\n \n", "x,y,z\n", "x,y,z"] {
        assert_mentions(table(text).warnings.concat(), &["empty"]);
    }
}

#[test]
fn what_is_not_a_table_of_placements_is_explained() {
    let endless = [&b"x,y\n1,2,"[..], &[b'7'; 3 << 20]].concat();
    for (bytes, cause) in [
        (&b"1,2,3\n4,5,6\n"[..], "no header"),
        (b"name,age\nAsh,3\n", "`name`, `age`"),
        (b"x,y,X\n1,2,3\n", "mean the same"),
        (b"PK\x03\x04....", "save the sheet as CSV"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (&endless, "line 2"),
    ] {
        assert_mentions(PlacementsReader::new().read(bytes).unwrap_err(), &[cause]);
    }
    let mut limits = Limits::default();
    limits.instances = 2;
    let read = |text: &str| PlacementsReader::new().limits(limits).read(text.as_bytes());
    assert_eq!(read("x,y\n1,1\n2,2\n").unwrap().batch.len(), 2);
    assert_eq!(read("x,y\n1,1\n2,2\n3,3\n").unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn poses_aim_a_camera() {
    let read = |text: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        CameraPath::open(&file)
    };
    let lens = Camera::default().fov(0.5).near(0.2);
    let aimed = read("x;y;z;Target X;Target Y;Target Z;fov\n1;2;3;1;2;4;90\n").unwrap().poses[0].apply(lens);
    assert_eq!(aimed.position().to_array(), [1.0, 2.0, 3.0]);
    assert_near(aimed.forward(), [0.0, 0.0, 1.0]);
    assert_near([aimed.projection(1.0, true).y_axis.y], [1.0]);
    let turned = read("x,y,z,yaw\n0,0,0,90\n").unwrap().poses[0].apply(lens);
    assert_near(turned.forward(), [-1.0, 0.0, 0.0]);
    assert!(turned.projection(1.0, true).abs_diff_eq(lens.projection(1.0, true), 1e-5));
    assert_eq!(read("x,y,z\n0,0,0\n0,?,0\n").unwrap_err().line(), Some(3));
    assert_mentions(read("x,y,z\n").unwrap_err(), &["no poses"]);
    let misspelt = read("x,y,z,target_x,target_y,traget_z\n5,1,0,0,0,0\n").unwrap_err();
    assert_mentions(misspelt, &["`target_z`", "traget_z"]);
    let doubtful = read("x,y,z,fvo\n747390,4308450,30,50\n").unwrap().warnings.join("\n");
    assert_mentions(doubtful, &["unused columns: `fvo`", "easting,northing,elevation"]);
}
