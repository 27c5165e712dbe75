//! Height maps in scene files, and the tables that stand on them. The `gdal` suite has the ways of storing them.

use std::collections::HashSet;
use std::io::Cursor;

use glam::{DVec2, DVec3};
use throng_io::{ModelFile, SceneFile};
use throng_model::Model;
use throng_scene::{Ground, Ray, Scene};
use tiff::encoder::colortype::{ColorType, Gray32Float, RGB8};
use tiff::encoder::{TiffEncoder, TiffValue};
use tiff::tags::Tag;

use crate::{assert_mentions, instances, open};

const UTM: u16 = 32617;
const CALIFORNIA_IN_FEET: u16 = 2227;
const DEGREES: u16 = 4326;
const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

#[derive(Clone, Copy)]
struct Sheet {
    system: u16,
    /// The outer corner of the first pixel.
    corner: DVec2,
    pixel: f64,
    size: [u32; 2],
    is_of_points: bool,
}

const PARK: Sheet = Sheet {
    system: UTM,
    corner: DVec2::new(747_000.0, 4_309_000.0),
    pixel: 2.0,
    size: [20, 12],
    is_of_points: false,
};

impl Sheet {
    fn centres(self) -> impl Iterator<Item = DVec2> {
        let pixels =
            (0..self.size[1]).flat_map(move |row| (0..self.size[0]).map(move |column| [column, row]));
        pixels.map(move |at| {
            self.corner + (DVec2::from(at.map(f64::from)) + 0.5) * DVec2::new(self.pixel, -self.pixel)
        })
    }

    fn moved(self, columns: f64, rows: f64) -> Self {
        Self { corner: self.corner + DVec2::new(columns, -rows) * self.pixel, ..self }
    }

    fn file<C: ColorType>(self, samples: &[C::Inner]) -> Vec<u8>
    where
        [C::Inner]: TiffValue,
    {
        let mut bytes = Cursor::new(Vec::new());
        let mut file = TiffEncoder::new(&mut bytes).unwrap();
        let mut image = file.new_image::<C>(self.size[0], self.size[1]).unwrap();
        let (model, key) = if self.system == DEGREES { (2, 2048) } else { (1, 3072) };
        let keys = [
            1,
            1,
            1,
            3,
            1024,
            0,
            1,
            model,
            1025,
            0,
            1,
            1 + u16::from(self.is_of_points),
            key,
            0,
            1,
            self.system,
        ];
        let tie = if self.is_of_points { self.moved(0.5, 0.5).corner } else { self.corner };
        image.encoder().write_tag(Tag::GeoKeyDirectoryTag, &keys[..]).unwrap();
        image.encoder().write_tag(Tag::ModelPixelScaleTag, &[self.pixel, self.pixel, 0.0][..]).unwrap();
        image.encoder().write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, tie.x, tie.y, 0.0][..]).unwrap();
        image.write_data(samples).unwrap();
        bytes.into_inner()
    }

    fn heights(self, height: impl Fn(DVec2) -> f64) -> Vec<u8> {
        self.file::<Gray32Float>(&self.centres().map(|at| height(at) as f32).collect::<Vec<_>>())
    }

    fn photograph(self) -> Vec<u8> {
        self.file::<RGB8>(&self.centres().flat_map(|_| [90, 140, 60]).collect::<Vec<_>>())
    }
}

fn slope(at: DVec2) -> f64 {
    300.0 + (at - PARK.corner).dot(DVec2::new(0.25, 0.5))
}

fn bumps(at: DVec2) -> f64 {
    300.0 + 3.0 * (at.x * 0.4).sin() * (at.y * 0.3).cos()
}

const LAND: &str = "[[object]]\nname = 'land'\nmodel = 'dem.tif'\n";
const TREES: &str = "[[batch]]\nname = 'trees'\nmodel = 'cube'\nplacements = 'trees.csv'\n";

