use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Map, Vertices};

/// How a surface looks: glTF's metallic-roughness model, with additions for plants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Material {
    /// A name, for people.
    pub name: String,
    /// Base colour: linear RGBA.
    pub colour: [f32; 4],
    /// 0 (the default) to 1.
    pub metallic: f32,
    /// 0 to 1; 0.8 by default.
    pub roughness: f32,
    /// Light given off: linear RGB.
    pub emissive: [f32; 3],
    /// Multiplies the base colour; sRGB.
    pub colour_map: Option<Map>,
    /// Roughness in green, metallic in blue.
    pub metallic_roughness_map: Option<Map>,
    /// Tangent-space normals.
    pub normal_map: Option<Map>,
    /// The strength of the normal map.
    pub normal_scale: f32,
    /// Ambient occlusion in red.
    pub occlusion_map: Option<Map>,
    /// The strength of the occlusion map, 0 to 1.
    pub occlusion_strength: f32,
    /// Multiplies the emissive colour; sRGB.
    pub emissive_map: Option<Map>,
    /// Replaces ambient light; read with the second UV set.
    pub lightmap: Option<Map>,
    /// Makes it a cut-out: pixels with less alpha than this are holes.
    pub cutoff: Option<f32>,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether back faces keep their normals, and do not turn them over: for leaves whose normals are those of the crown.
    pub keep_normals: bool,
    /// Whether vertex colours multiply the base colour and alpha. Turn it off where they hold something else, such as
    /// weights for wind; a `vertex` hook still gets them.
    pub vertex_colours: bool,
    /// Whether it shows its base colour whatever the light.
    pub unlit: bool,
    /// The strength of non-metallic reflection, 0 to 1.
    pub specular: f32,
    /// The share of light that passes through, as through leaves: 0 to 1.
    pub translucency: f32,
    /// The base colour is multiplied by a mix of these two, chosen by each instance's tint.
    pub tint: [[f32; 3]; 2],
    /// Whether alpha blends it with what is behind it, as glTF's `BLEND` does.
    pub transparent: bool,
    /// The share of its diffuse colour that is instead what lies behind it, tinted: 1 for glass, 0 by default.
    pub transmission: f32,
    /// Multiplies the transmission by its red. It is not read if there is a lightmap.
    pub transmission_map: Option<Map>,
    /// The strength of a layer of varnish, 0 (the default) to 1.
    pub clearcoat: f32,
    /// The varnish's roughness, 0 (the default) to 1.
    pub clearcoat_roughness: f32,
    /// The colour of a cloth's sheen, in linear RGB. Black, the default, is none.
    pub sheen: [f32; 3],
    /// The sheen's roughness, 0 to 1; 0.5 by default.
    pub sheen_roughness: f32,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            colour: [1.0; 4],
            metallic: 0.0,
            roughness: 0.8,
            emissive: [0.0; 3],
            colour_map: None,
            metallic_roughness_map: None,
            normal_map: None,
            normal_scale: 1.0,
            occlusion_map: None,
            occlusion_strength: 1.0,
            emissive_map: None,
            lightmap: None,
            cutoff: None,
            double_sided: false,
            keep_normals: false,
            vertex_colours: true,
            unlit: false,
            specular: 1.0,
            translucency: 0.0,
            tint: [[1.0; 3], [1.15, 1.0, 0.6]],
            transparent: false,
            transmission: 0.0,
            transmission_map: None,
            clearcoat: 0.0,
            clearcoat_roughness: 0.0,
            sheen: [0.0; 3],
            sheen_roughness: 0.5,
        }
    }
}

impl Material {
    /// A matt material of one linear RGB colour.
    pub fn new([r, g, b]: [f32; 3]) -> Self {
        Self { colour: [r, g, b, 1.0], ..Self::default() }
    }

    /// Sets [`Self::name`].
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets [`Self::colour`].
    pub fn with_colour(self, colour: [f32; 4]) -> Self {
        Self { colour, ..self }
    }

    /// Sets [`Self::metallic`].
    pub fn with_metallic(self, metallic: f32) -> Self {
        Self { metallic, ..self }
    }

    /// Sets [`Self::roughness`].
    pub fn with_roughness(self, roughness: f32) -> Self {
        Self { roughness, ..self }
    }

    /// Sets [`Self::emissive`].
    pub fn with_emissive(self, emissive: [f32; 3]) -> Self {
        Self { emissive, ..self }
    }

    /// Sets [`Self::colour_map`].
    pub fn with_colour_map(self, colour_map: impl Into<Map>) -> Self {
        Self { colour_map: Some(colour_map.into()), ..self }
    }

