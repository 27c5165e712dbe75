//! Where the compute rasteriser draws with 64-bit atomics: a buffer for each thing that it writes.

use wgpu::BufferUsages;

use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::scratch::Scratch;
use crate::layout::uniforms::Lists;
use crate::layout::work::{Handed, Triangle};
use crate::plan::Needs;
use crate::shader::flags::Flags;

/// Kept from frame to frame.
#[derive(Default)]
pub struct WideBuffers {
    shadows: Scratch,
    layers: Scratch,
    tiles: Scratch,
    handed: Scratch,
}

pub struct Wide {
    pub visibility: wgpu::Buffer,
    pub shadows: wgpu::Buffer,
    /// The nearest few transparent surfaces at each pixel, if there are any.
    pub layers: Option<wgpu::Buffer>,
    pub tiles: wgpu::Buffer,
    pub handed: wgpu::Buffer,
}

impl WideBuffers {
    /// Sizes and clears the buffers.
    pub fn begin(
        &mut self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        lists: &Lists,
        needs: Needs,
        visibility: &wgpu::Buffer,
    ) -> Wide {
        let (queued, storage) = (u64::from(lists.tile_capacity), BufferUsages::STORAGE);
        let shadows = self.shadows.fit(
            context,
            "throng shadows",
            needs.shadow_bytes(),
            storage | BufferUsages::COPY_SRC,
        );
        encoder.clear_buffer(visibility, 0, Some(needs.solid().row_bytes()));
        if needs.shadow_size > 0 {
            encoder.clear_buffer(&shadows, 0, Some(needs.shadow_bytes()));
        }
        let layers =
            needs.has_layers.then(|| self.layers.fit(context, "throng layers", needs.row_bytes(), storage));
        layers.iter().for_each(|layers| encoder.clear_buffer(layers, 0, Some(needs.row_bytes())));
        Wide {
            visibility: visibility.clone(),
            shadows,
            layers,
            tiles: self.tiles.fit(context, "throng tiles", queued * size_of::<Triangle>() as u64, storage),
            handed: self.handed.fit(
                context,
                "throng handed",
                queued / 2 * size_of::<Handed>() as u64,
                storage,
            ),
        }
    }

    pub fn rest(&mut self, context: &Context) {
        [&mut self.shadows, &mut self.layers, &mut self.tiles, &mut self.handed]
            .into_iter()
            .for_each(|scratch| scratch.rest(context));
    }
}

impl Wide {
    /// What the render pass binds, in a round with these flags. The compute pass binds the tiles too.
    pub fn bound(&self, counts: &wgpu::Buffer, pass: Flags) -> Vec<Bound> {
        let layers = self.layers.as_ref().filter(|_| pass.contains(Flags::LAYERED));
        let nearest = if pass.contains(Flags::CASTERS) { &self.shadows } else { &self.visibility };
        [counts].into_iter().chain(layers).chain([nearest, &self.handed]).map(Bound::all).collect()
    }
}
