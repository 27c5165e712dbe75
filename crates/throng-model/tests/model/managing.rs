use throng_model::{LevelOptions, Material, Model, ModelError, Switch};

use crate::shapes::*;

#[test]
fn small_models_are_left_alone() {
    let mut model = grid(12);
    assert_eq!(model.build_levels(LevelOptions::default()), 0);
    assert_eq!((counts(&model), model.impostor()), (vec![288], None));
}

#[test]
fn asking_again_is_free_and_copies_keep_their_own_levels() {
    let mut model = bare_boulder();
    assert_eq!(model.build_levels(LevelOptions::default().levels(3)), 1);
    let copy = model.clone();
    assert_eq!(model.build_levels(LevelOptions::default().levels(3).tolerance(2.5)), 1);
    model.set_material(0, Material::new([1.0, 0.0, 0.0]));
    assert_eq!((model.geometry_revision(), model.tolerance()), (copy.geometry_revision(), 2.5));
    model.clear_levels();
    assert_eq!((model.levels().len(), model.impostor(), copy.levels().len()), (1, None, 4));
}

#[test]
fn loaded_levels_stay_unless_a_number_is_asked_for() {
    let mut model = bare_boulder();
    model.set_levels(Model::boulder().levels()[3..4].to_vec(), false).unwrap();
    model.build_levels(LevelOptions::default().tolerance(3.0));
    assert_eq!((model.levels().len(), model.tolerance()), (2, 3.0));
    model.build_levels(LevelOptions::default().levels(2));
    assert_eq!(model.levels().len(), 3);
}

#[test]
fn levels_by_hand_need_automatic_ones_cleared_and_are_replaced_by_them() {
    let mut model = Model::boulder();
    assert_eq!(model.add_level(&Model::cube(), Switch::Measured), Err(ModelError::AutomaticLevels));
    model.clear_levels();
    model.add_simplified_level(0.1, Switch::Distance(20.0)).unwrap();
    assert!(model.add_level(&Model::cube(), Switch::Distance(10.0)).is_err());
    assert!(model.add_level(&Model::cube(), Switch::Error(f32::NAN)).is_err());
    assert!(model.add_simplified_level(1.5, Switch::Measured).is_err());
    assert_eq!(model.materials().len(), 1);
    model.add_level(&Model::cube(), Switch::Measured).unwrap();
    let [full, tenth, cube] = model.levels() else { panic!("{model:?}") };
    assert!(tenth.triangles().abs_diff(full.triangles() / 10) < 10 && tenth.distance == Some(20.0));
    assert!(cube.hand_made && cube.error > 0.3 && cube.parts[0].material == 1);
    assert!(with_levels(model).levels().iter().all(|level| !level.hand_made && level.distance.is_none()));
}

#[test]
fn an_edit_drops_the_levels_with_a_warning_until_they_are_asked_for() {
    let mut model = Model::boulder();
    assert!(model.edit_mesh(0, |_, indices| indices[0] = u32::MAX).is_err());
    assert_eq!(model, Model::boulder());
    model.edit_mesh(0, |vertices, _| vertices.positions[0][1] = 9.0).unwrap();
    assert_eq!((model.levels().len(), model.impostor(), model.bounds().max.y), (1, None, 9.0));
    assert!(model.warnings()[0].contains("levels dropped"));
    let model = with_levels(model);
    assert!(model.levels().len() > 1 && model.warnings().is_empty());
}
