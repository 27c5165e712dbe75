use fastrand::Rng;
use throng_model::{Material, Model};
use throng_scene::internal::{Changes, Groups, Source};
use throng_scene::*;

fn update(groups: &mut Groups, scene: &Scene) -> Notes {
    let mut notes = Notes::default();
    groups.update(scene, &mut notes);
    notes
}

fn objects(groups: &Groups, group: usize) -> &Batch {
    let Source::Objects(batch) = &groups.groups[group].source else { panic!("not a group of objects") };
    batch
}

fn row(count: u32) -> Scene {
    let (mut scene, cube) = (Scene::default(), Model::cube());
    (0..count).for_each(|i| _ = scene.place(i, &cube, Instance::at([i, 0, 0])).colour([i as f32, 1.0, 1.0]));
    scene
}

#[test]
fn objects_merge_and_keep_their_colours() {
    let mut groups = Groups::default();
    assert!(update(&mut groups, &row(400)).is_empty());
    assert_eq!((groups.groups.len(), objects(&groups, 0).len()), (1, 400));
    assert!(objects(&groups, 0).iter().all(|(id, instance)| instance.colour[0] == id as f32));
}

#[test]
fn a_flag_or_material_splits_a_group_and_equal_ones_share() {
    let (mut groups, mut scene) = (Groups::default(), row(6));
    update(&mut groups, &scene);
    scene.get_mut(1).unwrap().casts_shadows(false);
    [2, 4].into_iter().for_each(|key| _ = scene.get_mut(key).unwrap().material(0, Material::new([0.5; 3])));
    update(&mut groups, &scene);
    let found: Vec<_> = groups.groups.iter().map(|g| (g.entries.clone(), g.style.casts_shadows)).collect();
    assert_eq!(found, [(vec![0, 3, 5], true), (vec![1], false), (vec![2, 4], true)]);
}

#[test]
fn a_repeated_key_draws_once_and_warns_while_it_lasts() {
    let (mut groups, mut scene) = (Groups::default(), row(3));
    scene.place(1, &Model::cube(), Instance::at([9, 9, 9]));
    for _ in 0..2 {
        assert_eq!(update(&mut groups, &scene).get(1)[0].severity, Severity::Warning);
        assert_eq!(objects(&groups, 0).len(), 3);
    }
    assert!(update(&mut groups, &row(3)).is_empty());
}

#[test]
fn moving_one_object_changes_one_slot() {
    let (mut groups, mut scene) = (Groups::default(), row(10_000));
    scene.get_mut(5).unwrap().placement = Instance::at([f64::NAN; 3]).into();
    update(&mut groups, &scene);
    let before = objects(&groups, 0).cells();
    update(&mut groups, &scene.clone());
    assert_eq!(objects(&groups, 0).cells().revision, before.revision);
    scene.get_mut(7777).unwrap().placement = Instance::at([0, 5, 0]).into();
    update(&mut groups, &scene);
    let Changes::Slots(runs) = objects(&groups, 0).cells().changes_since(&before) else {
        panic!("reordered")
    };
    assert_eq!(runs.into_iter().flatten().collect::<Vec<_>>(), [7777]);
}

#[test]
fn stating_and_diffing_allocates_nothing_per_object() {
    let (mut groups, cube) = (Groups::default(), Model::cube());
    let names: Vec<_> = (0..5000).map(|i| format!("prop {i}")).collect();
    let mut frame = || {
        let mut scene = Scene::default();
        for (i, name) in names.iter().enumerate() {
            scene.place(i, &cube, Instance::at([i as f64; 3])).colour([0.5; 3]).casts_shadows(false);
            scene.place(name, &cube, Instance::at([i as f64; 3])).range(50.0);
        }
        update(&mut groups, &scene);
    };
    frame();
    let allocations = allocation_counter::measure(frame).count_total;
    assert!(allocations < 20, "{allocations}");
}