fn trees_on(heights: &[u8], table: &str, head: &str) -> (Vec<DVec3>, String) {
    let mut file =
        open(format!("{head}{LAND}{TREES}"), &[("dem.tif", heights), ("trees.csv", table.as_bytes())])
            .unwrap();
    (
        instances(&file.scene_at(0.0), "trees").iter().map(|tree| tree.position).collect(),
        file.notes().to_string(),
    )
}

#[test]
fn a_table_in_the_same_system_lands_on_it_with_no_further_keys() {
    let (dem, right) = (PARK.heights(slope), DVec3::new(747_010.5, 300.0 + 2.625 - 3.5, -4_308_993.0));
    for table in
        ["x,y\n747010.5,4308993", "Easting;Northing\n747010,5;4308993", "x,y,z\n747010.5,4308993,299.125"]
    {
        let (trees, notes) = trees_on(&dem, table, "");
        assert!(trees[0].abs_diff_eq(right, 1e-3) && notes.is_empty(), "{table}: {trees:?} {notes}");
    }
    let (trees, notes) = trees_on(&dem, "x,y,elevation\n747010.5,4308993,320", "");
    assert!(trees[0].y == 320.0 && notes.is_empty());
    assert_mentions(
        trees_on(&dem, "x,y\n747000.1,4308999.9\n746999.9,4308999.9", "").1,
        &["1 of 2", "the land"],
    );
    let points = Sheet { is_of_points: true, ..PARK }.heights(slope);
    assert!(trees_on(&points, "x,y\n747010.5,4308993", "").0[0].abs_diff_eq(right, 1e-3));
}

#[test]
fn feet_become_metres_in_the_land_and_in_its_table() {
    let sheet = Sheet { system: CALIFORNIA_IN_FEET, corner: DVec2::new(6_000_000.0, 2_100_000.0), ..PARK };
    let (dem, right) =
        (sheet.heights(|at| at.x - 5_999_900.0), DVec3::new(6_000_010.0, 110.0, -2_099_990.0) * SURVEY_FOOT);
    let in_metres = format!("x (m),y (m)\n{},{}", right.x, -right.z);
    for table in
        ["x,y\n6000010,2099990", "x (ft),y (ft)\n6000010,2099990", "x,y,z\n6000010,2099990,110", &in_metres]
    {
        let (trees, notes) = trees_on(&dem, table, "");
        assert!(trees[0].abs_diff_eq(right, 1e-3), "{table}: {trees:?}, not {right}");
        assert_mentions(notes, &["unit of its heights", "EPSG:2227"]);
    }
}

#[test]
fn degrees_are_projected_about_the_origin_as_placements_are() {
    let sheet = Sheet { system: DEGREES, corner: DVec2::new(-78.15, 38.9), pixel: 0.001, ..PARK };
    let dem = sheet.heights(|at| (at.x + 78.15) * 1e4 + (38.9 - at.y) * 2e4);
    for head in ["", "origin = [38.8, -78.3]\n"] {
        for table in ["lat,lon\n38.8952,-78.1437", "x,y\n-78.1437,38.8952"] {
            let (trees, notes) = trees_on(&dem, table, head);
            assert!(
                (trees[0].y - 159.0).abs() < 0.02 && notes.is_empty(),
                "{head}{table}: {trees:?} {notes}"
            );
            assert_eq!(trees[0].x > 13_000.0, !head.is_empty());
        }
    }
}

#[test]
fn a_raster_that_is_not_heights_or_is_in_another_system_is_named_with_the_table() {
    let notes = |dem: &[u8], table| trees_on(dem, table, "").1;
    assert_mentions(
        notes(&PARK.photograph(), "x,y\n747010,4308993"),
        &["dem.tif", "not heights", "3 bands", "drape", "trees.csv"],
    );
    assert_mentions(
        notes(&PARK.heights(slope), "lat,lon\n38.9,-78.15"),
        &["dem.tif", "EPSG:32617", "trees.csv", "in degrees"],
    );
    assert_mentions(
        notes(&PARK.heights(slope), "x,y,elevation\n6000010,2099990,5"),
        &["dem.tif", "EPSG:32617", "trees.csv", "6000010"],
    );
    let in_degrees =
        Sheet { system: DEGREES, corner: DVec2::new(-78.15, 38.9), pixel: 0.001, ..PARK }.heights(|_| 1.0);
    assert_mentions(
        notes(&in_degrees, "x,y\n747010,4308993"),
        &["dem.tif", "EPSG:4326", "trees.csv", "not in degrees"],
    );
}

