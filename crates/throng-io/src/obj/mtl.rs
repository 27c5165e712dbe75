//! MTL material libraries, as glTF materials.

use std::collections::{HashMap, HashSet};

use bytes::Bytes;
use serde_json::{Value, json};
use throng_model::Material;

use crate::gltf::Document;
use crate::gltf::extensions::{SPECULAR, TEXTURE_TRANSFORM};
use crate::gltf::json::push;
use crate::limits::Budget;
use crate::side_files::SideFiles;
use crate::statements::{Statement, statements};
use crate::warnings::Warnings;
use crate::{Error, ErrorKind, images, text};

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
    images: HashMap<[Option<String>; 2], usize>,
    files: HashMap<String, Result<Bytes, Error>>,
}

impl<'a> Library<'a> {
    pub fn read(
        names: &[&str],
        side_files: &'a SideFiles,
        budget: &'a Budget,
        warnings: &mut Warnings,
    ) -> Self {
        let mut library = Self {
            side_files,
            budget,
            definitions: HashMap::new(),
            complete: true,
            images: HashMap::new(),
            files: HashMap::new(),
        };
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
        for statement in statements(&text::decode(&bytes)) {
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

    /// The model and its library are decoded apart, and a few letters beyond ASCII may be taken two ways.
    fn definition(&self, name: &str) -> Option<Definition> {
        let is_alike =
            |other: &str| other.chars().filter(char::is_ascii).eq(name.chars().filter(char::is_ascii));
        let mut alike =
            self.definitions.iter().filter(|it| !name.is_ascii() && !it.0.is_ascii() && is_alike(it.0));
        self.definitions
            .get(name)
            .or_else(|| alike.next().filter(|_| alike.next().is_none()).map(|it| it.1))
            .cloned()
    }

    /// Refuses the images of these materials by their headers, before any is decoded.
    pub fn foresee(&mut self, names: &[&str]) -> Result<(), Error> {
        let mut sizes = HashMap::new();
        for it in names.iter().filter_map(|name| self.definition(name)).collect::<Vec<_>>() {
            for map in [it.colour_map, it.opacity_map, it.normal_map, it.emissive_map].into_iter().flatten() {
                if let Some(size) =
                    self.read_image(&map).ok().and_then(|file| images::size(&file, self.budget))
                {
                    images::check_side(size, self.budget)
                        .map_err(|error| error.within(format_args!("`{}`", map.name)))?;
                    sizes.insert(map.path(), size);
                }
            }
        }
        images::foresee(sizes.into_values(), self.budget)
    }

    /// Adds the material with this name to `document`, if there is one.
    pub fn add_material(
        &mut self,
        name: &str,
        document: &mut Document,
        warnings: &mut Warnings,
    ) -> Result<Option<usize>, Error> {
        let Some(definition) = self.definition(name) else {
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
            let image = self.add_image(
                definition.colour_map.as_ref(),
                definition.opacity_map.as_ref(),
                document,
                warnings,
            )?;
            json["pbrMetallicRoughness"]["baseColorTexture"] = map.add_to(document, image);
        }
        if let Some(map) = &definition.normal_map {
            let image = self.add_image(Some(map), None, document, warnings)?;
            json["normalTexture"] = map.add_to(document, image);
        }
        if let Some(map) = &definition.emissive_map {
            let image = self.add_image(Some(map), None, document, warnings)?;
            json["emissiveTexture"] = map.add_to(document, image);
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

    /// An image of these colours, or white, with these holes.
    fn add_image(
        &mut self,
        colour: Option<&MapFile>,
        holes: Option<&MapFile>,
        document: &mut Document,
        warnings: &mut Warnings,
    ) -> Result<usize, Error> {
        let key = [colour, holes].map(|map| map.map(MapFile::path));
        if let Some(&known) = self.images.get(&key) {
            return Ok(known);
        }
        let mut file = colour.map(|map| self.read_image(map));
        if let Some(holes) = holes.filter(|_| key[0] != key[1]) {
            let colours = file.clone().and_then(Result::ok);
            match (self.read_image(holes).and_then(|holes| self.cut_holes(colours, &holes)), &file) {
                (Err(error), _) if error.kind() == ErrorKind::TooLarge => return Err(error),
                (Err(error), Some(_)) => warnings
                    .add(format!("an opacity map is missing, and the model is drawn without it: {error}")),
                (cut, missing) => {
                    if let Some(Err(error)) = missing {
                        warnings
                            .add(format!("a texture is missing, and the model is drawn without it: {error}"));
                    }
                    file = Some(cut);
                }
            }
        }
        let named = colour.or(holes).zip(file).ok_or_else(|| Error::malformed("a map has no file"));
        let (map, file) = named?;
        let uri = percent_encoding::utf8_percent_encode(&map.path(), percent_encoding::NON_ALPHANUMERIC)
            .to_string();
        let image = document.add_image(json!({ "name": map.file_name(), "uri": uri }), file);
        Ok(*self.images.entry(key).or_insert(image))
    }

    /// A library often has the path on its author's machine, while the file lies beside it.
    fn read_image(&mut self, map: &MapFile) -> Result<Bytes, Error> {
        let beside =
            |error| self.side_files.read(&format!("{}{}", map.folder, map.file_name())).map_err(|_| error);
        self.files
            .entry(map.path())
            .or_insert_with(|| self.side_files.read(&map.path()).or_else(beside))
            .clone()
    }

    /// glTF keeps opacity in the colour map's alpha.
    fn cut_holes(&self, colours: Option<Bytes>, holes: &[u8]) -> Result<Bytes, Error> {
        let (mut material, holes) = (Material::default(), images::decode(holes, self.budget)?);
        if let Some(colours) = colours.map(|file| images::decode(&file, self.budget)).transpose()? {
            let [width, height] = [colours.width().max(holes.width()), colours.height().max(holes.height())];
            self.budget.foresee(4 * u64::from(width) * u64::from(height))?;
            material = material.with_colour_map(colours);
        }
        let cut = material.with_alpha_map(&holes).colour_map.map_or(holes, |map| map.texture);
        Ok(images::encode_png(&cut)?.into())
    }
}

impl Definition {
    fn apply(&mut self, statement: &Statement, folder: &str) -> Result<(), Error> {
        let numbers = || match statement.numbers::<f32, 3>()? {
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
            "map_d" | "map_opacity" => self.opacity_map = map(),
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

    /// Adds a texture that lays `image` as this map says, and returns a reference to it.
    fn add_to(&self, document: &mut Document, image: usize) -> Value {
        let mut texture = json!({ "source": image });
        if self.clamp {
            let sampler = json!({ "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE });
            texture["sampler"] = push(&mut document.json, "samplers", sampler).into();
        }
        let mut reference = json!({ "index": push(&mut document.json, "textures", texture) });
        if (self.offset, self.scale) != ([0.0; 2], [1.0; 2]) {
            // V is flipped on both sides of the transform.
            let offset = [self.offset[0], 1.0 - self.scale[1] - self.offset[1]];
            reference["extensions"][TEXTURE_TRANSFORM] = json!({ "offset": offset, "scale": self.scale });
        }
        reference
    }

    fn path(&self) -> String {
        if self.name.starts_with('/') { self.name.clone() } else { format!("{}{}", self.folder, self.name) }
    }

    fn file_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}
