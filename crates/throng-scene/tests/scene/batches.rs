use std::collections::BTreeMap;

use fastrand::Rng;
use glam::{DVec3, Mat4, Quat, Vec3};
use throng_model::Model;
use throng_scene::internal::{Cells, Changes, Record, split_position};
use throng_scene::*;

use crate::{cube_at, random_instance};

/// Applies one random change to a batch, and to a plain map that should agree with it.
pub fn change(rng: &mut Rng, batch: &mut Batch, map: &mut BTreeMap<usize, Instance>) {
    let (id, instance) = (rng.usize(..map.len() + 20), random_instance(rng, 100.0));
    match rng.u32(..200) {
        0 => {
            batch.clear();
            map.clear();
        }
        1..=3 => {
            batch.update(|id, instance| instance.position.x += id as f64 / 64.0);
            map.iter_mut().for_each(|(&id, instance)| instance.position.x += id as f64 / 64.0);
        }
        4..=6 => {
            batch.iter_mut().for_each(|(_, instance)| instance.position.y += 1.0);
            map.values_mut().for_each(|instance| instance.position.y += 1.0);
        }
        7..=15 => {
            let more: Vec<_> = (0..rng.usize(..700)).map(|_| random_instance(rng, 100.0)).collect();
            let mut pushed = batch.clone();
            more.iter().for_each(|&instance| assert!(map.insert(pushed.push(instance), instance).is_none()));
            batch.extend(more);
        }
        16..=70 => assert!(map.insert(batch.push(instance), instance).is_none(), "a live ID was given out"),
        71..=130 => assert_eq!(batch.remove(id), map.remove(&id)),
        _ => assert_eq!(batch.get_mut(id).map(|i| *i = instance), map.get_mut(&id).map(|i| *i = instance)),
    }
}

#[test]
fn a_batch_behaves_as_a_map_and_its_clones_keep_their_contents() {
    let mut rng = Rng::with_seed(1);
    let (mut batch, mut map, mut kept) = (Batch::new(), BTreeMap::new(), Vec::new());
    for step in 0..1500 {
        change(&mut rng, &mut batch, &mut map);
        assert_eq!((batch.len(), batch.is_empty()), (map.len(), map.is_empty()));
        if step % 50 == 0 {
            kept.push((batch.clone(), map.clone()));
        }
    }
    for (batch, map) in kept {
        assert!(batch.iter().eq(map.iter().map(|(&id, instance)| (id, instance))));
    }
}

#[test]
fn an_id_out_of_range_gives_none() {
    let mut batch: Batch = [Mat4::IDENTITY; 3].into_iter().collect();
    batch.remove(1).unwrap();
    for id in [1, 3, 512, usize::MAX] {
        assert!(batch.get(id).is_none() && batch.get_mut(id).is_none() && batch.remove(id).is_none());
    }
    assert_eq!(batch.len(), 2);
}

#[test]
fn the_bounding_sphere_holds_however_instances_are_turned() {
    let mut rng = Rng::with_seed(2);
    let model = cube_at(Vec3::new(3.0, 1.0, 0.0));
    let batch: Batch = (0..50).map(|_| random_instance(&mut rng, 10.0)).collect();
    let (centre, radius) = batch.bounding_sphere(&model).unwrap();
    assert!(radius < 30.0);
    for (_, instance) in batch.iter() {
        for _ in 0..40 {
            let turned = instance.rotate(Quat::from_scaled_axis(crate::within(&mut rng, 3.0))).transform();
            let inside = |p: &Vec3| turned.transform_point3(p.as_dvec3()).distance(centre) <= radius + 1e-4;
            assert!(model.bounds().corners().iter().all(inside));
        }
    }
    assert_eq!(Batch::new().bounding_sphere(&model), None);
}

fn record(batch: &Batch, cells: &Cells, slot: usize) -> Record {
    Record::new(batch.get(cells.id_at(slot)), cells.id_at(slot) as u32)
}

#[test]
fn uploading_only_the_changed_slots_keeps_a_copy_exact() {
    for mut batch in [Batch::new(), Batch::new().dynamic()] {
        let (mut rng, mut map) = (Rng::with_seed(3), BTreeMap::new());
        let (mut copy, mut last, mut old) = (Vec::new(), batch.cells(), batch.clone());
        for _ in 0..400 {
            (0..rng.u32(..4)).for_each(|_| change(&mut rng, &mut batch, &mut map));
            let shown =
                if rng.u32(..8) == 0 { std::mem::replace(&mut old, batch.clone()) } else { batch.clone() };
            let cells = shown.cells();
            copy.resize(cells.slots, Record::default());
            let slots: Vec<usize> = match cells.changes_since(&last) {
                Changes::Slots(runs) => runs.into_iter().flatten().collect(),
                Changes::Everything => (0..cells.slots).collect(),
            };
            slots.into_iter().for_each(|slot| copy[slot] = record(&shown, &cells, slot));
            assert!((0..cells.slots).all(|slot| copy[slot] == record(&shown, &cells, slot)));
            assert_eq!(cells.cells.iter().map(|cell| cell.live as usize).sum::<usize>(), shown.len());
            for (slot, instance) in (0..cells.slots).filter_map(|s| Some((s, shown.get(cells.id_at(s))?))) {
                let [min, max] = cells.cells[slot / cells.cell_size].positions;
                assert_eq!(instance.position.clamp(min, max), instance.position, "a cell's bounds are stale");
            }
            last = cells;
        }
    }
}

