//! Makes an environment or an atmosphere into one panorama, whose mips serve every roughness. See `sky_map.wgsl`.

use std::f32::consts::TAU;

use half::f16;
use rayon::prelude::*;
use throng_model::Revision;
use throng_scene::internal::Surroundings;
use throng_scene::{NoteKind, Notes};
use wgpu::{CommandEncoder, TextureFormat, TextureUsages, TextureView};

use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::memory::{Shape, Texture};
use crate::gpu::timer::Recorder;
use crate::layout::light::{BLURRED_MIPS, Filtering};
use crate::plan::{Atmosphere, Plan, SkySource};
use crate::resident::host_texture::host_cube;
use crate::screen_pass::ScreenPass;
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::programs::Program;
use crate::shader::variant::{Key, State, Variant};
use crate::stage::Binder;

/// Texels round the mip that a mirror shows. Any finer ones are only for the background.
const MIRROR_WIDTH: u32 = 1024;
const WIDEST: u32 = 8192;
/// The samples for each blurred mip. A photograph may hold the sun, and needs these; an atmosphere is smooth.
const SAMPLES: [u32; BLURRED_MIPS as usize] = [32, 128, 512, 1024, 1024];
const SMOOTH_SAMPLES: u32 = 32;
/// A panorama is scaled until its brightest texel is no more than this, and its mean is near 1 if that allows.
const BRIGHTEST: f32 = 50_000.0;

#[derive(PartialEq)]
enum Origin {
    Environment(Revision),
    Atmosphere(Atmosphere),
}

struct SkyMap {
    origin: Origin,
    texture: Texture,
    /// The light that is stored as 1.
    unit: f32,
    last_used: u64,
}

/// The maps that recent frames have used.
#[derive(Default)]
pub struct SkyMaps(Vec<SkyMap>);

/// One pass that fills a mip.
pub struct Filter {
    entry: &'static str,
    /// `None` for an atmosphere.
    from: Option<TextureView>,
    is_cube: bool,
    to: TextureView,
    offset: u32,
}

fn pipeline(entry: &'static str, is_cube: bool, format: TextureFormat) -> Key {
    let state = State { targets: vec![Some(format.into())], ..State::new("cover_screen", entry) };
    Variant::new(Program::SkyMap, Flags::CUBE.when(is_cube)).render(state)
}

/// Those that a map of this format takes.
pub fn pipelines(source: &SkySource, format: TextureFormat) -> [Key; 3] {
    let first = match source {
        SkySource::Atmosphere(_) => ("scatter_air", false),
        SkySource::Environment(it) => ("resample", matches!(it.surroundings().0, Surroundings::Cube(_))),
    };
    [first, ("resample", false), ("blur", false)].map(|(entry, is_cube)| pipeline(entry, is_cube, format))
}

/// Uploads a panorama, shrunk if it is more than `most` texels a side. Returns it with the light that is stored as 1.
fn upload(
    context: &mut Context,
    encoder: &mut CommandEncoder,
    [width, height]: [u32; 2],
    pixels: &[[f32; 3]],
    most: u32,
) -> (TextureView, f32) {
    let sound =
        |pixel: &[f32; 3]| glam::Vec3::from(pixel.map(|it| if it > 0.0 { it.min(1e20) } else { 0.0 }));
    let finite = pixels.par_iter().map(|pixel| sound(pixel).max_element()).filter(|&light| light < 1e20);
    let brightest = finite.clone().reduce_with(f32::max).unwrap_or(0.0).max(0.0);
    // In order, since the picture must not depend on how threads divide a sum.
    let sampled = pixels
        .iter()
        .step_by(pixels.len().div_ceil(4099))
        .map(|pixel| sound(pixel).max_element().min(brightest));
    let mean = sampled.clone().sum::<f32>() / sampled.count() as f32;
    let unit = mean.max(brightest / BRIGHTEST).max(1e-20);
    let step = width.max(height).div_ceil(most);
    let size = [width, height].map(|side| side.div_ceil(step));
    let texel = |index: u32| {
        let within = |first: u32, side: u32| first * step..((first + 1) * step).min(side);
        let (xs, ys) = (within(index % size[0], width), within(index / size[0], height));
        let count = (xs.len() * ys.len()) as f32;
        let each = ys.flat_map(|y| xs.clone().map(move |x| y as usize * width as usize + x as usize));
        let light = each.map(|at| sound(&pixels[at]).min(glam::Vec3::splat(brightest))).sum::<glam::Vec3>();
        (light / (count * unit)).extend(1.0).to_array().map(|it| f16::from_f32(it).to_bits())
    };
    let texels: Vec<_> = (0..size[0] * size[1]).into_par_iter().map(texel).collect();
    let view = context
        .memory
        .texture("throng panorama", Shape::new(size, TextureFormat::Rgba16Float, TextureUsages::COPY_DST));
    context.staging.write_rows(
        encoder,
        view.texture().as_image_copy(),
        size[0],
        bytemuck::cast_slice(&texels),
    );
    (TextureView::clone(&view), unit)
}