#[test]
fn a_photograph_lies_at_its_own_coordinates_or_says_why_it_cannot() {
    let draped = |photograph: &[u8]| {
        let mut file = open(
            format!("{LAND}drape = 'ortho.tif'"),
            &[("dem.tif", &PARK.heights(slope)), ("ortho.tif", photograph)],
        )
        .unwrap();
        assert!(file.files().iter().any(|path| path.ends_with("ortho.tif")));
        (
            file.scene_at(0.0).get("land").unwrap().model.materials()[0].colour_map.clone(),
            file.notes().to_string(),
        )
    };
    let (map, notes) = draped(&Sheet { pixel: 0.5, size: [40, 24], ..PARK.moved(5.0, 6.0) }.photograph());
    let map = map.unwrap();
    assert!(map.transform.transform_point2([0.5, 0.75].into()).abs_diff_eq([0.5, 0.5].into(), 1e-5));
    assert!(
        map.border.is_some() && notes.is_empty() && draped(&PARK.photograph()).0.unwrap().border.is_none()
    );
    assert_mentions(
        draped(&Sheet { system: 26917, ..PARK }.photograph()).1,
        &["EPSG:26917", "EPSG:32617", "few metres"],
    );
    for (file, cause) in [
        (Sheet { system: 32618, ..PARK }.photograph(), "EPSG:32618"),
        (PARK.moved(99.0, 0.0).photograph(), "747198"),
        (PARK.heights(slope), "not a photograph"),
    ] {
        let (map, notes) = draped(&file);
        assert!(map.is_none());
        assert_mentions(notes, &["ortho.tif", cause]);
    }
}

fn tiled(sheets: &[Sheet], more: &str) -> (SceneFile, Scene) {
    let files: Vec<_> = sheets
        .iter()
        .enumerate()
        .map(|(number, sheet)| (format!("{number}.tif"), sheet.heights(bumps)))
        .collect();
    let objects: String =
        files.iter().map(|(name, _)| format!("[[object]]\nname = '{name}'\nmodel = '{name}'\n")).collect();
    let mut files: Vec<_> = files.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).collect();
    files.push(("trees.csv", b"x,y\n747010,4308993\n747070,4308960"));
    let mut file = open(objects + more, &files).unwrap();
    let scene = file.scene_at(0.0);
    (file, scene)
}

#[test]
fn tiles_on_one_grid_share_every_vertex_of_their_borders_at_every_level() {
    for (sheet, overlap) in [(PARK, 0.0), (Sheet { is_of_points: true, ..PARK }, 1.0), (PARK, 3.0)] {
        let sheets = [(1.0, 1.0), (0.0, 0.0), (1.0, 0.0), (0.0, 1.0)]
            .map(|(x, y)| sheet.moved(x * (20.0 - overlap), y * (12.0 - overlap)));
        let (file, scene) = tiled(&sheets, &format!("{TREES}on = '1.tif'"));
        assert!(
            file.notes().is_empty() && instances(&scene, "trees").iter().all(|tree| tree.position.y > 290.0),
            "{}",
            file.notes()
        );
        for finest in 0..4 {
            let mut open = HashSet::new();
            for (tile, placed) in scene.placed()[..4].iter().enumerate() {
                assert_eq!(
                    instances(&scene, &format!("{tile}.tif"))[0].position,
                    instances(&scene, "0.tif")[0].position
                );
                let levels = placed.model.levels();
                let mesh = &levels[if tile == finest { 0 } else { levels.len() - 1 }].parts[0].mesh;
                for face in mesh.indices().as_chunks::<3>().0 {
                    let [a, b, c] =
                        face.map(|index| mesh.vertices().positions[index as usize].map(f32::to_bits));
                    [[a, b], [b, c], [c, a]]
                        .into_iter()
                        .for_each(|[from, to]| _ = open.remove(&[to, from]) || open.insert([from, to]));
                }
            }
            let half = [40.0 - overlap as f32, 24.0 - overlap as f32];
            let is_outer = |at: &[u32; 3]| {
                f32::from_bits(at[0]).abs() > half[0] - 1.1 || f32::from_bits(at[2]).abs() > half[1] - 1.1
            };
            assert!(open.iter().flatten().all(is_outer) && !open.is_empty(), "{overlap}");
        }
    }
}

