//! Every kind of shader variant is valid, and translates to every back end's language.

use naga::back::{glsl, hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::flags::Flags;
use super::hooks::Hooks;
use super::pipelines::Variant;
use super::programs::Program;

const HOOKED: &str = "
struct Uniforms { hash: vec4f }
fn hash(x: f32) -> f32 { return fract(x * uniforms.hash.x); }
fn vertex(v: Vertex) -> Vertex { var moved = v; moved.position.y += hash(time()); return moved; }
fn surface(s: Surface) -> Surface { var t = s; t.colour = sample_texture(1u, s.uv).rgb; return t; }
fn lighting(s: Surface) -> vec3f { return standard_lighting(s) * sun_shadow(s) + camera_position(); }";

/// A plain thing, one with every feature, impostors, and seeded mixtures.
fn looks() -> Vec<Flags> {
    let all = Flags::from_bits_truncate(Flags::CASTERS.bits() - 1) - Flags::IMPOSTOR;
    let mut random = fastrand::Rng::with_seed(1);
    let mixtures = (0..4).map(|_| all & Flags::from_bits_truncate(random.u32(..)));
    let impostor = Flags::IMPOSTOR | Flags::FADE;
    [
        Flags::empty(),
        all - Flags::ADDITIVE - Flags::DIAGNOSTIC,
        impostor,
        impostor | Flags::WIND | Flags::SHADOWS,
    ]
    .into_iter()
    .chain(mixtures)
    .collect()
}

fn variants() -> Vec<Variant> {
    let (none, casters) = (Flags::empty(), Flags::CASTERS | Flags::MARKS);
    let plain = [
        (Program::Judge, none),
        (Program::Judge, casters),
        (Program::Scan, none),
        (Program::List, none),
        (Program::List, casters),
        (Program::Order, none),
        (Program::Fill, none),
        (Program::Pyramid, none),
        (Program::Pyramid, Flags::COMPUTE),
        (Program::Post, Flags::ENCODE_SRGB),
        (Program::Post, Flags::COMPUTE),
        (Program::Sky, Flags::IDS),
        (Program::Bake, Flags::STREAMED | Flags::COLOUR_MAP | Flags::CUTOUT | Flags::SKIN),
        (Program::Classify, Flags::COMPUTE | Flags::IDS | Flags::MARKS),
        (Program::Classify, Flags::ENCODE_SRGB),
    ];
    let mut variants = Vec::from(plain.map(|(program, flags)| Variant::new(program, flags)));
    for (index, look) in looks().into_iter().enumerate() {
        let (shape, hooks) = (look.shape_only(true), Hooks::compile(HOOKED).ok().filter(|_| index % 2 == 1));
        let passes = [
            (Program::Forward, look | Flags::IDS | Flags::LINES),
            (Program::Forward, look | Flags::STREAMED | Flags::COVERAGE | Flags::ENCODE_SRGB),
            (Program::Forward, shape | Flags::STREAMED | Flags::CASTERS),
            (Program::Raster, shape | Flags::COMPUTE),
            (Program::Raster, shape | Flags::COMPUTE | casters),
            (Program::Sieve, (shape | casters).placing_only()),
            (Program::Shapes, shape),
            (Program::Shapes, (shape - Flags::IMPOSTOR) | Flags::COMPUTE),
            (Program::Shade, look | Flags::COMPUTE | Flags::IDS),
            (Program::Shade, look | Flags::ENCODE_SRGB),
        ];
        variants.extend(passes.map(|(program, flags)| Variant { program, flags, hooks: hooks.clone() }));
    }
    variants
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
    if variant.flags.contains(Flags::STREAMED)
        || (variant.program, variant.flags) == (Program::Post, Flags::ENCODE_SRGB)
    {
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
fn only_a_hook_that_may_move_a_surface_roams() {
    let lighting = |body: &str| format!("fn lighting(s: Surface) -> vec3f {{ {body} }}");
    for (source, roams) in [
        (HOOKED.into(), false),
        (lighting("return standard_lighting(s) * length(s.position) + s.to_eye;"), false),
        (lighting("var t = s; t.position.y += 1.0; return vec3f(sun_shadow(t));"), true),
        (lighting("var t: Surface; return standard_lighting(t);"), true),
    ] {
        assert_eq!(Hooks::compile(&source).map(|hooks| hooks.roams), Ok(roams), "{source}");
    }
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
