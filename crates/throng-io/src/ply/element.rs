//! The properties of a PLY element that mean something here.

use ply_rs_bw::ply::{Property, PropertyAccess, PropertyAccessResult};

use crate::faces::finite;

/// A vertex or a face.
#[derive(Default)]
pub(super) struct Element {
    pub position: [f64; 3],
    pub normal: [f32; 3],
    /// sRGB, 0 to 1.
    pub colour: Option<[f32; 3]>,
    pub uv: Option<[f32; 2]>,
    pub corners: Vec<f64>,
    /// Two for each corner.
    pub uvs: Vec<f64>,
    pub texture: usize,
}

impl PropertyAccess for Element {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        fn list<T: Into<f64>>(items: Vec<T>) -> Vec<f64> {
            items.into_iter().map(Into::into).collect()
        }
        // With the value that stands for a whole channel of colour.
        let (number, full, numbers) = match property {
            Property::Char(it) => (it.into(), 127.0, Vec::new()),
            Property::UChar(it) => (it.into(), 255.0, Vec::new()),
            Property::Short(it) => (it.into(), 255.0, Vec::new()),
            Property::UShort(it) => (it.into(), 65_535.0, Vec::new()),
            Property::Int(it) => (it.into(), 255.0, Vec::new()),
            Property::UInt(it) => (it.into(), 255.0, Vec::new()),
            Property::Float(it) => (it.into(), 1.0, Vec::new()),
            Property::Double(it) => (it, 1.0, Vec::new()),
            Property::ListChar(it) => (0.0, 1.0, list(it)),
            Property::ListUChar(it) => (0.0, 1.0, list(it)),
            Property::ListShort(it) => (0.0, 1.0, list(it)),
            Property::ListUShort(it) => (0.0, 1.0, list(it)),
            Property::ListInt(it) => (0.0, 1.0, list(it)),
            Property::ListUInt(it) => (0.0, 1.0, list(it)),
            Property::ListFloat(it) => (0.0, 1.0, list(it)),
            Property::ListDouble(it) => (0.0, 1.0, it),
        };
        let among = |names: [&str; 3]| names.iter().position(|own| *own == name).unwrap_or(0);
        match name {
            "x" | "y" | "z" => self.position[among(["x", "y", "z"])] = number,
            "nx" | "ny" | "nz" => self.normal[among(["nx", "ny", "nz"])] = finite(number as f32),
            "red" | "r" | "diffuse_red" => self.colour.get_or_insert_default()[0] = (number / full) as f32,
            "green" | "g" | "diffuse_green" => {
                self.colour.get_or_insert_default()[1] = (number / full) as f32
            }
            "blue" | "b" | "diffuse_blue" => self.colour.get_or_insert_default()[2] = (number / full) as f32,
            "s" | "u" | "texture_u" | "texture_s" => {
                self.uv.get_or_insert_default()[0] = finite(number as f32)
            }
            "t" | "v" | "texture_v" | "texture_t" => {
                self.uv.get_or_insert_default()[1] = finite(number as f32)
            }
            "vertex_indices" | "vertex_index" => self.corners = numbers,
            "texcoord" => self.uvs = numbers,
            "texnumber" => self.texture = number as usize,
            _ => return PropertyAccessResult::Ignored,
        }
        PropertyAccessResult::Set
    }
}
