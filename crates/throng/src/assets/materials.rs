//! A material as a draw needs it: flags, values and a bind group.

use glam::{Affine2, Vec4};
use throng_model::{Material, MipKind, Texture, Wrap};
use throng_scene::Shader;

use super::textures::Textures;
use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::memory::Refusal;
use crate::gpu::staging::Uniforms;
use crate::shading::flags::Flags;
use crate::shading::layouts::Group;
use crate::shading::uniforms::MaterialValues;

#[derive(Clone)]
pub struct Surface {
    pub flags: Flags,
    pub double_sided: bool,
    /// Where its values are in the frame's uniforms.
    pub values: u32,
    pub bind_group: wgpu::BindGroup,
}

/// What group 1 holds besides the material's own maps.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    pub user: &'a [Texture],
    pub motion: Option<&'a wgpu::TextureView>,
    pub atlas: Option<&'a wgpu::TextureView>,
}

impl Surface {
    pub fn new(
        context: &mut Context,
        textures: &mut Textures,
        uniforms: &mut Uniforms,
        material: &Material,
        extras: Extras<'_>,
    ) -> Result<Self, Refusal> {
        let mut values = MaterialValues {
            colour: material.colour.into(),
            emissive: material.emissive.into(),
            cutoff: material.cutoff.unwrap_or(0.5),
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            tint_low: material.tint[0].into(),
            specular: material.specular,
            tint_high: material.tint[1].into(),
            translucency: material.translucency,
            map_rows: std::array::from_fn(|row| [Vec4::X, Vec4::Y][row % 2]),
        };
        let colour_kind = material
            .cutoff
            .map_or(MipKind::Colour, |cutoff| MipKind::Cutout { cutoff: cutoff / material.colour[3] });
        let maps = [
            (&material.colour_map, colour_kind, Flags::COLOUR_MAP),
            (&material.metallic_roughness_map, MipKind::Data, Flags::METAL_MAP),
            (&material.normal_map, MipKind::Normal, Flags::NORMAL_MAP),
            (&material.occlusion_map, MipKind::Data, Flags::OCCLUSION_MAP),
            (&material.emissive_map, MipKind::Colour, Flags::EMISSIVE_MAP),
            (&material.lightmap, MipKind::Colour, Flags::LIGHTMAP),
        ];
        let mut flags = Flags::CUTOUT.when(material.cutoff.is_some()) | Flags::UNLIT.when(material.unlit);
        let (white, plain) =
            (Bound::texture(&textures.white), textures.sampler(context, [Wrap::Repeat; 2], false, false));
        let mut bound = Vec::with_capacity(19);
        for (index, (map, kind, flag)) in maps.into_iter().enumerate() {
            let Some(map) = map else {
                bound.extend([white.clone(), plain.clone()]);
                continue;
            };
            let second_set = map.uv_set == 1 || flag == Flags::LIGHTMAP;
            flags |=
                flag | Flags::UV | Flags::UV_TRANSFORM.when(second_set || map.transform != Affine2::IDENTITY);
            for row in 0..2 {
                let linear = map.transform.matrix2.row(row);
                values.map_rows[2 * index + row] =
                    Vec4::new(linear.x, linear.y, map.transform.translation[row], second_set.into());
            }
            // Cut-out mips keep their coverage under plain filtering.
            let sampler = textures.sampler(context, map.wrap, map.nearest, material.cutoff.is_none());
            bound.extend([textures.image(context, &map.texture, kind)?, sampler]);
        }
        for index in 0..Shader::MAX_TEXTURES {
            bound.push(
                extras
                    .user
                    .get(index)
                    .map_or(Ok(white.clone()), |image| textures.image(context, image, MipKind::Colour))?,
            );
        }
        bound.extend([
            plain,
            extras.motion.map_or(white, Bound::texture),
            Bound::texture(extras.atlas.unwrap_or(&textures.no_atlas)),
        ]);
        Ok(Self {
            flags,
            double_sided: material.double_sided,
            values: uniforms.push(&values),
            bind_group: context.bind(Group::Material, bound),
        })
    }
}
