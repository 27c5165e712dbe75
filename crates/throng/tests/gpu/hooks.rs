use throng::*;

use crate::shadows::{awning, is_dark, yard};
use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    hooks_see_parameters_time_uniforms_and_textures,
    a_lighting_hook_supplies_the_whole_look,
    hooks_move_and_cut_shadows_too,
    declared_padding_keeps_a_moved_thing_in_view,
    a_broken_shader_gives_its_line_and_the_built_in_look,
);

fn hooked(mut scene: Scene, shader: Shader) -> Scene {
    it(&mut scene).shader(&shader);
    scene
}

fn hooks_see_parameters_time_uniforms_and_textures(path: Path) {
    let source = "struct Uniforms { gain: vec4f }
        fn surface(given: Surface) -> Surface {
            var s = given;
            s.colour = vec3f(s.parameters.tint, time(), sample_texture(1u, s.uv).b) * uniforms.gain.x;
            return s;
        }";
    let [black, white] = [0, 255].map(|value| Texture::from_fn(1, 1, |_, _| [value; 4]));
    let shader = Shader::new(source).with_texture(black).with_texture(white);
    let mut canvas = Canvas::new(path);
    for gain in [1.0f32, 0.5] {
        let mut scene =
            hooked(with(chart(), &card(), sized(20.0).tint(0.2)), shader.clone().with_uniforms(&[gain; 4]));
        scene.time = 0.6;
        assert_colour(canvas.draw(&scene).rgb(0, 0), [0.2 * gain, 0.6 * gain, gain]);
    }
}

fn a_lighting_hook_supplies_the_whole_look(path: Path) {
    let shader =
        Shader::new("fn lighting(s: Surface) -> vec3f { return s.normal * 0.5 + sun_direction() * 0.25; }");
    let mut scene = hooked(with(chart(), &Model::quad(), sized(20.0)), shader);
    scene.sun = Some(Sun::towards([0.0, -1.0, 0.0]));
    assert_colour(draw(path, &scene).rgb(0, 0), [0.0, 0.25, 0.5]);
}

fn hooks_move_and_cut_shadows_too(path: Path) {
    let source = "fn vertex(given: Vertex) -> Vertex { var v = given; v.position.y += 1.0; return v; }
        fn surface(given: Surface) -> Surface { var s = given; s.alpha = step(s.uv.x, 0.5); return s; }";
    let picture =
        draw(path, &hooked(with(yard(), &card(), awning(-6.0, 0.0)), Shader::new(source).with_padding(1.0)));
    assert_eq!((picture.covered_by("it"), picture.rgb(-28, 16)), (128, [255; 3]));
    assert_eq!([(-4, 16), (4, 16), (-4, 0)].map(|(x, y)| is_dark(&picture, x, y)), [true, false, false]);
}

fn declared_padding_keeps_a_moved_thing_in_view(path: Path) {
    let shader =
        Shader::new("fn vertex(given: Vertex) -> Vertex { var v = given; v.position.x -= 8.0; return v; }");
    let scene =
        hooked(with(chart(), &card(), Instance::at([80, 0, 0]).scale(10.0)), shader.with_padding(8.0));
    assert_eq!(draw(path, &scene).covered(), 100);
}

fn a_broken_shader_gives_its_line_and_the_built_in_look(path: Path) {
    let plain = with(chart(), &card(), sized(20.0).colour(GREEN));
    let (mut canvas, expected) = (Canvas::new(path), draw(path, &plain));
    for (third_line, word) in [
        ("return s.colour +;", "3"),
        ("return s.shininess;", "3"),
        ("return vec3f(nonsense());", "3"),
        ("return s.roughness;", "3"),
        ("return dpdx(s.colour);", "dpdx"),
        ("if s.uv.x > 0.5 { discard; } return s.colour;", "discard"),
    ] {
        let shader = Shader::new(format!("// Glows.\nfn lighting(s: Surface) -> vec3f {{\n{third_line}\n}}"));
        let scene = hooked(plain.clone(), shader.with_name("glow.wgsl"));
        for _frame in 0..2 {
            let picture = canvas.draw_with_notes(&scene);
            let notes = picture.report.notes.to_string();
            assert!(notes.contains("glow.wgsl") && notes.contains(word), "{third_line} gave: {notes}");
            assert_same(&picture, &expected);
        }
    }
    for source in [
        "fn vertex() {}",
        "fn shade() {} fn surface(s: f32) -> f32 { return s; }",
        "#if\n}}}",
        "@group(0) @binding(0) var<uniform> mine: vec4f; fn lighting(s: Surface) -> vec3f { return mine.xyz; }",
    ] {
        let picture = canvas.draw_with_notes(&hooked(plain.clone(), Shader::new(source)));
        assert!(!picture.report.notes.is_empty(), "{source}");
        assert_same(&picture, &expected);
    }
    canvas.draw(&plain);
}
