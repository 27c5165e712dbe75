//! Hands a shaded view to a pass, the host's or Throng's own, as one triangle. See `composite.wgsl`.

use wgpu::{BindGroup, RenderPass, TextureView};

use crate::gpu::binding::Bound;
use crate::layout::uniforms::Frame;
use crate::plan::Route;
use crate::raster::Output;
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::pipelines::{Pipelines, Tally};
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Variant};
use crate::stage::Binder;

pub struct Composite {
    group: BindGroup,
    route: Route,
}

pub fn pipeline(output: &Output, route: Route, with_sky: bool) -> Key {
    let flags = route.flags() | Flags::SETS_DEPTH.when(output.depth.is_some());
    // Each pixel is drawn once, so a tie can only be with a prepass.
    let state = Output { accepts_ties: true, ..output.clone() }.state(
        "cover_screen",
        if with_sky { "things_and_sky" } else { "things" },
        true,
    );
    output.writing(Variant::new(Program::Composite, flags)).render(state)
}

impl Composite {
    /// `depths` is the compute rasteriser's pixels, or a depth texture. `sheets` are in the order of `Flags::SHEETS`.
    pub fn new(
        binder: &mut Binder<'_>,
        route: Route,
        depths: Bound,
        [picture, rest @ ..]: [Option<&TextureView>; 4],
    ) -> Self {
        let fixtures = &binder.fixtures;
        let first = [
            Bound::window::<Frame>(&binder.data.uniforms),
            depths,
            Bound::texture(picture.unwrap_or(&fixtures.floats)),
        ];
        let rest = rest.map(|sheet| Bound::texture(sheet.unwrap_or(&fixtures.integers)));
        Self { group: binder.bind(Group::Composite(route.flags()), first.into_iter().chain(rest)), route }
    }

    pub fn pipeline(&self, output: &Output, with_sky: bool) -> Key {
        pipeline(output, self.route, with_sky)
    }

    pub fn draw(
        &self,
        pass: &mut RenderPass<'_>,
        output: &Output,
        with_sky: bool,
        pipelines: &Pipelines,
        tally: &mut Tally,
    ) {
        if pipelines.set_render(pass, self.pipeline(output, with_sky), tally) {
            pass.set_bind_group(0, &self.group, &[0]);
            pass.draw(0..3, 0..1);
        }
    }
}
