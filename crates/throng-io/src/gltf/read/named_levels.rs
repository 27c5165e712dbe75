//! Levels that a file marks only by its nodes' names: `Rock_LOD0`, `Rock_LOD1` and so on.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde_json::Value;

use crate::gltf::extensions::{INSTANCING, LOD};
use crate::gltf::json::Properties;
use crate::gltf::level_table::OURS;

/// The levels at which named nodes, and all under them, are drawn.
#[derive(Debug, Default)]
pub(super) struct NamedLevels {
    /// With the name of the thing that each is a level of.
    spans: BTreeMap<usize, (Range<usize>, String)>,
    /// How many there are after the full one.
    pub simpler: usize,
}

/// A name without its level's number, and that number. Blender adds `.001` to a name that is taken.
fn split(name: &str) -> Option<(String, u32)> {
    let (name, copy) = match name.rsplit_once('.') {
        Some((name, copy)) if copy.bytes().all(|byte| byte.is_ascii_digit()) => (name, copy),
        _ => (name, ""),
    };
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let (base, mark) = unnumbered.split_at_checked(unnumbered.len().checked_sub(3)?)?;
    let base = if base.is_empty() { base } else { base.strip_suffix('_')? };
    let number = name[unnumbered.len()..].parse().ok().filter(|_| mark.eq_ignore_ascii_case("lod"))?;
    Some((if copy.is_empty() { base.to_owned() } else { format!("{base}.{copy}") }, number))
}

impl NamedLevels {
    /// `drawn` are the nodes of the scene that have a mesh in them or under them.
    pub fn read(root: &Value, drawn: &BTreeSet<usize>) -> Self {
        let node = |index: usize| &root["nodes"][index];
        // A file that says outright what its levels are, or that it has none, is believed.
        let says =
            |&index: &usize| node(index).extension(LOD).or(node(index).extension(INSTANCING)).is_some();
        if !root["extras"][OURS].is_null() || drawn.iter().any(says) {
            return Self::default();
        }
        let mut things: BTreeMap<String, BTreeMap<u32, Vec<usize>>> = BTreeMap::new();
        for (index, (base, number)) in
            drawn.iter().filter_map(|&index| Some((index, split(node(index).name())?)))
        {
            things.entry(base).or_default().entry(number).or_default().push(index);
        }
        for &index in drawn {
            // Beside `Rock_LOD1`, a plain `Rock` is the full level.
            let unmarked = things.get_mut(node(index).name()).filter(|levels| !levels.contains_key(&0));
            unmarked
                .filter(|_| !node(index)["mesh"].is_null())
                .into_iter()
                .for_each(|levels| _ = levels.insert(0, vec![index]));
        }
        if things.values().all(|levels| levels.len() < 2) {
            return Self::default();
        }
        let several = things.values().filter(|levels| levels.len() > 1).flat_map(BTreeMap::keys);
        let finest = several.min().copied().unwrap_or(0);
        let numbers: BTreeSet<u32> =
            things.values().flat_map(BTreeMap::keys).map(|&number| number.max(finest)).collect();
        let level = |number: u32| numbers.range(..number).count();
        let starts: BTreeSet<u32> =
            things.values().filter_map(|levels| levels.keys().next().copied()).collect();
        let mut spans = BTreeMap::new();
        for (name, levels) in &things {
            for (&number, nodes) in levels {
                // A thing's last level stays, unless one with a new name takes over, as a billboard does from a tree.
                let later = (std::ops::Bound::Excluded(number.max(finest)), std::ops::Bound::Unbounded);
                let next = levels.range(later).next().map(|(next, _)| next).or(starts.range(later).next());
                let span = level(number)..next.map_or(usize::MAX, |&next| level(next));
                spans.extend(nodes.iter().map(|&node| (node, (span.clone(), name.clone()))));
            }
        }
        Self { spans, simpler: numbers.len() - 1 }
    }

    /// Whether a node is drawn at a level, if its name says.
    pub fn shows(&self, node: usize, level: usize) -> Option<bool> {
        self.spans.get(&node).map(|(span, _)| span.contains(&level))
    }

    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        self.spans.keys().copied()
    }

    /// What a node is a level of, if its name says.
    pub fn thing(&self, node: usize) -> Option<&str> {
        self.spans.get(&node).map(|(_, name)| name.as_str())
    }
}
