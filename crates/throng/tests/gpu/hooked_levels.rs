//! What hooks do to levels and impostors.

use throng::glam::Vec3;
use throng::*;

use crate::{canvas::*, fixtures::*, kinds, pictures::*};

test_on_every_path!(
    a_vertex_hooks_ripples_survive_and_stating_them_saves_triangles,
    surface_and_lighting_hooks_keep_the_impostor_and_its_look,
    a_note_says_when_hooks_cost_the_impostor,
);

fn a_vertex_hooks_ripples_survive_and_stating_them_saves_triangles(path: Path) {
    let cloth = kinds::sheet([96, 48], |at| Vec3::new(2.0 * at.x - 1.0, at.y - 0.5, 0.0));
    let mut flag = kinds::assembled([(cloth, unlit().with_double_sided(true))]);
    flag.build_levels(LevelOptions::default().impostor(false));
    let source = "fn vertex(v: Vertex) -> Vertex { var m = v; m.position.y += 0.15 * sin(v.position.x * 8.0); return m; }";
    let (ripples, mut canvas) = (Shader::new(source).with_padding(0.15), Canvas::new(path));
    let mut scene = with(chart(), &flag, sized(24.0));
    let mut draw = |shader: Shader, lod: Lod| {
        it(&mut scene).shader(&shader);
        canvas.set(|settings| settings.lod = lod).draw(&scene)
    };
    let full = draw(ripples.clone(), Lod::Off);
    let [careful, stated, denied] =
        [0.0, 0.785, f32::INFINITY].map(|size| draw(ripples.clone().with_detail(size), Lod::Auto));
    assert_alike(&careful, &full, 0.005);
    assert_alike(&stated, &full, 0.008);
    assert!(difference(&denied, &full) > 0.02, "the ripples would survive anyway");
    let [full, careful, stated] = [full, careful, stated].map(|picture| picture.counters().triangles_drawn);
    assert!(stated < careful && careful <= full, "{full}, {careful}, {stated}");

    let mut scene = with(chart(), &flag, sized(3.0));
    it(&mut scene).shader(&ripples);
    let far = canvas.draw(&scene).counters().triangles_drawn;
    assert!(far * 4 < full, "{far} of {full} from afar");
}

fn far_rocks(source: &str) -> Scene {
    let place = |i: usize| Vec3::new((i % 4) as f32 - 1.5, (i / 4) as f32 - 1.0, 0.0) * 20.0;
    let rocks = Batch::from_fn(12, |i| Instance::at(place(i)).scale(8.0).yaw(i as f32).tint(i as f32 / 11.0));
    let mut scene = with(chart(), &Model::boulder(), rocks);
    scene.sun = Some(Sun::default());
    it(&mut scene).shader(&Shader::new(source).with_uniforms(&[0.5_f32; 4]).with_padding(0.5));
    scene
}

fn surface_and_lighting_hooks_keep_the_impostor_and_its_look(path: Path) {
    let scene = far_rocks(
        "struct Uniforms { alpha: f32 }
        fn surface(given: Surface) -> Surface {
            var s = given;
            s.colour = vec3f(s.parameters.tint, uniforms.alpha, f32(s.id % 2u));
            return s;
        }
        fn lighting(s: Surface) -> vec3f { return s.colour * (0.6 + 0.4 * s.normal.y) * step(-25.0, s.position.x); }",
    );
    let mut canvas = Canvas::new(path);
    let fast = canvas.draw(&scene);
    assert_eq!(fast.counters().triangles_drawn, 24);
    let full = canvas.set(|settings| settings.lod = Lod::Off).draw(&scene);
    assert!(share_differing(&fast.colour.pixels, &full.colour.pixels, 24) < 0.02);
    assert_alike_in_blocks(&fast, &full);
}

fn a_note_says_when_hooks_cost_the_impostor(path: Path) {
    let mut canvas = Canvas::new(path);
    for (source, cause) in [
        ("fn vertex(v: Vertex) -> Vertex { return v; }", "`vertex` hook"),
        ("fn lighting(s: Surface) -> vec3f { return vec3f(s.uv, 0.0); }", "UVs"),
        (
            "fn surface(given: Surface) -> Surface { var s = given; s.alpha = s.normal.y; return s; }",
            "`alpha`",
        ),
    ] {
        let mut scene = far_rocks(source);
        let picture = canvas.draw_with_notes(&scene);
        assert_note(&picture, Severity::Warning, &["it:", "impostor", cause]);
        assert!(picture.counters().triangles_drawn > 200);
        // Close up, nothing is lost.
        it(&mut scene).tolerance(0.1);
        canvas.draw(&scene);
    }
}