    /// Sets [`Self::metallic_roughness_map`].
    pub fn with_metallic_roughness_map(self, metallic_roughness_map: impl Into<Map>) -> Self {
        Self { metallic_roughness_map: Some(metallic_roughness_map.into()), ..self }
    }

    /// Sets [`Self::normal_map`].
    pub fn with_normal_map(self, normal_map: impl Into<Map>) -> Self {
        Self { normal_map: Some(normal_map.into()), ..self }
    }

    /// Sets [`Self::normal_scale`].
    pub fn with_normal_scale(self, normal_scale: f32) -> Self {
        Self { normal_scale, ..self }
    }

    /// Sets [`Self::occlusion_map`].
    pub fn with_occlusion_map(self, occlusion_map: impl Into<Map>) -> Self {
        Self { occlusion_map: Some(occlusion_map.into()), ..self }
    }

    /// Sets [`Self::occlusion_strength`].
    pub fn with_occlusion_strength(self, occlusion_strength: f32) -> Self {
        Self { occlusion_strength, ..self }
    }

    /// Sets [`Self::emissive_map`].
    pub fn with_emissive_map(self, emissive_map: impl Into<Map>) -> Self {
        Self { emissive_map: Some(emissive_map.into()), ..self }
    }

    /// Sets [`Self::lightmap`].
    pub fn with_lightmap(self, lightmap: impl Into<Map>) -> Self {
        Self { lightmap: Some(lightmap.into()), ..self }
    }

    /// Sets [`Self::cutoff`].
    pub fn with_cutoff(self, cutoff: f32) -> Self {
        Self { cutoff: Some(cutoff), ..self }
    }

    /// Sets [`Self::double_sided`].
    pub fn with_double_sided(self, double_sided: bool) -> Self {
        Self { double_sided, ..self }
    }

    /// Sets [`Self::keep_normals`].
    pub fn with_keep_normals(self, keep_normals: bool) -> Self {
        Self { keep_normals, ..self }
    }

    /// Sets [`Self::vertex_colours`].
    pub fn with_vertex_colours(self, vertex_colours: bool) -> Self {
        Self { vertex_colours, ..self }
    }

    /// Sets [`Self::unlit`].
    pub fn with_unlit(self, unlit: bool) -> Self {
        Self { unlit, ..self }
    }

    /// Sets [`Self::specular`].
    pub fn with_specular(self, specular: f32) -> Self {
        Self { specular, ..self }
    }

    /// Sets [`Self::translucency`].
    pub fn with_translucency(self, translucency: f32) -> Self {
        Self { translucency, ..self }
    }

    /// Sets [`Self::tint`].
    pub fn with_tint(self, tint: [[f32; 3]; 2]) -> Self {
        Self { tint, ..self }
    }

    /// Sets [`Self::transparent`].
    pub fn with_transparent(self, transparent: bool) -> Self {
        Self { transparent, ..self }
    }

    /// Sets [`Self::transmission`].
    pub fn with_transmission(self, transmission: f32) -> Self {
        Self { transmission, ..self }
    }

    /// Sets [`Self::transmission_map`].
    pub fn with_transmission_map(self, transmission_map: impl Into<Map>) -> Self {
        Self { transmission_map: Some(transmission_map.into()), ..self }
    }

    /// Sets [`Self::clearcoat`] and [`Self::clearcoat_roughness`].
    pub fn with_clearcoat(self, clearcoat: f32, roughness: f32) -> Self {
        Self { clearcoat, clearcoat_roughness: roughness, ..self }
    }

    /// Sets [`Self::sheen`] and [`Self::sheen_roughness`].
    pub fn with_sheen(self, sheen: [f32; 3], roughness: f32) -> Self {
        Self { sheen, sheen_roughness: roughness, ..self }
    }

    /// Whether the point of a triangle with these barycentric weights is cut out.
    pub(crate) fn is_hole(&self, vertices: &Vertices, face: [u32; 3], weights: Vec3) -> bool {
        let Some(cutoff) = self.cutoff else { return false };
        let mut alpha = self.colour[3];
        if self.vertex_colours && !vertices.colours.is_empty() {
            alpha *= weights.dot(Vec3::from(face.map(|i| vertices.colours[i as usize][3])));
        }
        if let Some(map) = &self.colour_map {
            let [a, b, c]: [Vec2; 3] = face.map(|i| map.uv(vertices, i));
            alpha *= map.alpha(a * weights.x + b * weights.y + c * weights.z);
        }
        alpha < cutoff
    }
}
