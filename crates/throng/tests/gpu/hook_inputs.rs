//! What a game gives its hooks: each instance's data, places in the world, and its own textures.

use throng::glam::DVec3;
use throng::wgpu::util::DeviceExt;
use throng::wgpu::{TextureFormat, TextureUsages};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    every_hook_reads_its_instances_data,
    a_world_hook_moves_placed_vertices_and_culling_allows_for_it,
    a_function_that_is_only_called_world_vertex_is_no_hook,
    hooks_read_linear_images_and_the_hosts_textures,
    a_texture_that_cannot_be_read_says_why,
    a_cycle_stays_smooth_a_year_in,
);

/// It has a layer for each `size` of bytes.
pub fn texture_of(
    path: Path,
    [width, height]: [u32; 2],
    format: TextureFormat,
    usage: TextureUsages,
    bytes: &[u8],
) -> wgpu::Texture {
    let layers = bytes.len() as u32 / (width * height * format.block_copy_size(None).unwrap());
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    };
    path.gpu().device().create_texture_with_data(path.gpu().queue(), &descriptor, Default::default(), bytes)
}

fn hooked(model: &Model, placement: impl Into<Placement>, shader: &Shader) -> Scene {
    let mut scene = with(chart(), model, placement);
    it(&mut scene).shader(shader);
    scene
}

fn every_hook_reads_its_instances_data(path: Path) {
    let pair = Batch::from_fn(2, |id| {
        Instance::at([40 * id as i32 - 20, 0, 0])
            .scale(10.0)
            .data([0.5, 0.25, 0.75, 1.0].map(|it| it * id as f32))
    });
    let all = Shader::new(
        "fn vertex(v: Vertex) -> Vertex { var w = v; w.position.y += instance_data().w; return w; }
        fn world_vertex(v: WorldVertex) -> WorldVertex { var w = v; w.colour.r = instance_data().r; return w; }
        fn surface(s: Surface) -> Surface { var t = s; t.colour.g = instance_data().g; return t; }
        fn lighting(s: Surface) -> vec3f { return vec3f(s.colour.rg, instance_data().b); }",
    );
    let picture = draw(path, &hooked(&card(), &pair, &all.with_padding(1.0)));
    assert_colour(picture.rgb(20, 10), [0.5, 0.25, 0.75]);
    assert!(picture.rgb(-20, 0) == [0; 3] && picture.covered() == 200);

    let mut far = hooked(
        &Model::sphere(),
        &pair,
        &Shader::new("fn lighting(s: Surface) -> vec3f { return instance_data().rgb; }"),
    );
    it(&mut far).level(99);
    let picture = Canvas::new(path).headless().render_after(&far, &far).unwrap();
    assert_colour(picture.rgb(20, 0), [0.5, 0.25, 0.75]);
    assert_eq!(picture.counters().triangles_drawn, 4);
}

fn a_world_hook_moves_placed_vertices_and_culling_allows_for_it(path: Path) {
    let push = Shader::new(
        "struct Uniforms { player: vec3f, push: f32 }
        fn world_vertex(v: WorldVertex) -> WorldVertex {
            var pushed = v;
            pushed.position.x += select(0.0, uniforms.push, distance(v.origin, uniforms.player) < 5.0 && v.in_model.z == 0.0);
            return pushed;
        }",
    );
    let middle = DVec3::new(5000.0, 0.0, 0.0);
    // The first is out of view, and turned so that its own X is not the world's.
    let cards = [-70.0, 20.0].map(|x| {
        Instance::at(middle + DVec3::X * x)
            .scale(4.0)
            .rotate(glam::Quat::from_rotation_z(std::f32::consts::FRAC_PI_2))
    });
    let [earlier, scene] = [37.0, 40.0_f32].map(|metres| {
        let shader = push.clone().with_uniforms(&[4930.0, 0.0, 0.0, metres]).with_world_padding(40.0);
        let mut scene = hooked(&card(), Batch::from_iter(cards), &shader);
        scene.camera = scene.camera.moved_to(middle + DVec3::Z * 100.0);
        scene
    });
    let picture = Canvas::new(path).headless().render_after(&earlier, &scene).unwrap();
    assert_eq!((picture.covered(), picture.rgb(-30, 0), picture.rgb(20, 0)), (32, [255; 3], [255; 3]));
    let moved = [-30, 20].map(|x| picture.motion.as_ref().unwrap()[picture.index(x, 0)][0]);
    assert!((moved[0] - 3.0).abs() < 0.1 && moved[1].abs() < 0.1, "{moved:?}");
}

