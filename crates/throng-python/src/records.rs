//! The package's dataclasses, and the words that stand for Throng's choices.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use throng::glam::{DMat4, Mat4};
use throng::{
    Billboard, Blend, Cull, Environment, Fog, Key, Light, Lod, Map, Material, Mipmaps, Note, Pose, Raster,
    Rig, Scatter, Settings, Shader, Show, Sky, Socket, Sun, Texture, Tier, ToneMapping, Wind, Wrap,
};

use crate::cross::{Any, Cross, Fields, attribute, dataclass, entries, fields};
use crate::errors::invalid;
use crate::handles;

macro_rules! choices {
    ($($type:ident: $($word:literal => $variant:ident),+;)+) => {$(
        impl Cross for $type {
            fn take(value: &Any<'_>) -> PyResult<Self> {
                match value.extract::<String>()?.as_str() {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(invalid(format!("{value} is not one of {:?}", [$($word),+]))),
                }
            }

            fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
                let words = [$((Self::$variant, $word)),+];
                words.into_iter().find(|word| word.0 == *self).map(|word| word.1).into_bound_py_any(py)
            }
        }
    )+};
}

choices! {
    Blend: "opaque" => Opaque, "transparent" => Transparent, "additive" => Additive;
    Billboard: "facing" => Facing, "upright" => Upright;
    ToneMapping: "soft" => Soft, "none" => None;
    Wrap: "repeat" => Repeat, "clamp" => Clamp, "mirror" => Mirror;
    Mipmaps: "linear" => Linear, "nearest" => Nearest, "off" => Off;
    Cull: "auto" => Auto, "gpu" => Gpu, "cpu" => Cpu, "off" => Off;
    Raster: "auto" => Auto, "hardware" => Hardware, "compute" => Compute;
    Show: "color" => Colour, "levels" => Levels, "wireframe" => Wireframe, "mask" => Mask;
    Tier: "native" => Native, "portable" => Portable, "downlevel" => Downlevel;
}

impl Cross for Lod {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        match value.extract::<String>().as_deref() {
            Ok("auto") => Ok(Self::Auto),
            Ok("off") => Ok(Self::Off),
            _ => usize::take(value).map(Self::Level),
        }
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        match self {
            Self::Level(level) => level.give(py),
            Self::Off => "off".into_bound_py_any(py),
            _ => "auto".into_bound_py_any(py),
        }
    }
}

/// Those whose fields are the same on both sides. `$blank` is overwritten.
macro_rules! records {
    ($($type:ident = $blank:expr => $($field:ident),+;)+) => {$(
        fields!($type: $($field),+);

        impl Cross for $type {
            fn take(value: &Any<'_>) -> PyResult<Self> {
                let mut record = $blank;
                record.absorb(value.getattr("__dict__")?.cast()?)?;
                Ok(record)
            }

            fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
                dataclass(stringify!($type), self.entries(py)?)
            }
        }
    )+};
}

records! {
    Sun = Sun::default() => direction, colour, intensity, shadow_distance;
    Sky = Sky::default() => zenith, horizon, ground, light_above, light_below, occlusion, physical, haze;
    Fog = Fog::new(0.0) => distance, base, half_height;
    Wind = Wind::new([0.0; 3], 0.0) => direction, strength;
    Scatter = Scatter::on("") =>
        on, density, height, size_variation, turn_variation, slope, altitude, align, mask, seed, own_ids;
    Map = Map::from(Texture::from_fn(1, 1, |_, _| [0; 4])) =>
        texture, uv_set, transform, wrap, nearest, shrink_nearest, mipmaps, border;
    Material = Material::default() =>
        name, colour, metallic, roughness, emissive, colour_map, metallic_roughness_map, normal_map, normal_scale,
        occlusion_map, occlusion_strength, emissive_map, lightmap, cutoff, double_sided, keep_normals, vertex_colours,
        unlit, specular, translucency, tint, transparent, transmission, transmission_map, clearcoat,
        clearcoat_roughness, sheen, sheen_roughness;
    Settings = Settings::default() =>
        cull, occlusion, lod, raster, show, timing, memory_budget, shadow_size, temporal, impostor_budget,
        compress_textures;
}

impl Cross for Texture {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        Ok(value.getattr("_native")?.cast::<handles::Texture>()?.get().0.clone())
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        py.import("throng")?.call_method1("Texture", (handles::Texture(self.clone()),))
    }
}

impl Cross for Pose {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        Ok(value.cast::<handles::Pose>()?.get().0.clone())
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        handles::Pose(self.clone()).into_bound_py_any(py)
    }
}

