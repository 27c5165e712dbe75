//! Balls that wobble, wear stripes and are lit in flat bands: all three WGSL hooks.
//!
//! `cargo run --example custom_shader -- [OUT.png]`

use throng::prelude::*;

const HOOKS: &str = "
struct Uniforms { stripe: vec3f, wobble: f32 }

fn vertex(v: Vertex) -> Vertex {
    var moved = v;
    moved.position.x += uniforms.wobble * sin(v.position.y * 9.0 + time() + v.parameters.wind_phase);
    return moved;
}

fn surface(s: Surface) -> Surface {
    var striped = s;
    let height = s.position.y + camera_position().y;
    striped.colour = select(s.colour, uniforms.stripe, fract(height * 4.0) < 0.3);
    return striped;
}

fn lighting(s: Surface) -> vec3f {
    let light = max(dot(s.normal, sun_direction()), 0.0) * sun_shadow(s);
    return s.colour * (0.25 + 0.25 * ceil(light * 3.0));
}
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).unwrap_or("stripes.png".into());
    let wobble = 0.08_f32;
    // The padding tells culling how far the vertex hook can move a vertex, and the detail how long its waves are.
    let shader =
        Shader::new(HOOKS).with_uniforms(&[1.0, 0.02, 0.02, wobble]).with_padding(wobble).with_detail(0.7);
    // An impostor cannot wobble. If the ball had one, a note would say that it goes unused.
    let mut ball = Model::sphere();
    ball.build_levels(throng::LevelOptions::default().impostor(false));
    let balls = Batch::from_fn(49, |id| {
        let (x, z) = ((id % 7) as f32 - 3.0, (id / 7) as f32 - 3.0);
        Instance::at([x * 1.5, 0.5, z * 1.5]).wind_phase(id as f32)
    });

    let mut scene = Scene::new(Camera::look_at([3.0, 4.0, 8.0], [0.0; 3]));
    scene.sun = Some(Sun::default().shadows(30.0));
    scene.place("floor", &Model::cube(), Instance::at([0.0, -0.5, 0.0]).stretch([12.0, 1.0, 12.0]));
    scene.place("balls", &ball, &balls).shader(&shader);

    let picture = Headless::new([640, 360])?.render(&scene)?;
    // A mistake in the WGSL shows up here, with its line number.
    eprint!("{}", picture.report.notes);
    Ok(picture.colour.save(&path)?)
}
