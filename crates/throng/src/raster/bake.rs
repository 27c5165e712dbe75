//! Bakes strips of impostors in a texture of their own, and copies them into the atlas.

use wgpu::{TextureFormat, TextureUsages};

use super::forward::mesh::Mesh;
use super::output::Output;
use crate::gpu::memory::Shape;
use crate::gpu::scratch::ScratchTexture;
use crate::gpu::timer::{Recorder, Start};
use crate::layout::tables::ROW_TEXELS;
use crate::plan::Bake;
use crate::resident::impostors::FORMAT;
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Kind, State, Variant};
use crate::stage::{Binder, set_groups};

/// Its texels and its depth.
pub type Oven = [ScratchTexture; 2];

pub fn pipeline(kind: &Kind) -> Key {
    let state = Output::own([]).state("place_in_view", "bake_texel", true).culling_backs(!kind.double_sided);
    let state =
        State { buffers: Mesh::layouts(kind.flags).collect(), targets: vec![Some(FORMAT.into())], ..state };
    Variant::new(Program::Bake, kind.flags).render(state)
}

pub fn bake(binder: &mut Binder<'_>, recorder: &mut Recorder<'_>, oven: &mut Oven, bakes: &[Bake]) {
    for together in bakes.chunk_by(|last, next| next.row >= last.row + last.strip.size.view_size) {
        let shape =
            |format, usage| Shape::new([ROW_TEXELS; 2], format, TextureUsages::RENDER_ATTACHMENT | usage);
        let texels = oven[0].fit(binder.context, "throng baking", shape(FORMAT, TextureUsages::COPY_SRC));
        let depth = oven[1].fit(
            binder.context,
            "throng baking depth",
            shape(TextureFormat::Depth32Float, TextureUsages::empty()),
        );
        let mut pass = recorder.render("bake impostors", &[&texels], Some(&depth), Start::Cleared);
        together.iter().for_each(|bake| draw(binder, &mut pass, bake));
        drop(pass);
        for Bake { strip, row, .. } in together {
            let (mut from, mut to) = (
                texels.texture().as_image_copy(),
                binder.resident.stores.impostors.atlas.texels(&strip.rows),
            );
            from.origin.y = *row;
            to.origin.y += strip.number * strip.size.view_size;
            let size =
                wgpu::Extent3d { width: ROW_TEXELS, height: strip.size.view_size, depth_or_array_layers: 1 };
            recorder.encoder().copy_texture_to_texture(from, to, size);
        }
    }
}

fn draw(binder: &mut Binder<'_>, pass: &mut wgpu::RenderPass<'_>, bake: &Bake) {
    let resident = binder.resident;
    let Some(thing) = &resident.things[bake.strip.thing] else { return };
    let geometry = &thing.look.geometry;
    for (piece, setup) in geometry.levels[thing.baked_level()].iter().zip(&bake.pieces) {
        if !binder.begin_draw(pass, pipeline(&binder.kind(setup))) {
            continue;
        }

        set_groups!(pass, binder.groups(setup, None), setup.offsets);
        Mesh::new(&resident.stores.geometries, geometry, piece).draw(pass, 0, setup.flags, bake.views);
    }
}
