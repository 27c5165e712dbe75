//! Models as they hide the sky.

use throng_model::Model;
use throng_model::occluder::Occluder;

fn occluder(model: &Model, most_triangles: usize) -> Occluder {
    Occluder::new(model, &model.materials().iter().collect::<Vec<_>>(), most_triangles).unwrap()
}

#[test]
fn a_plant_hides_as_much_whatever_its_levels_and_however_few_facets_are_kept() {
    let (tree, mut bare) = (Model::tree(), Model::tree());
    bare.clear_levels();
    assert!(tree.levels().len() > bare.levels().len());
    let whole = occluder(&bare, usize::MAX);
    assert!(whole.clump_shade() > 0.0);
    for most_triangles in [tree.triangles(), tree.triangles() / 3] {
        let found = occluder(&tree, most_triangles);
        assert_eq!(found.clumping.0, whole.clumping.0);
        assert!((found.area / whole.area - 1.0).abs() < 0.05, "{} is not {}", found.area, whole.area);
        assert_eq!(found.facets.len() < whole.facets.len(), most_triangles < tree.triangles());
    }
}