#[test]
fn after_any_sequence_of_scenes_the_groups_equal_fresh_ones() {
    let mut rng = Rng::with_seed(4);
    let mut red = Model::cube();
    red.set_material(0, Material::new([1.0, 0.0, 0.0]));
    let (models, batch) = ([Model::cube(), red, Model::quad()], Batch::from_fn(3, |_| Instance::default()));
    let (mut groups, mut scene) = (Groups::default(), Scene::default());
    let summary = |groups: &Groups| -> Vec<_> {
        let contents = |source: &Source| match source {
            Source::Objects(batch) | Source::Batch(batch) => Some(batch.clone()),
            _ => None,
        };
        let each = groups.groups.iter().cloned();
        each.map(|g| (g.key, g.model, g.style, g.colour, g.entries, contents(&g.source))).collect()
    };
    for _ in 0..3000 {
        let (key, model) = (rng.u32(..12), &models[rng.usize(..3)]);
        let instance = Instance::at([rng.u32(..9), 0, 0]);
        match (rng.u32(..9), scene.get_mut(key)) {
            (0, _) | (_, None) => _ = scene.place(key, model, instance),
            (1 | 2, _) => _ = scene.remove(key),
            (3, Some(placed)) => placed.placement = instance.into(),
            (4, Some(placed)) => placed.placement = (&batch).into(),
            (5, Some(placed)) => placed.model = model.clone(),
            (6, Some(placed)) => _ = placed.colour([rng.f32(); 3]),
            (7, Some(placed)) => placed.key = rng.u32(..12).into(),
            (_, Some(placed)) => _ = placed.visible(rng.bool()),
        }
        let mut fresh = Groups::default();
        assert_eq!(update(&mut groups, &scene), update(&mut fresh, &scene));
        assert_eq!(summary(&groups), summary(&fresh));
        groups.release();
    }
}

#[test]
fn what_cannot_be_placed_gets_an_error_under_its_key() {
    let (mut scene, cube) = (row(1), Model::cube());
    scene.place("ragged", &cube, Population::new(Layout::Matrix, &[0.0; 17]));
    scene.place("colours", &cube, Population::new(Layout::Position, &[0.0; 6]).colours(&[0.0; 3]));
    scene.place("adrift", &cube, Scatter::on("nowhere"));
    scene.place("stacked", &cube, Scatter::on("ragged"));
    scene.place("barren", &cube, Scatter::on(0).density(f32::NAN));
    let notes = update(&mut Groups::default(), &scene);
    let causes = [
        ("ragged", "17"),
        ("colours", "6"),
        ("adrift", "nowhere"),
        ("stacked", "single"),
        ("barren", "density"),
    ];
    for (key, cause) in causes {
        assert!(
            matches!(notes.get(key), [n] if n.severity == Severity::Error && n.message.contains(cause)),
            "{notes}"
        );
    }
}

#[test]
fn every_way_of_editing_a_kept_or_shared_scene_is_noticed() {
    let edits: [fn(&mut Scene); 3] = [
        |scene| scene.get_mut(1).unwrap().placement = Instance::at([0, 7, 0]).into(),
        |scene| _ = scene.remove(0),
        |scene| _ = scene.place(9, &Model::cube(), Instance::at([0, 7, 0])),
    ];
    let places = |groups: &mut Groups, scene: &Scene| {
        update(groups, scene);
        objects(groups, 0).iter().map(|(_, instance)| instance.position).collect::<Vec<_>>()
    };
    for (edit, shares) in edits.into_iter().flat_map(|edit| [(edit, false), (edit, true)]) {
        let (mut groups, mut scene) = (Groups::default(), row(3));
        let before = places(&mut groups, &scene);
        let copy = if shares { scene.share() } else { scene.clone() };
        edit(&mut scene);
        let after = places(&mut groups, &scene);
        assert!(after != before && after == places(&mut Groups::default(), &scene));
        assert_eq!(places(&mut groups, &copy), before);
    }
}
