//! MTL material libraries, as glTF materials.

use std::collections::{HashMap, HashSet};

use bytes::Bytes;
use serde_json::{Value, json};
use throng_model::Texture;

use super::text::{self, Statement};
use crate::gltf::Document;
use crate::gltf::extensions::{SPECULAR, TEXTURE_TRANSFORM};
use crate::gltf::json::push;
use crate::limits::Budget;
use crate::side_files::SideFiles;
use crate::warnings::Warnings;
use crate::{Error, ErrorKind, images};

const CLAMP_TO_EDGE: u32 = 33071;

#[derive(Clone, Debug, Default)]
struct Definition {
    diffuse: Option<[f32; 3]>,
    specular: Option<[f32; 3]>,
    emissive: Option<[f32; 3]>,
    opacity: Option<f32>,
    shininess: Option<f32>,
    roughness: Option<f32>,
    metallic: Option<f32>,
    colour_map: Option<MapFile>,
    opacity_map: Option<MapFile>,
    normal_map: Option<MapFile>,
    emissive_map: Option<MapFile>,
}

#[derive(Clone, Debug)]
struct MapFile {
    name: String,
    /// That of the library, with its final slash.
    folder: String,
    offset: [f32; 2],
    scale: [f32; 2],
    clamp: bool,
}

pub(super) struct Library<'a> {
    side_files: &'a SideFiles<'a>,
    budget: &'a Budget,
    definitions: HashMap<String, Definition>,
    /// Whether every library could be read. If not, that explains every missing material.
    complete: bool,
    /// By the names of the colour file and the opacity file.
    images: HashMap<(String, Option<String>), usize>,
}

impl<'a> Library<'a> {
    pub fn read(
        names: &[&str],
        side_files: &'a SideFiles,
        budget: &'a Budget,
        warnings: &mut Warnings,
    ) -> Self {
        let mut library =
            Self { side_files, budget, definitions: HashMap::new(), complete: true, images: HashMap::new() };
        let mut seen = HashSet::new();
        for &line in names.iter().filter(|line| seen.insert(**line)) {
            // The line is one name with spaces in it, or else several names.
            let Err(error) = library.read_file(line, warnings) else { continue };
            let several = line.contains(' ')
                && line.split_ascii_whitespace().all(|name| library.read_file(name, warnings).is_ok());
            if !several {
                library.complete = false;
                warnings.add(format!(
                    "a material library is missing, and the model is drawn without it: {error}"
                ));
            }
        }
        library
    }

    fn read_file(&mut self, name: &str, warnings: &mut Warnings) -> Result<(), Error> {
        let bytes = self.side_files.read(name)?;
        let folder = &name[..name.rfind(['/', '\\']).map_or(0, |slash| slash + 1)];
        let mut current = None;
        for statement in text::statements(&text::decode(&bytes)) {
            if statement.keyword == "newmtl" {
                self.budget.spend(1, size_of::<Definition>())?;
                current = Some(self.definitions.entry(statement.rest.to_owned()).or_default());
            } else if let Some(Err(error)) =
                current.as_mut().map(|definition| definition.apply(&statement, folder))
            {
                warnings.add(format!("`{name:.200}`, line {}, is ignored: {error}", statement.line));
            }
        }
        Ok(())
    }

