//! A `StandardMaterial` as Throng's.

use bevy::image::{ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor};
use bevy::mesh::UvChannel;
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use throng::{Map, Material, Texture, Wrap, glam};

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Colour,
    Data,
    Normals { is_flipped: bool },
}

/// A material with copies of its images, for another thread.
pub struct Source {
    pub material: StandardMaterial,
    /// In the order of `slots`.
    pub images: [Option<Image>; 5],
    pub default_sampler: ImageSamplerDescriptor,
}

/// The images that Throng reads.
pub fn slots(material: &StandardMaterial) -> [Option<&Handle<Image>>; 5] {
    [
        &material.base_color_texture,
        &material.emissive_texture,
        &material.metallic_roughness_texture,
        &material.occlusion_texture,
        &material.normal_map_texture,
    ]
    .map(Option::as_ref)
}

fn texture_of(image: &Image, content: Content) -> Result<Texture, String> {
    let (format, [width, height]) = (image.texture_descriptor.format, image.size().to_array());
    let data = image.data.as_ref().ok_or("its texels are not in the main world")?;
    let count = 4 * width as usize * height as usize;
    let as_stored =
        if content == Content::Colour { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let mut bytes = match data.get(..count).filter(|_| format == as_stored) {
        Some(bytes) => bytes.to_vec(),
        None => {
            let texel = |(x, y)| match image.get_color_at(x, y) {
                Ok(colour) if content == Content::Colour => Ok(colour.to_srgba().to_u8_array()),
                Ok(colour) => Ok(colour.to_linear().to_u8_array()),
                Err(_) => Err(format!("its format, {format:?}, cannot be read on the CPU")),
            };
            let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
            places.map(texel).collect::<Result<Vec<_>, _>>()?.into_flattened()
        }
    };
    if let Content::Normals { is_flipped } = content {
        for texel in bytes.chunks_exact_mut(4) {
            if format.components() == 2 {
                let across = Vec2::new(texel[0].into(), texel[1].into()) / 127.5 - 1.0;
                texel[2] = (128.0 + 127.0 * (1.0 - across.length_squared()).max(0.0).sqrt()) as u8;
            }
            texel[1] = if is_flipped { !texel[1] } else { texel[1] };
        }
    }
    Texture::new(width, height, bytes).map_err(|error| error.to_string())
}

/// What Bevy would draw and Throng does not.
fn left_out(material: &StandardMaterial) -> impl Iterator<Item = &'static str> {
    let blends =
        matches!(material.alpha_mode, AlphaMode::Blend | AlphaMode::Premultiplied | AlphaMode::Multiply);
    let has_finish =
        material.clearcoat > 0.0 || material.diffuse_transmission > 0.0 || material.reflectance != 0.5;
    [
        (
            (blends || material.specular_transmission > 0.0) && has_finish,
            "where it is transparent, its clearcoat, reflectance or diffuse transmission",
        ),
        (material.alpha_mode == AlphaMode::Premultiplied, "that its alpha is premultiplied"),
        (material.depth_bias != 0.0, "its depth bias"),
        (material.depth_map.is_some(), "its depth map"),
        (material.anisotropy_strength != 0.0, "its anisotropy"),
        (material.specular_tint.to_linear() != LinearRgba::WHITE, "its specular tint"),
        (material.specular_transmission > 0.0 && material.thickness > 0.0, "its thickness"),
        (material.diffuse_transmission > 0.5, "its diffuse transmission past 0.5"),
        (material.emissive_exposure_weight != 0.0, "its emissive exposure weight"),
        (material.alpha_mode == AlphaMode::Multiply, "its multiplying"),
        (!material.fog_enabled, "its freedom from fog"),
    ]
    .into_iter()
    .filter_map(|(is_used, what)| is_used.then_some(what))
}

impl Source {
    fn map(
        &self,
        slot: usize,
        channel: &UvChannel,
        content: Content,
        losses: &mut Vec<String>,
    ) -> Option<Map> {
        let image = self.images[slot].as_ref()?;
        let texture =
            texture_of(image, content).map_err(|cause| losses.push(format!("an image is left out: {cause}")));
        let sampler = match &image.sampler {
            ImageSampler::Descriptor(sampler) => sampler,
            ImageSampler::Default => &self.default_sampler,
        };
        let mut map = Map::from(texture.ok()?);
        map.uv_set = (*channel == UvChannel::Uv1).into();
        map.transform = glam::Affine2::from_cols_array(&self.material.uv_transform.to_cols_array());
        map.wrap = [sampler.address_mode_u, sampler.address_mode_v].map(|mode| match mode {
            ImageAddressMode::Repeat => Wrap::Repeat,
            ImageAddressMode::MirrorRepeat => Wrap::Mirror,
            ImageAddressMode::ClampToEdge | ImageAddressMode::ClampToBorder => Wrap::Clamp,
        });
        [map.nearest, map.shrink_nearest] =
            [sampler.mag_filter, sampler.min_filter].map(|it| it == ImageFilterMode::Nearest);
        Some(map)
    }

    /// The material, and a sentence for each thing that is lost.
    pub fn convert(&self) -> (Material, Vec<String>) {
        let from = &self.material;
        let mut losses: Vec<_> = left_out(from).map(|what| format!("{what} is left out")).collect();
        let mut to = Material::default();
        // Bevy takes the light that passes through from what is reflected, and Throng adds it.
        let through = from.diffuse_transmission.clamp(0.0, 0.5);
        let colour = from.base_color.to_linear();
        to.colour = (colour * (1.0 - through)).with_alpha(colour.alpha).to_f32_array();
        to.translucency = through / (1.0 - through);
        to.emissive = if from.unlit { [0.0; 3] } else { from.emissive.to_f32_array_no_alpha() };
        (to.metallic, to.roughness, to.specular) =
            (from.metallic, from.perceptual_roughness, (2.0 * from.reflectance).powi(2));
        (to.clearcoat, to.clearcoat_roughness) = (from.clearcoat, from.clearcoat_perceptual_roughness);
        (to.transmission, to.unlit) = (from.specular_transmission, from.unlit);
        (to.double_sided, to.keep_normals) =
            (from.cull_mode.is_none(), from.cull_mode.is_none() && !from.double_sided);
        match from.alpha_mode {
            AlphaMode::Mask(cutoff) => to.cutoff = Some(cutoff),
            AlphaMode::AlphaToCoverage => to.cutoff = Some(0.5),
            AlphaMode::Blend | AlphaMode::Premultiplied | AlphaMode::Multiply => to.transparent = true,
            AlphaMode::Opaque | AlphaMode::Add => {}
        }
        let normals = Content::Normals { is_flipped: from.flip_normal_map_y };
        to.colour_map = self.map(0, &from.base_color_channel, Content::Colour, &mut losses);
        to.emissive_map = self.map(1, &from.emissive_channel, Content::Colour, &mut losses);
        to.metallic_roughness_map = self.map(2, &from.metallic_roughness_channel, Content::Data, &mut losses);
        to.occlusion_map = self.map(3, &from.occlusion_channel, Content::Data, &mut losses);
        to.normal_map = self.map(4, &from.normal_map_channel, normals, &mut losses);
        (to, losses)
    }
}