fn mip_of(view: &TextureView, mip: u32) -> TextureView {
    view.texture().create_view(&wgpu::TextureViewDescriptor {
        base_mip_level: mip,
        mip_level_count: Some(1),
        ..Default::default()
    })
}

fn panorama_shape(width: u32, narrowest: u32, format: TextureFormat) -> Shape {
    Shape {
        mips: (width / narrowest).ilog2() + 1,
        ..Shape::new([width, width / 2], format, TextureUsages::RENDER_ATTACHMENT)
    }
}

/// Lists the passes that make a map.
struct Recipe<'a> {
    plan: &'a mut Plan,
    filters: Vec<Filter>,
}

impl Recipe<'_> {
    fn add(
        &mut self,
        entry: &'static str,
        from: Option<&TextureView>,
        (to, mip): (&TextureView, u32),
        values: Filtering,
    ) {
        let size = glam::UVec2::new(to.texture().width(), to.texture().height()) >> mip;
        let offset = self.plan.uniforms.push(&Filtering { texel: size.as_vec2().recip(), ..values });
        let is_cube = from.is_some_and(|from| from.texture().depth_or_array_layers() > 1);
        self.filters.push(Filter { entry, from: from.cloned(), is_cube, to: mip_of(to, mip), offset });
    }

    fn resample(&mut self, from: &TextureView, to: (&TextureView, u32), samples: u32) {
        self.add("resample", Some(from), to, Filtering { samples, ..Filtering::default() });
    }

    /// Fills all but the first mip of `map`.
    fn finish(&mut self, context: &Context, map: &TextureView, most_samples: u32) {
        let mirror = (map.texture().width() / MIRROR_WIDTH).ilog2();
        (0..mirror).for_each(|mip| self.resample(&mip_of(map, mip), (map, mip + 1), 1));
        let shape = panorama_shape(MIRROR_WIDTH / 2, 8, map.texture().format());
        let plain = context.memory.texture("throng sky, unblurred", shape);
        self.resample(&mip_of(map, mirror), (&plain, 0), 1);
        (1..shape.mips).for_each(|mip| self.resample(&mip_of(&plain, mip - 1), (&plain, mip), 1));
        for (step, samples) in (1..).zip(SAMPLES) {
            // The inverse of `mip_for_roughness`, squared.
            let alpha = (step as f32 / BLURRED_MIPS as f32).powi(3);
            let values = Filtering { alpha, samples: samples.min(most_samples), ..Filtering::default() };
            self.add("blur", Some(&plain), (map, mirror + step), values);
        }
    }
}

impl SkyMaps {
    /// Returns the frame's map, if it has one, and the passes that are needed to make it. The frame is told how to read it.
    pub fn begin(
        &mut self,
        context: &mut Context,
        encoder: &mut CommandEncoder,
        plan: &mut Plan,
        format: TextureFormat,
        notes: &mut Notes,
    ) -> (Option<TextureView>, Vec<Filter>) {
        self.0.retain(|map| map.last_used >= context.clock.oldest_kept());
        let Some(source) = plan.sky.clone() else { return (None, Vec::new()) };
        if format != TextureFormat::Rgba16Float {
            notes.warn_of(
                NoteKind::Sky,
                "sky",
                "its bright parts are clipped: this device cannot draw into half floats",
            );
        }
        let (origin, intensity, turn) = match &source {
            SkySource::Environment(it) => {
                (Origin::Environment(it.surroundings().1), it.intensity.max(0.0), it.rotation / TAU)
            }
            SkySource::Atmosphere(air) => (Origin::Atmosphere(*air), 1.0, 0.0),
        };
        let mut recipe = Recipe { plan, filters: Vec::new() };
        let index = self.0.iter().position(|map| map.origin == origin).unwrap_or_else(|| {
            let (texture, unit) = self.make(context, encoder, &source, format, &mut recipe);
            self.0.push(SkyMap { origin, texture, unit, last_used: 0 });
            self.0.len() - 1
        });
        let (map, air) = (&mut self.0[index], &mut recipe.plan.frame.air);
        map.last_used = context.clock.call;
        let width = map.texture.texture().width();
        (air.gain, air.turn, air.mirror_mip) =
            (intensity * map.unit, turn.fract(), (width / MIRROR_WIDTH).ilog2() as f32);
        air.background_mip = (air.sun_edge * width as f32 / TAU).log2().clamp(0.0, air.mirror_mip);
        air.haze_mip = air.mirror_mip + if matches!(source, SkySource::Atmosphere(_)) { 0.0 } else { 3.0 };
        (Some(TextureView::clone(&map.texture)), recipe.filters)
    }

