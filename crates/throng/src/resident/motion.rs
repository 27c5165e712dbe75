//! A model's hierarchy, morph targets and clips in an integer texture, which every tier can read.
//!
//! | Texels | Hold |
//! |---|---|
//! | 1 | The number of clips and of joints, the first joint, and the first link |
//! | 2 for each clip, and for the rest pose | Duration, speed, first track, and what the next texel's loops a second lack |
//! | 4 for each joint | Its inverse bind matrix, and its node's link |
//! | 1 for each row of weights, then for each node | A link: its parent's link or 0, its column or `NONE`, and its tracks at rest |
//! | The rest | Morph targets; then, clip by clip, a track in each column, and their keys |
//!
//! A node has three tracks and a row of weights has one. Only those that some clip moves have columns.

use std::collections::{BTreeMap, HashMap};

use glam::Vec4;
use throng_model::{Clip, Model, Property};
use throng_scene::internal::fixed_time;

use super::palette::{PaletteLayout, rows_of};
use super::tracks::{Texel, constant, four_from, keyed, texel};
use crate::layout::tables::{NONE, ROW_TEXELS};

const PROPERTIES: [Property; 3] = [Property::Translation, Property::Rotation, Property::Scale];

#[derive(Default)]
pub struct Motion {
    pub texels: Vec<Texel>,
    /// Each column's node and property, its first component, and its track at rest.
    columns: Vec<(usize, Property, usize, Texel)>,
    /// The texel after each clip's last.
    clip_ends: Vec<usize>,
}

/// The texel of a node's link.
pub fn link_of(model: &Model, layout: &PaletteLayout, node: usize) -> u32 {
    (first_link(model, layout) + layout.weight_rows.len().next_multiple_of(3) + node) as u32
}

fn first_joint(model: &Model) -> usize {
    1 + 2 * (model.clips().len() + 1)
}

fn first_link(model: &Model, layout: &PaletteLayout) -> usize {
    first_joint(model) + 4 * layout.joints.len()
}

impl Motion {
    /// All but the morph targets and the clips. It is empty for a static model.
    pub fn new(model: &Model, layout: &PaletteLayout) -> Self {
        let mut motion = Self::default();
        if !model.is_animated() {
            return motion;
        }
        let header =
            [model.clips().len(), layout.joints.len(), first_joint(model), first_link(model, layout)];
        motion.texels = vec![header.map(|number| number as u32)];
        motion.texels.resize(first_joint(model), [0; 4]);
        let link = |node: Option<usize>| node.map_or(0, |node| link_of(model, layout, node));
        for (node, bind) in layout.joints.iter().map(|&joint| model.skeleton().entry(joint)) {
            motion.texels.extend(rows_of(bind).map(texel).into_iter().chain([[link(node), 0, 0, 0]]));
        }
        let (first, nodes) = (motion.texels.len(), model.nodes());
        motion.texels.resize(link(Some(nodes.len())) as usize, [0; 4]);
        let mut moved: BTreeMap<usize, [bool; 2]> = BTreeMap::new();
        for channel in model.clips().iter().flat_map(|clip| &clip.channels) {
            moved.entry(channel.node).or_default()[usize::from(channel.property == Property::Weights)] = true;
        }
        let is_moved = |node: &usize, kind: usize| moved.get(node).is_some_and(|kinds| kinds[kind]);
        for row in 0..layout.weight_rows.len().next_multiple_of(3) {
            let (node, number) = layout.weight_rows.get(row).copied().unwrap_or_default();
            let rest = node.map_or(Vec4::ZERO, |node| four_from(&nodes[node].weights, number));
            motion.texels[first + row] =
                motion.link(0, node.filter(|node| is_moved(node, 1)), number, &[(Property::Weights, rest)]);
        }
        for (index, node) in nodes.iter().enumerate() {
            let rest = [node.translation.extend(0.0), node.rotation.into(), node.scale.extend(0.0)];
            let rest: Vec<_> = PROPERTIES.into_iter().zip(rest).collect();
            motion.texels[link(Some(index)) as usize] =
                motion.link(link(node.parent), Some(index).filter(|node| is_moved(node, 0)), 0, &rest);
        }
        motion
    }

    fn link(&mut self, parent: u32, moved: Option<usize>, first: usize, rest: &[(Property, Vec4)]) -> Texel {
        let tracks: Vec<_> =
            rest.iter().map(|&(property, value)| constant(&mut self.texels, property, value)).collect();
        let link = [parent, moved.map_or(NONE, |_| self.columns.len() as u32), self.texels.len() as u32, 0];
        self.texels.extend(&tracks);
        if let Some(node) = moved {
            self.columns.extend(rest.iter().zip(tracks).map(|(rest, track)| (node, rest.0, first, track)));
        }
        link
    }

    /// They come last, so that those that a device has no room for can be cut off.
    pub fn add_clips(&mut self, model: &Model) {
        if model.is_animated() {
            self.add_clip(model, model.clips().len(), &Clip::new("", Vec::new()));
            model.clips().iter().enumerate().for_each(|(index, clip)| self.add_clip(model, index, clip));
        }
    }

    fn add_clip(&mut self, model: &Model, index: usize, clip: &Clip) {
        let channels: HashMap<_, _> = clip.channels.iter().map(|it| ((it.node, it.property), it)).collect();
        let first_track = self.texels.len();
        self.texels.extend(self.columns.iter().map(|column| column.3));
        for (column, &(node, property, first, _)) in self.columns.iter().enumerate() {
            if let Some(channel) = channels.get(&(node, property)) {
                self.texels[first_track + column] = keyed(&mut self.texels, channel, first);
            }
        }
        let [duration, speed] = model.clip_pace(index).unwrap_or_default();
        let loops = if duration > 1e-9 { f64::from(duration).recip() } else { 0.0 };
        let ([whole, fraction], residue) = (fixed_time(loops), loops.rem_euclid(0.5_f64.powi(32)) as f32);
        self.texels[1 + 2 * index] =
            [duration.to_bits(), speed.to_bits(), first_track as u32, residue.to_bits()];
        self.texels[2 + 2 * index] = [whole, fraction, 0, 0];
        self.clip_ends.push(self.texels.len());
    }

    /// Pads it to whole rows, at most `most_rows` if leaving out clips can bring that about. Those then play as the rest
    /// pose. Returns how many are kept.
    pub fn fit(&mut self, most_rows: u32) -> usize {
        let room = most_rows as usize * ROW_TEXELS as usize;
        // The first end is that of the rest pose.
        let clips = self.clip_ends.len().saturating_sub(1);
        let kept = self.clip_ends.partition_point(|&end| end <= room).saturating_sub(1);
        for lost in kept..clips {
            self.texels[1 + 2 * lost][2] = self.texels[1 + 2 * clips][2];
        }
        self.texels.truncate(self.clip_ends.get(kept).copied().unwrap_or(0));
        self.texels.resize(self.texels.len().next_multiple_of(ROW_TEXELS as usize), [0; 4]);
        kept
    }
}