#[test]
fn no_ray_slips_between_tiles_of_different_grids() {
    let (_, scene) = tiled(&[PARK, Sheet { pixel: 0.7, size: [30, 34], ..PARK.moved(20.0, 0.0) }], "");
    let grounds =
        ["0.tif", "1.tif"].map(|key| Ground::new(&scene.get(key).unwrap().model, &instances(&scene, key)[0]));
    let mut steps = 0;
    for z in (2..110).map(|step| f64::from(step) * 0.2 - PARK.corner.y) {
        let [west, east] = [0, 1].map(|tile| grounds[tile].height_at(747_040.0, z).unwrap());
        // From over the lower tile, at the middle of the step up to the other.
        let (step, side) = (DVec3::new(747_040.0, west.midpoint(east), z), (west - east).signum());
        if (west - east).abs() > 0.1 {
            let hit = scene.pick(Ray::new(step + DVec3::X * side * 0.05, DVec3::X * -side));
            assert!(hit.is_some_and(|hit| hit.distance < 0.06), "at {z}");
            steps += 1;
        }
    }
    assert!(steps > 20);
}

#[test]
fn a_damaged_height_map_is_an_error_or_land_and_never_a_panic() {
    let (whole, mut random) = (Sheet { size: [6, 5], ..PARK }.heights(slope), fastrand::Rng::with_seed(1));
    assert_eq!(Model::from_bytes(&whole).unwrap().triangles(), 2 * 7 * 6);
    let mut refused = 0;
    for case in 0..600 {
        let mut bytes =
            whole[..if case % 4 == 0 { random.usize(..whole.len()) } else { whole.len() }].to_vec();
        for _ in 0..usize::from(!bytes.is_empty()) * 2 {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
        }
        refused += usize::from(Model::from_bytes(&bytes).is_err());
    }
    assert!((150..600).contains(&refused), "{refused}");
}

#[test]
fn degrees_and_other_maps_land_on_projected_terrain() {
    // One place, by GDAL 3.10: in the land's system, in degrees, and in Virginia's feet.
    let (dem, right) = (PARK.heights(slope), DVec3::new(747_010.5, 299.125, -4_308_993.0));
    let (degrees, feet) = ("lat,lon\n38.89510470138,-78.15186464378", "x,y\n11582000.832,7009218.259");
    let unnamed = Sheet { system: 32767, ..PARK }.heights(slope);
    let both = "x,y,lat,lon\n11582000.832,7009218.259,38.89510470138,-78.15186464378";
    for (dem, table, on_land, on_trees) in [
        (&dem, degrees, "", ""),
        (&dem, feet, "", "crs = 2283"),
        (&unnamed, degrees, "crs = 32617\n", ""),
        (&dem, both, "", ""),
    ] {
        let files = [("dem.tif", &dem[..]), ("trees.csv", table.as_bytes())];
        let mut file = open(format!("{LAND}{on_land}{TREES}{on_trees}"), &files).unwrap();
        let tree = instances(&file.scene_at(0.0), "trees")[0].position;
        assert!(
            tree.abs_diff_eq(right, 0.01) && file.notes().is_empty() == (table != both),
            "{table}: {tree} {}",
            file.notes()
        );
    }
    assert_mentions(trees_on(&unnamed, degrees, "").1, &["[[object]]", "crs = "]);
}