fn a_function_that_is_only_called_world_vertex_is_no_hook(path: Path) {
    let shader = Shader::new(
        "fn world_vertex(p: vec3f) -> vec3f { return p; }
        fn cycle(x: f32) -> f32 { return x; }
        fn lighting(s: Surface) -> vec3f { return world_vertex(vec3f(cycle(0.5))); }",
    );
    assert_colour(draw(path, &hooked(&card(), sized(10.0), &shader)).rgb(0, 0), [0.5; 3]);
}

fn hooks_read_linear_images_and_the_hosts_textures(path: Path) {
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    let layers = texture_of(path, [1, 1], TextureFormat::R8Unorm, usage, &[51, 102, 204]);
    let floats =
        texture_of(path, [2, 1], TextureFormat::R32Float, usage, bytemuck::bytes_of(&[0.0_f32, 0.8]));
    let grey = Texture::from_fn(2, 2, |_, _| [128; 4]);
    let shader = Shader::new(
        "fn lighting(s: Surface) -> vec3f {
            let own = vec2f(sample_texture(0u, s.uv).r, sample_layer(1u, s.uv, 5u).r);
            let between = sample_level(3u, vec2f(0.375, 0.5), 0u, 0.0).r * f32(texture_size(3u).x);
            return vec3f(own.x - own.y, sample_layer(2u, s.uv, s.id + 1u).r, between);
        }",
    );
    let shader = shader
        .with_linear_texture(grey.clone())
        .with_texture(grey)
        .with_gpu_texture(layers)
        .with_gpu_texture(floats.clone());
    let scene =
        hooked(&card(), Batch::from_fn(2, |id| Instance::at([20 * id as i32, 0, 0]).scale(10.0)), &shader);
    let mut canvas = Canvas::new(path);
    let picture = canvas.draw(&scene);
    assert_colour(picture.rgb(0, 0), [0.502 - 0.216, 0.4, 0.4]);
    assert_colour(picture.rgb(20, 0), [0.502 - 0.216, 0.8, 0.4]);
    path.gpu().queue().write_texture(
        floats.as_image_copy(),
        bytemuck::bytes_of(&[0.4_f32; 2]),
        Default::default(),
        floats.size(),
    );
    assert_colour(canvas.draw(&scene).rgb(0, 0), [0.502 - 0.216, 0.4, 0.8]);
}

fn a_texture_that_cannot_be_read_says_why(path: Path) {
    let shader = Shader::new("fn lighting(s: Surface) -> vec3f { return sample_texture(0u, s.uv).rgb; }");
    let texture = |format, usage| texture_of(path, [1, 1], format, usage, &[0]);
    for (shader, cause) in [
        (shader.clone().with_gpu_texture("fog"), "not a `wgpu::Texture`"),
        (
            shader.clone().with_gpu_texture(texture(TextureFormat::R8Unorm, TextureUsages::COPY_SRC)),
            "TEXTURE_BINDING",
        ),
        (shader.with_gpu_texture(texture(TextureFormat::R8Uint, TextureUsages::TEXTURE_BINDING)), "R8Uint"),
    ] {
        let picture = Canvas::new(path).draw_with_notes(&hooked(&card(), sized(10.0), &shader));
        assert_note(&picture, Severity::Error, &["texture 0", cause]);
        assert_eq!(picture.rgb(0, 0), [255; 3]);
    }
}

fn a_cycle_stays_smooth_a_year_in(path: Path) {
    let mut scene = hooked(
        &card(),
        sized(10.0),
        &Shader::new("fn lighting(s: Surface) -> vec3f { return vec3f(cycle(0.5)); }"),
    );
    for (time, share) in [(0.125, 0.25), (-0.125, 0.75), (31_536_000.1, 0.2), (31_536_000.15, 0.3)] {
        scene.time = time;
        assert_colour(draw(path, &scene).rgb(0, 0), [share; 3]);
    }
}