impl Cross for Environment {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        let plain = value.getattr("panorama")?.cast::<handles::Panorama>()?.get().0.clone();
        Ok(plain.with_intensity(attribute(value, "intensity")?).with_rotation(attribute(value, "rotation")?))
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        let entries = entries!(py; "intensity" => self.intensity, "rotation" => self.rotation);
        entries
            .set_item("panorama", handles::Panorama(self.clone().with_intensity(1.0).with_rotation(0.0)))?;
        dataclass("Environment", entries)
    }
}

impl Cross for Light {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        let (position, direction): (Option<[f64; 3]>, Option<[f32; 3]>) =
            (attribute(value, "position")?, attribute(value, "direction")?);
        let mut light = match (position, direction) {
            (Some(position), Some(direction)) => Self::spot(position, direction, attribute(value, "angle")?),
            (Some(position), None) => Self::point(position),
            (None, direction) => Self::directional(direction.unwrap_or_default()),
        };
        light.inner_angle = attribute(value, "inner_angle")?;
        let light = light.colour(attribute(value, "color")?).range(attribute(value, "range")?);
        Ok(light.intensity(attribute(value, "intensity")?))
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        let entries = entries!(py;
            "position" => (!self.is_directional()).then_some(self.position),
            "direction" => (self.is_directional() || self.is_spot()).then_some(self.direction),
            "angle" => self.is_spot().then_some(self.angle),
            "inner_angle" => self.inner_angle,
            "color" => self.colour,
            "intensity" => self.intensity,
            "range" => self.range,
        );
        dataclass("Light", entries)
    }
}

impl Cross for Rig {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        let rig: Self = attribute::<Vec<Light>>(value, "lights")?.into_iter().collect();
        let rig = attribute::<Option<Sun>>(value, "sun")?.into_iter().fold(rig, Self::with_sun);
        Ok(rig.with_shadows(attribute(value, "shadows")?))
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        dataclass(
            "Rig",
            entries!(py; "lights" => self.lights().to_vec(), "sun" => self.sun(), "shadows" => self.shadows()),
        )
    }
}

impl Cross for Socket {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        let offset = DMat4::from_cols_array_2d(&attribute(value, "offset")?).transpose();
        let socket = Self::on(attribute::<Key>(value, "on")?, &attribute::<String>(value, "joint")?);
        Ok(socket.offset(offset).hidden_with(attribute(value, "hidden_with")?))
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        let entries = entries!(py;
            "on" => self.holder().clone(),
            "joint" => self.joint().to_owned(),
            "offset" => Mat4::from(self.transform()).transpose().to_cols_array_2d(),
            "hidden_with" => self.mask(),
        );
        dataclass("Socket", entries)
    }
}

impl Cross for Shader {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        let mut shader = Self::new(attribute::<String>(value, "source")?)
            .with_padding(attribute(value, "padding")?)
            .with_world_padding(attribute(value, "world_padding")?);
        shader = attribute::<Option<String>>(value, "name")?.into_iter().fold(shader, Self::with_name);
        shader = attribute::<Option<f32>>(value, "detail")?.into_iter().fold(shader, Self::with_detail);
        if let Some(bytes) = value.getattr("uniforms")?.extract::<Option<Vec<u8>>>()? {
            let padded: [u8; Self::MAX_UNIFORM_BYTES] =
                std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
            shader = shader.with_uniforms(&padded);
        }
        let linear: Vec<usize> = attribute(value, "linear")?;
        let add = |shader: Self, (index, texture)| match linear.contains(&index) {
            true => shader.with_linear_texture(texture),
            false => shader.with_texture(texture),
        };
        Ok(attribute::<Vec<Texture>>(value, "textures")?.into_iter().enumerate().fold(shader, add))
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        let entries = entries!(py;
            "source" => self.source().to_string(),
            "name" => self.name().map(str::to_owned),
            "padding" => self.padding(),
            "world_padding" => self.world_padding(),
            "detail" => self.detail(),
            "textures" => self.textures().to_vec(),
            "linear" => (0..self.textures().len()).filter(|&index| self.is_linear(index)).collect::<Vec<_>>(),
        );
        entries
            .set_item("uniforms", (!self.uniforms().is_empty()).then(|| PyBytes::new(py, self.uniforms())))?;
        dataclass("Shader", entries)
    }
}

/// Each note's subject, kind, severity and message.
pub fn notes<'a>(notes: impl Iterator<Item = &'a Note>) -> Vec<[String; 4]> {
    notes
        .map(|it| [it.subject.clone(), it.kind.as_str().into(), it.severity.to_string(), it.message.clone()])
        .collect()
}
