//! Small glTF files for tests.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytemuck::Pod;
use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};
use throng_io::{Error, Loaded};
use throng_model::Model;

use crate::common::loader;

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const U32: u32 = 5125;
pub const F32: u32 = 5126;

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub data: Vec<u8>,
}

impl Gltf {
    /// Node 0 is in the scene, with mesh 0, whose positions are accessor 0 in view 0.
    pub fn of(positions: &[[f32; 3]]) -> Self {
        let json =
            json!({ "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }] });
        let mut gltf = Self { json, data: Vec::new() };
        gltf.add_mesh(positions);
        gltf
    }

    pub fn triangle() -> Self {
        Self::of(&TRIANGLE)
    }

    /// An indexed hill of 882 triangles, enough to be given levels.
    pub fn hill() -> Self {
        let height = |x: f32, z: f32| (x * 2.0).sin() * (z * 3.0).cos() * 0.2;
        let model = Model::height_field(21, 21, [2.0, 2.0], height, Default::default()).unwrap();
        let mesh = &model.parts()[0].mesh;
        let mut gltf = Self::of(&mesh.vertices().positions);
        gltf.set_attribute("NORMAL", &mesh.vertices().normals, F32);
        gltf.set_attribute("TEXCOORD_0", &mesh.vertices().uv0, F32);
        gltf.primitive()["indices"] = gltf.add_accessor(mesh.indices(), U32).into();
        gltf
    }

    pub fn push(&mut self, key: &str, item: Value) -> usize {
        if self.json[key].is_null() {
            self.json[key] = json!([]);
        }
        let list = self.json[key].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn add_view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.data.len(), "byteLength": bytes.len() });
        self.data.extend(bytes);
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn add_accessor<T: Pod>(&mut self, items: &[T], component: u32) -> usize {
        let size = match component {
            I8 | U8 => 1,
            I16 | U16 => 2,
            _ => 4,
        };
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"].get(size_of::<T>() / size - 1).unwrap_or(&"MAT4");
        let view = self.add_view(bytemuck::cast_slice(items));
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": component, "count": items.len(), "type": shape }),
        )
    }

    pub fn add_normalised<T: Pod>(&mut self, items: &[T], component: u32) -> usize {
        let accessor = self.add_accessor(items, component);
        self.json["accessors"][accessor]["normalized"] = true.into();
        accessor
    }

    pub fn set_attribute<T: Pod>(&mut self, name: &str, items: &[T], component: u32) {
        self.primitive()["attributes"][name] = self.add_accessor(items, component).into();
    }

    pub fn add_mesh(&mut self, positions: &[[f32; 3]]) -> usize {
        let positions = self.add_accessor(positions, F32);
        self.push("meshes", json!({ "primitives": [{ "attributes": { "POSITION": positions } }] }))
    }

    /// Gives mesh 0 a material whose colour map is `image`.
    pub fn set_texture(&mut self, image: Value) {
        let image = self.push("images", image);
        let texture = self.push("textures", json!({ "source": image }));
        let material = json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": texture } } });
        self.primitive()["material"] = self.push("materials", material).into();
    }

    /// A `.gltf` file whose buffer is at `uri`.
    pub fn text(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.data.len(), "uri": uri }]);
        json.to_string()
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        if json["buffers"].is_null() {
            json["buffers"] = json!([{ "byteLength": self.data.len() }]);
        }
        let mut text = json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + text.len() + self.data.len()), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.data.len()), b"BIN\0", &self.data].concat()
    }

    pub fn read(&self) -> Result<Loaded, Error> {
        loader().read(&self.glb())
    }

    #[track_caller]
    pub fn model(&self) -> Model {
        self.read().unwrap().model
    }
}

pub fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
}

/// An image file of one row.
pub fn image_file(texels: &[[u8; 4]], format: ImageFormat) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    let image = RgbaImage::from_raw(texels.len() as u32, 1, texels.concat()).unwrap();
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}

pub fn png(texels: &[[u8; 4]]) -> Vec<u8> {
    image_file(texels, ImageFormat::Png)
}

#[track_caller]
pub fn assert_warns(model: &Model, words: &str) {
    assert!(
        model.warnings().iter().any(|warning| warning.contains(words)),
        "no `{words}` in {:?}",
        model.warnings()
    );
}

pub fn triangles_of(model: &Model) -> Vec<[[f32; 3]; 3]> {
    model.rest_triangles().map(|triangle| triangle.map(Into::into)).collect()
}
