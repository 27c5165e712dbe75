//! Every kind of shader variant is valid, and translates to every back end's language.

use std::collections::HashSet;

use naga::back::{glsl, hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::flags::Flags;
use super::hooks::Hooks;
use super::programs::Program;
use super::variant::Variant;
use super::writes::Write;
use crate::target::Attachment;

const HOOKED: &str = "
struct Uniforms { hash: vec4f }
fn hash(x: f32) -> f32 { return fract(x * uniforms.hash.x); }
fn vertex(v: Vertex) -> Vertex { var moved = v; moved.position.y += hash(time()); return moved; }
fn world_vertex(v: WorldVertex) -> WorldVertex { var moved = v; moved.position += instance_data().xyz * cycle(2.0); return moved; }
fn surface(s: Surface) -> Surface { var t = s; t.colour = sample_texture(1u, s.uv).rgb; return t; }
fn lighting(s: Surface) -> vec3f { return standard_lighting(s) * sun_shadow(s) + camera_position(); }";

/// Functions of later versions of GLSL, which naga writes all the same.
const NOT_IN_WEBGL: &str = "findMSB findLSB bitCount bitfieldExtract bitfieldInsert bitfieldReverse frexp ldexp \
    packUnorm4x8 packSnorm4x8 textureGather textureQueryLevels textureSamples";

/// The flags that give a program another text, in the ways that it meets them. Others change only constants.
fn passes(program: Program) -> (Vec<Flags>, Vec<Flags>) {
    use Flags as F;
    let (none, casters, host) =
        (F::empty(), F::CASTERS | F::MARKS, [F::empty(), F::HOST_SHADOWS, F::HOST_MAP]);
    let all_light = F::SKY_MAP | F::OCCLUDED | F::LAMP_SHADOWS;
    let shapes = vec![F::IMPOSTOR, F::SKIN, F::CUTOUT, F::SURFACE_CUTS];
    let lit = vec![F::IMPOSTOR, F::SKIN, F::SHADOWS, F::MOTION];
    match program {
        Program::Fill => (vec![none], vec![F::HEIGHTS, F::RICH]),
        Program::Hold => (vec![none], vec![F::SKIN]),
        Program::Pose => (vec![F::SKIN], vec![F::MOTION]),
        Program::Scan | Program::Order => (vec![none], vec![]),
        Program::Judge | Program::List => (vec![none, F::OCCLUDER, F::CASTERS, casters], vec![]),
        Program::Pyramid => (vec![none], vec![F::COMPUTE]),
        Program::Raster => (
            [none, F::WIDE_LOADS, F::WIDE_LOADS | F::LAYERED, casters]
                .into_iter()
                .chain([none, F::LAYERED, casters].map(|pass| pass | F::NARROW))
                .map(|pass| pass | F::COMPUTE)
                .collect(),
            shapes,
        ),
        Program::Sieve => (vec![none, casters], vec![F::IMPOSTOR, F::SKIN]),
        Program::Shapes => {
            let handed = [F::COMPUTE, F::ROUTE].map(|route| [route, route | F::CASTERS, route | F::LAYERED]);
            ([none, F::CASTERS].into_iter().chain(handed.concat()).collect(), shapes)
        }
        Program::Classify => {
            let passes = [
                F::COLOUR | F::SKY_MAP,
                F::COLOUR | F::ENCODE_SRGB | F::MARKS,
                F::SHEETS,
                F::SURFACES,
                F::IDS | F::LAYERED,
                F::COLOUR | F::MARKS | F::ROUTE,
            ];
            (passes.into(), vec![F::COMPUTE])
        }
        Program::Shade => {
            let written =
                [F::COLOUR | F::ENCODE_SRGB | all_light, F::SHEETS - F::MOTION, F::COLOUR | F::WIDE_COLOUR];
            (
                host.into_iter()
                    .zip(written)
                    .flat_map(|(host, written)| [none, F::COMPUTE].map(|pass| pass | host | written))
                    .chain([
                        F::COMPUTE | F::LAYERED | F::IDS | all_light,
                        F::ROUTE | F::COLOUR,
                        F::ROUTE | F::LAYERED | F::IDS,
                    ])
                    .collect(),
                lit,
            )
        }
        Program::Forward => {
            let manners =
                [F::COVERAGE | all_light, F::HOSTED | F::LINES, F::HOSTED | F::COVERAGE | F::SAMPLE_MASK];
            (
                host.into_iter()
                    .zip(manners)
                    .flat_map(|(host, manner)| {
                        [none, F::STREAMED].map(|pass| pass | host | manner | F::COLOUR)
                    })
                    .chain([F::LAYERED, F::LAYERED | F::STREAMED | all_light])
                    .collect(),
                lit,
            )
        }
        Program::Sky => (vec![F::COLOUR], vec![F::MOTION, F::HOSTED, F::SKY_MAP]),
        Program::Bake => (vec![F::STREAMED], vec![F::SKIN]),
        Program::Composite => (vec![none, F::SHEETS | F::HOSTED, F::ROUTE], vec![F::COMPUTE, F::SETS_DEPTH]),
        Program::Temporal => (vec![none], vec![F::COMPUTE, F::ENCODE_SRGB]),
        Program::Layers => (vec![none, F::COMPUTE, F::HOSTED | F::SETS_DEPTH], vec![F::ENCODE_SRGB]),
        Program::SkyMap => (vec![none], vec![F::CUBE]),
        Program::Splat => (vec![none], vec![]),
        Program::Trace => (vec![none], vec![F::TRACES, F::SKY_MAP]),
    }
}

/// Every text that a program is composed into, with seeded mixtures of the constants, of attachments and of hooks.
fn variants() -> Vec<Variant> {
    use Attachment::*;
    use Program::*;
    use wgpu::TextureFormat::*;
    let named =
        |list: &[_]| list.iter().map(|&(attachment, format)| Write::Named(attachment, format)).collect();
    let writes: [Vec<Write>; 5] = [
        named(&[]),
        named(&[(Colour, Rgba8Unorm), (Untouched, R8Uint), (Identity, Rg32Uint), (Motion, Rg16Float)]),
        named(&[
            (BaseColour, Rgba8UnormSrgb),
            (Normal, Rg8Unorm),
            (Material, Rgba8Unorm),
            (Emission, Rgba16Float),
        ]),
        named(&[(Normal, Rgba16Float), (Roughness, R8Unorm), (Metallic, R8Unorm), (Depth, R32Float)]),
        vec![Write::Named(Colour, Rgba16Float), Write::Surfaces, Write::Motions],
    ];
    let constants = Flags::from_bits_truncate(Flags::CASTERS.bits() - 1)
        | Flags::COMPACT
        | Flags::PHOTOGRAPH
        | Flags::COATED
        | Flags::TRANSPARENT
        | Flags::SHEER
        | Flags::HAZE
        | Flags::CLUSTERED
        | Flags::RICH
        | Flags::STORED_POSES
        | Flags::USER_TEXTURES;
    let (hooks, mut random, mut variants) =
        (Hooks::compile(HOOKED).ok(), fastrand::Rng::with_seed(1), Vec::new());
    for program in [
        Fill, Hold, Judge, Scan, List, Pose, Pyramid, Raster, Sieve, Order, Shapes, Classify, Shade, Forward,
        Sky, Bake, Composite, Temporal, Layers, SkyMap, Splat, Trace,
    ] {
        let (passes, switches) = passes(program);
        let fixed =
            switches.iter().copied().collect::<Flags>() | Flags::IMPOSTOR | Flags::SHADOWS | Flags::SKIN;
        for (pass, bits) in
            passes.into_iter().flat_map(|pass| (0..1 << switches.len()).map(move |bits| (pass, bits)))
        {
            let switched: Flags =
                switches.iter().zip(0..).map(|(switch, bit)| switch.when(bits >> bit & 1 == 1)).collect();
            let flags = pass
                | switched
                | ((constants - fixed) & Flags::from_bits_truncate(random.u128(..)))
                    .when(program.has_looks());
            let is_for_meshes = switched.intersects(Flags::SKIN | Flags::CUTOUT)
                || flags.contains(Flags::LAYERED)
                || (program == Shapes && flags.contains(Flags::COMPUTE));
            if flags.contains(Flags::IMPOSTOR) && is_for_meshes {
                continue;
            }
            let hooks = hooks.clone().filter(|_| Program::HOOKED.contains(&program) && random.bool());
            let writes =
                if program.has_writes() { writes[variants.len() % writes.len()].clone() } else { Vec::new() };
            variants.push(Variant { program, flags, hooks, writes });
        }
    }
    variants
}

/// Only these need the native tier's 64-bit integers, which neither FXC nor a browser has.
fn is_wide(variant: &Variant) -> bool {
    variant.flags & Flags::ROUTE == Flags::COMPUTE
        && matches!(variant.program, Program::Raster | Program::Shapes)
}

fn translate(variant: &Variant) -> Result<(), Box<dyn std::error::Error>> {
    let (source, flags) = (variant.source(), variant.flags);
    let module = naga::front::wgsl::parse_str(&source).map_err(|error| error.emit_to_string(&source))?;
    let mut capabilities = Capabilities::default() | Capabilities::SHADER_FLOAT16_IN_FLOAT32;
    capabilities
        .set(Capabilities::SHADER_INT64 | Capabilities::SHADER_INT64_ATOMIC_MIN_MAX, is_wide(variant));
    let needs_all = is_wide(variant) && flags.intersects(Flags::WIDE_LOADS | Flags::LAYERED);
    capabilities.set(Capabilities::SHADER_INT64_ATOMIC_ALL_OPS, needs_all);
    let info = Validator::new(ValidationFlags::all(), capabilities)
        .validate(&module)
        .map_err(|error| error.emit_to_string(&source))?;
    // DX12 gets this wrong in an indirect dispatch when the host turns validation off.
    assert!(!source.contains("num_workgroups"));
    spv::write_vec(&module, &info, &spv::Options::default(), None)?;
    // Metal has only the 64-bit minimum and maximum.
    if !needs_all {
        msl::write_string(
            &module,
            &info,
            &msl::Options { lang_version: (2, 4), ..Default::default() },
            &Default::default(),
        )?;
    }
    for shader_model in
        [hlsl::ShaderModel::V6_6].into_iter().chain((!is_wide(variant)).then_some(hlsl::ShaderModel::V5_1))
    {
        let direct3d = hlsl::Options { shader_model, ..Default::default() };
        hlsl::Writer::new(String::new(), &direct3d, &Default::default()).write(&module, &info, None)?;
    }
    let covers_screen = matches!(
        variant.program,
        Program::Sky | Program::Composite | Program::Temporal | Program::Layers | Program::SkyMap
    );
    if (flags.contains(Flags::STREAMED) || covers_screen)
        && !flags.intersects(Flags::COMPUTE | Flags::SAMPLE_MASK)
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
            let mut text = String::new();
            glsl::Writer::new(&mut text, &module, &info, &webgl, &stage, Default::default())?.write()?;
            if let Some(name) = NOT_IN_WEBGL.split(' ').find(|name| text.contains(&format!("{name}("))) {
                return Err(format!("WebGL2 has no {name}").into());
            }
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

/// With `THRONG_WGSL` set, it also leaves them in that folder, for `scripts/check-wgsl.sh`.
#[test]
fn variants_between_them_have_every_line_of_wgsl() {
    let sources: Vec<_> = variants().into_iter().map(|variant| (variant.source(), variant)).collect();
    let lines: HashSet<&str> = sources.iter().flat_map(|(source, _)| source.lines()).collect();
    for (_, variant) in &sources {
        let mut written = variant.program.files(variant.flags).into_iter().flat_map(str::lines);
        assert_eq!(written.find(|line| !line.starts_with('#') && !lines.contains(line)), None);
    }
    let Some(folder) = std::env::var_os("THRONG_WGSL").map(std::path::PathBuf::from) else { return };
    for (number, (source, variant)) in sources.iter().enumerate().filter(|(_, it)| !is_wide(&it.1)) {
        std::fs::write(folder.join(format!("{:?}-{number}.wgsl", variant.program)), source).unwrap();
    }
    std::fs::write(folder.join("host.wgsl"), crate::Cascades::wgsl(0, 0)).unwrap();
    std::fs::write(folder.join("surfaces.wgsl"), crate::Surfaces::wgsl(0, 0)).unwrap();
    std::fs::write(folder.join("transparent.wgsl"), crate::TransparentSurfaces::wgsl(0, 0)).unwrap();
    std::fs::write(folder.join("labelling.wgsl"), crate::headless::labelling_source()).unwrap();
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