    /// Adds the material with this name to `document`, if there is one.
    pub fn add_material(
        &mut self,
        name: &str,
        document: &mut Document,
        warnings: &mut Warnings,
    ) -> Result<Option<usize>, Error> {
        let Some(definition) = self.definitions.get(name).cloned() else {
            if !name.is_empty() && self.complete {
                warnings.add(format!("material \"{name:.80}\" is not defined, and is drawn white"));
            }
            return Ok(None);
        };
        // Exporters leave a grey or black `Kd` beside a colour map, and do not mean it to darken the map.
        let is_grey = |[r, g, b]: &[f32; 3]| r == g && g == b;
        let diffuse =
            definition.diffuse.filter(|diffuse| definition.colour_map.is_none() || !is_grey(diffuse));
        let ([r, g, b], opacity) = (diffuse.unwrap_or([1.0; 3]), definition.opacity.unwrap_or(1.0));
        // The GGX roughness whose highlight is as wide as Blinn-Phong's at this exponent.
        let from_shininess =
            definition.shininess.map(|exponent| (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25));
        let mut json = json!({ "name": name, "pbrMetallicRoughness": {
            "baseColorFactor": [r, g, b, opacity],
            "metallicFactor": definition.metallic.unwrap_or(0.0),
            "roughnessFactor": definition.roughness.or(from_shininess).unwrap_or(0.8),
        }});
        if definition.specular == Some([0.0; 3]) {
            json["extensions"][SPECULAR]["specularFactor"] = 0.into();
        }
        if let Some(emissive) = definition.emissive {
            json["emissiveFactor"] = json!(emissive);
        }
        if let Some(map) = definition.colour_map.as_ref().or(definition.opacity_map.as_ref()) {
            let holes = definition.opacity_map.as_ref();
            json["pbrMetallicRoughness"]["baseColorTexture"] =
                self.add_map(map, holes, document, warnings)?;
        }
        if let Some(map) = &definition.normal_map {
            json["normalTexture"] = self.add_map(map, None, document, warnings)?;
        }
        if let Some(map) = &definition.emissive_map {
            json["emissiveTexture"] = self.add_map(map, None, document, warnings)?;
            json["emissiveFactor"] =
                json!(definition.emissive.filter(|colour| *colour != [0.0; 3]).unwrap_or([1.0; 3]));
        }
        if definition.opacity_map.is_some() {
            // OBJ cannot say that a card is double-sided, and a cut-out nearly always is.
            (json["alphaMode"], json["doubleSided"]) = ("MASK".into(), true.into());
        } else if opacity < 1.0 {
            json["alphaMode"] = "BLEND".into();
        }
        Ok(Some(push(&mut document.json, "materials", json)))
    }

