//! Every kind of shader variant is valid, and translates to every back end's language.

use naga::back::{glsl, hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::compose::Program;
use super::flags::Flags;
use super::hooks::Hooks;
use super::pipelines::Variant;

const HOOKED: &str = "
struct Uniforms { hash: vec4f }
fn hash(x: f32) -> f32 { return fract(x * uniforms.hash.x); }
fn vertex(v: Vertex) -> Vertex { var moved = v; moved.position.y += hash(time()); return moved; }
fn surface(s: Surface) -> Surface { var t = s; t.colour = sample_texture(1u, s.uv).rgb; return t; }
fn lighting(s: Surface) -> vec3f { return standard_lighting(s) * sun_shadow(s) + camera_position(); }";

/// A plain thing, one with every feature, impostors, and seeded mixtures.
fn looks() -> Vec<Flags> {
    let implied = |flags: Flags| {
        flags
            | Flags::UV.when(flags.intersects(Flags::COLOUR_MAP | Flags::UV_TRANSFORM))
            | Flags::SKIN.when(flags.intersects(Flags::MORPH | Flags::HELD_POSE))
            | Flags::VERTEX_COLOUR.when(flags.contains(Flags::VERTEX_ALPHA))
            | Flags::USER_UNIFORMS
    };
    let all = Flags::from_bits_truncate(u32::MAX.into()) - Flags::IMPOSTOR;
    let mut random = fastrand::Rng::with_seed(1);
    let mixtures = (0..8).map(|_| implied(all & Flags::from_bits_truncate(random.u64(..))));
    let impostor = Flags::IMPOSTOR | Flags::FADE;
    [
        Flags::empty(),
        all - Flags::ADDITIVE - Flags::DIAGNOSTIC,
        impostor,
        impostor | Flags::WIND | Flags::SHADOWS,
        impostor | Flags::SURFACE_HOOK | Flags::LIGHTING_HOOK | Flags::PARAMETERS | Flags::USER_UNIFORMS,
    ]
    .into_iter()
    .chain(mixtures)
    .collect()
}

fn variants() -> Vec<Variant> {
    let hooks = Hooks::compile(HOOKED).ok();
    let mut passes = vec![
        (Program::Cull, Flags::empty()),
        (Program::Cull, Flags::LATE),
        (Program::Fill, Flags::empty()),
        (Program::Pyramid, Flags::empty()),
        (Program::Pyramid, Flags::COMPUTE),
        (Program::Post, Flags::ENCODE_SRGB),
        (Program::Post, Flags::COMPUTE),
        (Program::Forward, Flags::SKY | Flags::STREAMED | Flags::IDS),
        (Program::Forward, Flags::BAKE | Flags::UV | Flags::COLOUR_MAP | Flags::CUTOUT),
        (Program::Shade, Flags::SKY | Flags::COMPUTE | Flags::IDS),
    ];
    for look in looks() {
        let shape = look.shape_only() - Flags::ADDITIVE;
        passes.extend([
            (Program::Forward, look | Flags::IDS),
            (Program::Forward, look | Flags::STREAMED | Flags::COVERAGE | Flags::ENCODE_SRGB),
            (Program::Forward, shape | Flags::DEPTH_ONLY),
            (Program::Forward, shape | Flags::DEPTH_ONLY | Flags::STREAMED),
            (Program::Raster, shape | Flags::COMPUTE),
            (Program::Raster, shape | Flags::COMPUTE | Flags::DEPTH_ONLY),
            (Program::Raster, shape | Flags::COMPUTE | Flags::DEPTH_ONLY | Flags::RECEIVERS),
            (Program::Shade, look | Flags::COMPUTE | Flags::SHADOWS | Flags::RECEIVERS),
            (Program::Shade, look | Flags::COMPUTE | Flags::HALF_FLOAT | Flags::IDS),
        ]);
        passes.push((Program::Forward, look | Flags::KEPT | Flags::IDS));
        if !look.intersects(Flags::HOOKS) {
            passes.push((Program::Forward, look | Flags::KEPT | Flags::DEFERRED));
            passes.push((Program::Forward, look | Flags::RESOLVE | Flags::IDS));
        }
        passes.extend((!look.contains(Flags::IMPOSTOR)).then_some((Program::Handed, shape | Flags::COMPUTE)));
    }
    passes.into_iter().map(|(program, flags)| Variant::hooked(program, flags, hooks.as_ref())).collect()
}

fn translate(variant: &Variant) -> Result<(), Box<dyn std::error::Error>> {
    let source = variant.source();
    let module = naga::front::wgsl::parse_str(&source).map_err(|error| error.emit_to_string(&source))?;
    let mut validator = Validator::new(
        ValidationFlags::all(),
        Capabilities::all() - Capabilities::SHADER_INT64_ATOMIC_ALL_OPS,
    );
    let info = validator.validate(&module).map_err(|error| error.emit_to_string(&source))?;
    // DX12 gets this wrong in an indirect dispatch when the host turns validation off.
    assert!(!source.contains("num_workgroups"));
    spv::write_vec(&module, &info, &spv::Options::default(), None)?;
    msl::write_string(
        &module,
        &info,
        &msl::Options { lang_version: (2, 4), ..Default::default() },
        &Default::default(),
    )?;
    let direct3d = hlsl::Options { shader_model: hlsl::ShaderModel::V6_6, ..Default::default() };
    hlsl::Writer::new(String::new(), &direct3d, &Default::default()).write(&module, &info, None)?;
    if variant.flags.intersects(Flags::STREAMED | Flags::BAKE) || variant.flags == Flags::ENCODE_SRGB {
        let webgl = glsl::Options {
            version: glsl::Version::Embedded { version: 300, is_webgl: true },
            ..Default::default()
        };
        for entry in &module.entry_points {
            let stage = glsl::PipelineOptions {
                shader_stage: entry.stage,
                entry_point: entry.name.clone(),
                multiview: None,
            };
            glsl::Writer::new(String::new(), &module, &info, &webgl, &stage, Default::default())?.write()?;
        }
    }
    Ok(())
}

#[test]
fn variants_translate_to_spirv_msl_hlsl_and_glsl() {
    let mut failures = std::collections::BTreeMap::new();
    for variant in variants() {
        if let Err(error) = translate(&variant).map_err(|error| error.to_string()) {
            let cause = error.lines().next().unwrap_or_default().to_owned();
            failures.entry(cause).or_insert(format!("{:?} {:?}\n{error}", variant.program, variant.flags));
        }
    }
    assert!(failures.is_empty(), "{}", failures.into_values().collect::<Vec<_>>().join("\n"));
}

#[test]
fn mistakes_in_hooks_name_the_users_line() {
    assert_eq!(Hooks::compile(HOOKED).map(|hooks| hooks.uniform_bytes), Ok(16));
    for (source, expected) in [
        ("\n\nfn lighting(s: Surface) -> vec3f { return s.color; }", "line 3"),
        ("fn lighting(s: Surface) -> vec3f {\n return vec3f(dpdx(s.uv.x));\n}", "line 2"),
        ("fn lighting(s: Surface) -> vec3f {\n return s.colour;", "line 2"),
        ("// fn vertex\nfn surface(s: f32) -> f32 { return s; }", "line 2"),
        ("\n@group(0) @binding(0) var<uniform> x: f32;", "line 2"),
        ("fn helper() {}", "none of the hooks"),
    ] {
        let message = Hooks::compile(source).err().unwrap();
        assert!(message.contains(expected), "{source}: {message}");
    }
}
