//! Hands a shaded view to a pass, the host's or Throng's own, as one triangle. See `composite.wgsl`.

use wgpu::{BindGroup, RenderPass, TextureView};

use crate::gpu::binding::Bound;
use crate::layout::uniforms::{COVER_STRIPS, Frame};
use crate::plan::{Lens, Plan, Route};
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
    cover: Cover,
    is_empty: bool,
}

/// What is drawn to reach the pixels. Much of a shadow map is empty, or never read, and each fragment costs the same.
#[derive(Clone, Copy)]
pub enum Cover {
    Screen,
    Strips,
}

impl Cover {
    pub fn of(lens: &Lens) -> Self {
        if lens.casters_only { Self::Strips } else { Self::Screen }
    }

    /// Its vertex shader, and how many vertices that takes.
    fn shape(self) -> (&'static str, u32) {
        match self {
            Self::Screen => ("cover_screen", 3),
            Self::Strips => ("cover_strips", 6 * COVER_STRIPS),
        }
    }
}

pub fn pipeline(output: &Output, route: Route, cover: Cover, with_sky: bool) -> Key {
    let flags = route.flags() | Flags::SETS_DEPTH.when(output.depth.is_some());
    // Each pixel is drawn once, so a tie can only be with a prepass.
    let state = Output { accepts_ties: true, ..output.clone() }.state(
        cover.shape().0,
        if with_sky { "things_and_sky" } else { "things" },
        true,
    );
    output.writing(Variant::new(Program::Composite, flags)).render(state)
}

impl Composite {
    /// `depths` is the compute rasteriser's pixels, or a depth texture. `sheets` are in the order of `Flags::SHEETS`.
    pub fn new(
        binder: &mut Binder<'_>,
        &Plan { route, ref lens, is_empty, .. }: &Plan,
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
        Self {
            group: binder.bind(Group::Composite(route.flags()), first.into_iter().chain(rest)),
            route,
            cover: Cover::of(lens),
            is_empty,
        }
    }

    pub fn pipeline(&self, output: &Output, with_sky: bool) -> Key {
        pipeline(output, self.route, self.cover, with_sky)
    }

    pub fn draw(
        &self,
        pass: &mut RenderPass<'_>,
        output: &Output,
        with_sky: bool,
        pipelines: &Pipelines,
        tally: &mut Tally,
    ) {
        if (with_sky || !self.is_empty) && pipelines.set_render(pass, self.pipeline(output, with_sky), tally)
        {
            pass.set_bind_group(0, &self.group, &[0]);
            pass.draw(0..self.cover.shape().1, 0..1);
        }
    }
}
