//! Leaving out parts by name: for a whole model, or by a mask for each instance.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::Cache;
use crate::{Model, ModelError, Part, Revision};

const MASK_BITS: usize = u32::BITS as usize;
const MOST_LISTED: usize = 40;

/// `Hat_LOD2` is a level of `Hat`.
fn stem(name: &str) -> &str {
    let bare = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let split = bare.len().checked_sub(4).and_then(|at| bare.split_at_checked(at));
    split.filter(|(_, end)| end.eq_ignore_ascii_case("_LOD") && bare != name).map_or(name, |(stem, _)| stem)
}

fn owned(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    names.into_iter().map(|name| name.as_ref().to_owned()).collect()
}

impl Model {
    /// The same model without the parts of these nodes or meshes, at every level. A node takes its descendants with
    /// it. A name that matches nothing leaves a warning on the result.
    ///
    /// Asking again is cheap and gives the same model, so it may be done every frame. Joints, clips and
    /// [masks](Self::part_mask) stay as they were.
    pub fn without(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = owned(names);
        if names.is_empty() {
            return self.clone();
        }
        let reduced = self.reductions().get(names, |names| {
            let (mut hidden, mut warnings) = (vec![false; self.parts().len()], Vec::new());
            for name in names {
                match self.parts_called(name) {
                    Ok(parts) => parts
                        .into_iter()
                        .for_each(|part| hidden[part] = self.parts()[part].mesh.triangles() > 0),
                    Err(error) => warnings.push(format!("nothing is hidden: {error}")),
                }
            }
            warnings.retain(|warning| !self.warnings().contains(warning));
            // A model that remembered itself would never be freed.
            let mut reduced = (hidden.contains(&true) || !warnings.is_empty()).then(|| self.clone())?;
            if hidden.contains(&true) {
                reduced.set_geometry(self.geometry().cache.reductions.get(hidden, |hidden| {
                    let mut geometry = self.geometry().clone();
                    (geometry.revision, geometry.cache) = (Revision::fresh(), Cache::default());
                    for (level, originals) in geometry.levels.iter_mut().zip(self.originals()) {
                        for (part, original) in level.parts.iter_mut().zip(originals) {
                            if original.is_some_and(|original| hidden[original]) {
                                part.mesh = part.mesh.with_faces(Vec::new());
                            }
                        }
                    }
                    geometry.hierarchy = self.hierarchy().map(|whole| Arc::new(whole.without(hidden)));
                    Arc::new(geometry)
                }));
            }
            warnings.into_iter().for_each(|warning| reduced.add_warning(warning));
            Some(reduced)
        });
        reduced.unwrap_or_else(|| self.clone())
    }

    /// The bits that hide the parts of these nodes or meshes, for `Instance::hide`. A node takes its descendants
    /// with it. Masks combine with `|`.
    ///
    /// The first 32 nodes that have parts get a bit each. For a model with more, see [`set_maskable`](Self::set_maskable).
    pub fn part_mask(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<u32, ModelError> {
        let (bits, mut mask) = (&self.mask_bits()[0], 0);
        for name in owned(names) {
            for part in self.parts_called(&name)? {
                if bits[part] == 0 {
                    return Err(ModelError::Invalid(format!(
                        "`{name}` has none of a mask's {MASK_BITS} bits: give it one with `Model::set_maskable`"
                    )));
                }
                mask |= bits[part];
            }
        }
        Ok(mask)
    }

    /// Gives a mask's bits to these nodes or meshes instead, lowest bit first: at most 32. A part that answers to
    /// several of the names gets the last one's bit.
    pub fn set_maskable(
        &mut self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<(), ModelError> {
        let (names, mut bits) = (owned(names), vec![0; self.parts().len()]);
        if names.len() > MASK_BITS {
            return Err(ModelError::Invalid(format!("a mask has {MASK_BITS} bits, not {}", names.len())));
        }
        for (bit, name) in names.iter().enumerate() {
            self.parts_called(name)?.into_iter().for_each(|part| bits[part] = 1 << bit);
        }
        self.edit_geometry().chosen_bits = Some(bits);
        Ok(())
    }

    /// For each part of each level, the one bit of a mask that hides it, or 0.
    #[doc(hidden)]
    pub fn mask_bits(&self) -> &[Vec<u32>] {
        self.geometry().cache.mask_bits.get_or_init(|| {
            let full = self.geometry().chosen_bits.clone().unwrap_or_else(|| {
                let mut numbers = HashMap::new();
                let keys = self.parts().iter().map(|part| (part.node, &part.name));
                let bit = |key| {
                    let next = numbers.len() as u32;
                    1_u32.checked_shl(*numbers.entry(key).or_insert(next)).unwrap_or(0)
                };
                keys.map(bit).collect()
            });
            let bits = |originals: Vec<Option<usize>>| {
                originals.into_iter().map(|original| original.map_or(0, |part| full[part])).collect()
            };
            self.originals().map(bits).collect()
        })
    }

    /// Its mesh's name, its node's, and those of the node's ancestors.
    fn names_of<'a>(&'a self, part: &'a Part) -> impl Iterator<Item = &'a str> {
        let nodes = self.line(part.node).map(|node| self.nodes()[node].name.as_str());
        [&*part.name].into_iter().chain(nodes).filter(|name| !name.is_empty())
    }

    fn parts_called(&self, name: &str) -> Result<Vec<usize>, ModelError> {
        let answers =
            |&part: &usize| self.names_of(&self.parts()[part]).any(|own| own == name || stem(own) == name);
        let found: Vec<usize> = (0..self.parts().len()).filter(answers).collect();
        if !found.is_empty() {
            return Ok(found);
        }
        let mut known: Vec<&str> = self.parts().iter().filter_map(|part| self.title_of(part)).collect();
        known.dedup();
        let known: Vec<_> = known.into_iter().take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
        let known = if known.is_empty() { "no names".into() } else { known.join(", ") };
        Err(ModelError::Invalid(format!(
            "no part belongs to a node or mesh called `{name}`; its parts have {known}"
        )))
    }

    /// Its node's name, or else its mesh's.
    fn title_of<'a>(&'a self, part: &'a Part) -> Option<&'a str> {
        let node = part.node.map(|node| self.nodes()[node].name.as_str());
        node.into_iter().chain([&*part.name]).find(|name| !name.is_empty()).map(stem)
    }

    /// For each part of each level, the part of the full model that it stands for. A level from a file may have nodes
    /// of its own.
    fn originals(&self) -> impl Iterator<Item = Vec<Option<usize>>> {
        let full = self.parts();
        let original = move |parts: &[Part], index: usize| {
            let part = &parts[index];
            let is_twin = |other: &Part| (other.node, &other.name) == (part.node, &part.name);
            let like = |is_like: &dyn Fn(&Part) -> bool| full.iter().position(is_like);
            let title = self.title_of(part);
            (full.get(index).is_some_and(is_twin).then_some(index))
                .or_else(|| like(&is_twin))
                .or_else(|| like(&|other| title.is_some() && self.title_of(other) == title))
                .or_else(|| like(&|other| !part.name.is_empty() && other.name == part.name))
                .or_else(|| like(&|other| part.node.is_some() && other.node == part.node))
                .or((parts.len() == full.len()).then_some(index))
        };
        self.levels()
            .iter()
            .map(move |level| (0..level.parts.len()).map(|index| original(&level.parts, index)).collect())
    }
}