    fn make(
        &mut self,
        context: &mut Context,
        encoder: &mut CommandEncoder,
        source: &SkySource,
        format: TextureFormat,
        recipe: &mut Recipe<'_>,
    ) -> (Texture, f32) {
        // A map takes under six bytes for each square of its width, and no more than an eighth of a budget.
        let affordable =
            context.memory.budget.map_or(u64::MAX, |bytes| bytes / 48).isqrt().min(WIDEST.into()) as u32;
        let most =
            (1 << affordable.min(context.limits.max_texture_dimension_2d).max(MIRROR_WIDTH).ilog2()) as u32;
        let mut values = Filtering::default();
        let (from, wanted, unit) = match source {
            SkySource::Atmosphere(air) => {
                values = air.filtering();
                (None, 0, air.light.max_element())
            }
            SkySource::Environment(environment) => match environment.surroundings().0 {
                Surroundings::Panorama(size, pixels) => {
                    let (view, unit) = upload(context, encoder, *size, pixels, most);
                    (Some(view), size[0], unit)
                }
                Surroundings::Cube(object) => {
                    let cube = host_cube(object, context.device.features()).ok();
                    let (dimension, usage) =
                        (Some(wgpu::TextureViewDimension::Cube), Some(TextureUsages::TEXTURE_BINDING));
                    let view = |cube: &wgpu::Texture| {
                        cube.create_view(&wgpu::TextureViewDescriptor {
                            dimension,
                            usage,
                            ..Default::default()
                        })
                    };
                    (cube.map(view), cube.map_or(0, |cube| 4 * cube.width()), 1.0)
                }
            },
        };
        let shape = panorama_shape(
            wanted.next_power_of_two().clamp(MIRROR_WIDTH, most),
            MIRROR_WIDTH >> BLURRED_MIPS,
            format,
        );
        // A sun that moves, or a cube that is drawn again, makes a new map in every frame.
        let is_spare = |map: &SkyMap| {
            map.last_used < context.clock.ago(2)
                && map.texture.texture().width() == shape.size[0]
                && self.0.len() >= 4
        };
        let spare = self
            .0
            .iter()
            .enumerate()
            .filter(|it| is_spare(it.1))
            .min_by_key(|it| it.1.last_used)
            .map(|it| it.0);
        let map = spare.map_or_else(
            || context.memory.texture("throng sky", shape),
            |index| self.0.swap_remove(index).texture,
        );
        match from {
            Some(from) => recipe.resample(&from, (&map, 0), (2 * wanted).div_ceil(shape.size[0]).clamp(1, 4)),
            None => {
                let air = context
                    .memory
                    .texture("throng air", panorama_shape(MIRROR_WIDTH / 2, MIRROR_WIDTH / 2, format));
                recipe.add("scatter_air", None, (&air, 0), values);
                recipe.resample(&air, (&map, 0), 1);
            }
        }
        recipe.finish(context, &map, if wanted == 0 { SMOOTH_SAMPLES } else { u32::MAX });
        (map, unit)
    }
}

pub fn record(binder: &mut Binder<'_>, recorder: &mut Recorder<'_>, filters: &[Filter]) {
    for (index, Filter { entry, from, is_cube, to, offset }) in filters.iter().enumerate() {
        let bound = [
            Bound::window::<Filtering>(&binder.data.uniforms),
            Bound::texture(from.as_ref().unwrap_or(&binder.fixtures.floats)),
            Bound::Sampler(binder.fixtures.around.clone()),
        ];
        let group = binder.bind(Group::SkyMap { is_cube: *is_cube }, bound);
        recorder.is_midway = (1..filters.len() - 1).contains(&index);
        let key = pipeline(entry, *is_cube, to.texture().format());
        ScreenPass { name: "sky", in_compute: false, key, group, offset: *offset, written: &[to] }
            .record(binder, recorder);
    }
}