#[test]
fn editing_one_instance_changes_under_64_kib() {
    let grid = || Batch::from_fn(100_000, |i| Instance::at([(i % 316) as f64, 0.0, (i / 316) as f64]));
    for mut batch in [grid(), grid().dynamic()] {
        let before = batch.cells();
        assert_eq!(batch.clone().cells().revision, before.revision, "a still batch packs once");
        batch.get_mut(54_321).unwrap().position.y = 1.0;
        let Changes::Slots(runs) = batch.cells().changes_since(&before) else {
            panic!("it was sorted afresh")
        };
        let bytes =
            runs.into_iter().flatten().count() * (size_of::<Record>() + size_of::<InstanceParameters>());
        assert!((1..65_536).contains(&bytes), "{bytes}");
    }
}

#[test]
fn bad_transforms_and_forgotten_parameters_are_counted_apart() {
    let at = Instance::at([0, 0, 0]);
    let mut batch: Batch = [
        at,
        Instance::at([f64::NAN, 0.0, 0.0]),
        at.scale(f32::INFINITY),
        at.stretch([1.0, 0.0, 0.0]),
        at.parameters(InstanceParameters::default()),
        at.stretch([1.0, 0.0, 1.0]),
    ]
    .into_iter()
    .collect();
    let counts =
        |batch: &Batch| batch.cells().cells.first().map(|c| (c.live, c.faults.invalid, c.faults.zeroed));
    assert_eq!(counts(&batch), Some((2, 3, 1)));
    *batch.get_mut(1).unwrap() = at;
    batch.remove(4);
    assert_eq!(counts(&batch), Some((3, 2, 0)));
    assert!(batch.bounding_sphere(&Model::cube()).unwrap().1 < 1.0);
}

#[test]
fn far_positions_split_without_losing_a_tenth_of_a_millimetre() {
    for position in
        [DVec3::ZERO, DVec3::new(747_123.456_7, -511.9, -4_309_876.543_2), DVec3::splat(1e7 + 0.1)]
    {
        let (tile, offset) = split_position(position);
        assert!(offset.abs().max_element() <= 512.0);
        assert!((tile.as_dvec3() * 1024.0 + offset.as_dvec3()).abs_diff_eq(position, 1e-4));
    }
}

#[test]
fn every_population_layout_gives_the_transform_it_describes() {
    let (turn, at) = (Quat::from_rotation_y(0.7), Vec3::new(1.0, 2.0, 3.0));
    let matrix = |scale, turn| Mat4::from_scale_rotation_translation(Vec3::splat(scale), turn, at);
    for (layout, floats, expected) in [
        (Layout::Matrix, matrix(2.0, turn).to_cols_array().to_vec(), matrix(2.0, turn)),
        (Layout::Position, vec![1.0, 2.0, 3.0], matrix(1.0, Quat::IDENTITY)),
        (Layout::PositionScale, vec![1.0, 2.0, 3.0, 2.0], matrix(2.0, Quat::IDENTITY)),
        (Layout::PositionScaleHeading, vec![1.0, 2.0, 3.0, 2.0, 0.7], matrix(2.0, turn)),
        (
            Layout::PositionScaleQuaternion,
            [[1.0, 2.0, 3.0, 2.0], turn.to_array()].concat(),
            matrix(2.0, turn),
        ),
    ] {
        let floats = [vec![9.0; layout.floats()], floats].concat();
        let batch = Batch::from(Population::new(layout, &floats).colours(&[0.0, 0.0, 0.0, 0.1, 0.2, 0.3]));
        let instance = batch.get(1).unwrap();
        assert_eq!((batch.len(), instance.colour), (2, [0.1, 0.2, 0.3]));
        assert_eq!(instance.parameters, InstanceParameters::NEUTRAL);
        assert!(glam::DMat4::from(instance.transform()).as_mat4().abs_diff_eq(expected, 1e-5), "{layout:?}");
    }
}

#[test]
fn a_carried_batch_keeps_its_ids_and_leaves_the_first_alone() {
    let mut row: Batch = (0..3).map(|x| Instance::at([x, 0, 0]).colour([0.5; 3])).collect();
    row.remove(1);
    let carried = row.carried_by(&Instance::at([0, 7, 0]).yaw(std::f32::consts::FRAC_PI_2).scale(2.0));
    assert_eq!(carried.iter().map(|it| it.0).collect::<Vec<_>>(), [0, 2]);
    let (last, first) = (carried.get(2).unwrap(), row.get(2).unwrap());
    assert!(last.position.abs_diff_eq([0.0, 7.0, -4.0].into(), 1e-5), "{}", last.position);
    assert!(last.basis.x_axis.abs_diff_eq([0.0, 0.0, -2.0].into(), 1e-5));
    assert_eq!((last.colour, first.position.x), ([0.5; 3], 2.0));
}
