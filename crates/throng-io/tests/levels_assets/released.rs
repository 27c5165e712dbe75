//! Files that released versions wrote, from the folder `released` beside THRONG_ASSETS.

use serde_json::Value;
use throng_io::ModelFile;
use throng_model::Model;

/// The table of levels, straight from a GLB's JSON chunk.
fn table(glb: &[u8]) -> Value {
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice::<Value>(&glb[20..20 + length]).unwrap()["extras"]["throng"].take()
}

#[test]
fn version_1_levels_load_as_they_were_written_and_stay_version_1_until_rebuilt() {
    for name in ["boulder", "conifer", "figure", "nodes"] {
        let path = crate::assets().join(format!("../released/{name}.glb"));
        let written = table(&std::fs::read(&path).unwrap());
        assert_eq!(written["version"], 1);
        let errors =
            written["levels"].as_array().unwrap().iter().map(|level| level["error"].as_f64().unwrap() as f32);

        let mut model = Model::load(&path).unwrap();
        assert!(model.warnings().is_empty(), "{name}: {:?}", model.warnings());
        assert!(model.levels()[1..].iter().map(|level| level.error).eq(errors), "{name}");
        assert_eq!(written["impostor"], model.impostor().is_some(), "{name}");
        assert_eq!(table(&model.to_glb().unwrap()), written, "{name}");

        model.clear_levels();
        model.build_levels(Default::default());
        assert_eq!(table(&model.to_glb().unwrap())["version"], 2, "{name}");
    }
}