    fn add_map(
        &mut self,
        map: &MapFile,
        holes: Option<&MapFile>,
        document: &mut Document,
        warnings: &mut Warnings,
    ) -> Result<Value, Error> {
        let key = (map.path(), holes.map(MapFile::path).filter(|holes| *holes != map.path()));
        if !self.images.contains_key(&key) {
            let mut file = self.read_image(map);
            if let (Ok(colour), Some(holes), Some(_)) = (&file, holes, &key.1) {
                match self.read_image(holes).and_then(|holes| self.cut_holes(colour, &holes)) {
                    Ok(cut) => file = Ok(cut),
                    Err(error) if error.kind() == ErrorKind::TooLarge => return Err(error),
                    Err(error) => warnings.add(format!(
                        "an opacity map is missing, and the model is drawn without it: {error}"
                    )),
                }
            }
            let uri =
                percent_encoding::utf8_percent_encode(&key.0, percent_encoding::NON_ALPHANUMERIC).to_string();
            self.images.insert(
                key.clone(),
                document.add_image(json!({ "name": map.file_name(), "uri": uri }), file),
            );
        }
        let mut texture = json!({ "source": self.images[&key] });
        if map.clamp {
            let sampler = json!({ "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE });
            texture["sampler"] = push(&mut document.json, "samplers", sampler).into();
        }
        let mut reference = json!({ "index": push(&mut document.json, "textures", texture) });
        if (map.offset, map.scale) != ([0.0; 2], [1.0; 2]) {
            // V is flipped on both sides of the transform.
            let offset = [map.offset[0], 1.0 - map.scale[1] - map.offset[1]];
            reference["extensions"][TEXTURE_TRANSFORM] = json!({ "offset": offset, "scale": map.scale });
        }
        Ok(reference)
    }

    /// A library often has the path on its author's machine, while the file lies beside it.
    fn read_image(&self, map: &MapFile) -> Result<Bytes, Error> {
        let beside =
            |error| self.side_files.read(&format!("{}{}", map.folder, map.file_name())).map_err(|_| error);
        self.side_files.read(&map.path()).or_else(beside)
    }

    /// glTF keeps opacity in the colour map's alpha.
    fn cut_holes(&self, colour: &[u8], holes: &[u8]) -> Result<Bytes, Error> {
        let (colour, holes) = (images::decode(colour, self.budget)?, images::decode(holes, self.budget)?);
        let (colours, opacities) = (colour.pixels().as_chunks::<4>().0, holes.pixels().as_chunks::<4>().0);
        let channel = if opacities.iter().any(|texel| texel[3] < u8::MAX) { 3 } else { 1 };
        let scaled = |at: u32, from: u32, to: u32| at as usize * to as usize / from as usize;
        let cut = Texture::from_fn(colour.width(), colour.height(), |x, y| {
            let [r, g, b, _] = colours[y as usize * colour.width() as usize + x as usize];
            let (column, row) =
                (scaled(x, colour.width(), holes.width()), scaled(y, colour.height(), holes.height()));
            [r, g, b, opacities[row * holes.width() as usize + column][channel]]
        });
        Ok(images::encode_png(&cut)?.into())
    }
}

impl Definition {
    fn apply(&mut self, statement: &Statement, folder: &str) -> Result<(), Error> {
        let numbers = || match statement.numbers::<3>()? {
            (numbers, _) if !numbers.iter().all(|number| number.is_finite()) => {
                Err(Error::malformed("a number is not finite"))
            }
            (_, 0) => Err(Error::malformed("a number is missing")),
            ([grey, ..], 1 | 2) => Ok([grey; 3]),
            (numbers, _) => Ok(numbers),
        };
        let colour = || numbers().map(|colour| Some(colour.map(|channel| channel.clamp(0.0, 1.0))));
        let share = || numbers().map(|[share, ..]| Some(share.clamp(0.0, 1.0)));
        let map = || Some(MapFile::parse(statement.rest, folder)).filter(|map| !map.name.is_empty());
        match statement.keyword.to_ascii_lowercase().as_str() {
            "kd" => self.diffuse = colour()?,
            "ks" => self.specular = colour()?,
            "ke" => self.emissive = Some(numbers()?),
            "ns" => self.shininess = Some(numbers()?[0]),
            "pr" => self.roughness = share()?,
            "pm" => self.metallic = share()?,
            "d" => self.opacity = share()?,
            // Exporters disagree on which way round `Tr` is, and none means "invisible" by 1.
            "tr" => {
                self.opacity = self.opacity.or(share()?.filter(|clear| *clear < 1.0).map(|clear| 1.0 - clear))
            }
            "map_kd" => self.colour_map = map(),
            "map_d" => self.opacity_map = map(),
            "map_ke" => self.emissive_map = map(),
            "norm" => self.normal_map = map(),
            // A bump map holds heights, unless its name says that it holds normals.
            "bump" | "map_bump" if statement.rest.to_ascii_lowercase().contains("nor") => {
                self.normal_map = map()
            }
            _ => {}
        }
        Ok(())
    }
}

impl MapFile {
    /// Options, each a dash and its values, and then a name that may hold spaces.
    fn parse(mut rest: &str, folder: &str) -> Self {
        fn first_word(text: &str) -> Option<(&str, &str)> {
            text.split_once([' ', '\t']).map(|(word, rest)| (word, rest.trim_ascii_start()))
        }
        let (mut offset, mut scale, mut clamp) = ([0.0; 2], [1.0; 2], false);
        while let Some((option, after)) = first_word(rest).filter(|(word, _)| word.starts_with('-')) {
            rest = after;
            for place in 0..if matches!(option, "-o" | "-s" | "-t" | "-mm") { 3 } else { 1 } {
                let Some((value, after)) = first_word(rest) else { break };
                match (option, value.parse::<f32>().ok().filter(|number| number.is_finite())) {
                    (_, None) if place > 0 => break,
                    ("-o", Some(number)) if place < 2 => offset[place] = number,
                    ("-s", Some(number)) if place < 2 => scale[place] = number,
                    ("-clamp", _) => clamp = value == "on",
                    _ => {}
                }
                rest = after;
            }
        }
        Self { name: rest.trim_matches('"').to_owned(), folder: folder.to_owned(), offset, scale, clamp }
    }

    fn path(&self) -> String {
        if self.name.starts_with('/') { self.name.clone() } else { format!("{}{}", self.folder, self.name) }
    }

    fn file_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}
