//! Blends the layers of transparent things: into Throng's own picture, or in the host's pass. See `layers.wgsl`.

use wgpu::{BindGroup, BlendComponent, BlendFactor, RenderPass, TextureFormat, TextureView};

use crate::gpu::binding::Bound;
use crate::gpu::timer::Recorder;
use crate::layout::uniforms::Frame;
use crate::layout::work::LAYERS;
use crate::raster::Output;
use crate::screen_pass::ScreenPass;
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::pipelines::{Pipelines, Tally};
use crate::shader::programs::Program;
use crate::shader::variant::{Key, State, Variant};
use crate::stage::Binder;
use crate::target::{Attachment, needs_encoding};

/// A view's transparent surfaces, once they are shaded.
#[derive(Clone)]
pub struct LayerSheets {
    /// Nearest first.
    pub layers: [TextureView; LAYERS as usize],
    /// What lies behind those, unless the last layer says.
    pub cover_behind: Option<TextureView>,
}

/// What is left for the host's pass.
pub struct HostedLayers {
    group: BindGroup,
    is_tinted: bool,
}

/// For Throng's own picture, of this format.
pub fn own_pipeline(in_compute: bool, format: TextureFormat) -> Key {
    let flags = Flags::COMPUTE.when(in_compute)
        | Flags::ENCODE_SRGB.when(needs_encoding(format))
        | Flags::WIDE_COLOUR.when(format == TextureFormat::Rgba32Float);
    let variant = Variant::new(Program::Layers, flags);
    match in_compute {
        true => variant.compute("blend"),
        false => variant
            .render(State { targets: vec![Some(format.into())], ..State::new("cover_screen", "blend") }),
    }
}

/// Those that draw one layer in the host's pass. `is_tinted` is whether some glass may colour what is behind it.
pub fn hosted_pipelines(output: &Output, is_tinted: bool) -> Vec<Key> {
    use BlendFactor::{One, OneMinusSrcAlpha, Src, SrcAlpha, Zero};
    let is_encoded =
        output.writes.iter().any(|write| write.is(Attachment::Colour) && needs_encoding(write.format()));
    let draws: &[_] = match (is_tinted, is_encoded) {
        (true, _) => &[("tint_behind", [Zero, Src], [Zero, Src]), ("add_light", [One, One], [One, One])],
        (false, true) => &[("lay_over", [SrcAlpha, OneMinusSrcAlpha], [One, OneMinusSrcAlpha])],
        (false, false) => &[("lay_over", [One, OneMinusSrcAlpha], [One, OneMinusSrcAlpha])],
    };
    let (output, flags) = (output.colour_alone(), Flags::SETS_DEPTH | Flags::ENCODE_SRGB.when(is_encoded));
    let pipeline = |&(entry, colour, alpha): &(&'static str, _, _)| {
        let [color, alpha] = [colour, alpha].map(|[src_factor, dst_factor]: [BlendFactor; 2]| {
            BlendComponent { src_factor, dst_factor, operation: wgpu::BlendOperation::Add }
        });
        let state = output.state("cover_screen", entry, false).blending(wgpu::BlendState { color, alpha });
        output.writing(Variant::new(Program::Layers, flags)).render(state)
    };
    draws.iter().map(pipeline).collect()
}

impl LayerSheets {
    fn bound(&self, binder: &Binder<'_>) -> Vec<Bound> {
        let sheets =
            self.layers.iter().chain([self.cover_behind.as_ref().unwrap_or(&binder.fixtures.floats)]);
        [Bound::window::<Frame>(&binder.data.uniforms)]
            .into_iter()
            .chain(sheets.map(Bound::texture))
            .collect()
    }

    /// Writes `picture` from what is `under` the layers. `depth` is that of solid things, unless they have hidden layers already.
    pub fn blend(
        &self,
        binder: &mut Binder<'_>,
        recorder: &mut Recorder<'_>,
        in_compute: bool,
        [under, picture]: [&TextureView; 2],
        depth: Option<&TextureView>,
    ) {
        let key = own_pipeline(in_compute, picture.texture().format());
        let own = [under, depth.unwrap_or(&binder.fixtures.floats)]
            .into_iter()
            .chain(in_compute.then_some(picture));
        let bound = [self.bound(binder), own.map(Bound::texture).collect()].concat();
        let group = binder.bind(Group::layers(key.variant().flags), bound);
        ScreenPass { name: "blend", in_compute, key, group, offset: 0, written: &[picture] }
            .record(binder, recorder);
    }

    pub fn for_host(&self, binder: &mut Binder<'_>, is_tinted: bool) -> HostedLayers {
        binder.calls.draws += if is_tinted { 2 * u64::from(LAYERS) } else { 1 };
        HostedLayers { group: binder.bind(Group::layers(Flags::HOSTED), self.bound(binder)), is_tinted }
    }
}

impl HostedLayers {
    pub fn pipelines(&self, output: &Output) -> Vec<Key> {
        hosted_pipelines(output, self.is_tinted)
    }

    pub fn draw(&self, pass: &mut RenderPass<'_>, output: &Output, pipelines: &Pipelines, tally: &mut Tally) {
        let keys = self.pipelines(output);
        let at_once = if self.is_tinted { 1 } else { LAYERS };
        for (first, key) in
            (0..LAYERS).step_by(at_once as usize).flat_map(|first| keys.iter().map(move |key| (first, key)))
        {
            if pipelines.set_render(pass, key.clone(), tally) {
                pass.set_bind_group(0, &self.group, &[0]);
                pass.draw(3 * first..3 * (first + at_once), 0..1);
            }
        }
    }
}
