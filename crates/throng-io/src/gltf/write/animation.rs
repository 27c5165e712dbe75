//! Animations: the original's, laid out afresh, and new ones.

use std::collections::HashSet;

use serde_json::{Value, json};
use throng_model::{Channel, Clip, Interpolation, Property};

use super::Writer;
use super::data::Usage;
use crate::Error;
use crate::gltf::json::{Properties, label, push};
use crate::gltf::read::animation::{INTERPOLATIONS, PROPERTIES, read_channel};
use crate::gltf::source::Source;
use crate::gltf::{Accessor, tidy};

impl Writer<'_> {
    pub(super) fn carry_animations(&mut self) -> Result<(), Error> {
        for (index, old) in self.original.document.json.list("animations")?.iter().enumerate() {
            let carried =
                self.carry_animation(old).map_err(|error| error.within(label("animation", index, old)))?;
            self.json["animations"][index] = carried;
        }
        Ok(())
    }

    fn carry_animation(&mut self, old: &Value) -> Result<Value, Error> {
        let mut animation = old.clone();
        (animation["channels"], animation["samplers"]) = (json!([]), json!([]));
        let mut moved = HashSet::new();
        for template in old.list("channels")?.iter().filter(|channel| channel["target"].is_object()) {
            let sampler = old.item("samplers", template.required("sampler")?)?;
            let property = PROPERTIES.iter().find(|(_, path)| template["target"]["path"] == *path);
            let (Some(node), Some(&(property, _))) = (template["target"].whole("node")?, property) else {
                let (input, output) = (
                    self.data.copy(sampler, "input", Usage::Times)?,
                    self.data.copy(sampler, "output", Usage::Other)?,
                );
                let (mut channel, mut sampler) = (template.clone(), sampler.clone());
                (sampler["input"], sampler["output"]) = (input.into(), output.into());
                channel["sampler"] = push(&mut animation, "samplers", sampler).into();
                push(&mut animation, "channels", channel);
                continue;
            };
            if self.original.level_nodes.get(node) == Some(&false) {
                let channel =
                    read_channel(&self.original.document, sampler, node, property, &self.data.budget)?;
                channel.iter().for_each(|channel| {
                    self.add_channel(&mut animation, channel, node, template, &mut moved)
                });
            }
        }
        Ok(animation)
    }

    pub(super) fn add_clip(&mut self, clip: &Clip, source: &Source) {
        let mut animation = json!({ "name": clip.name });
        let mut moved = HashSet::new();
        for channel in &clip.channels {
            self.add_channel(&mut animation, channel, source.nodes[channel.node], &json!({}), &mut moved);
        }
        push(&mut self.json, "animations", animation);
    }

    /// Morph weights go to every node that draws the mesh at some level. `moved` keeps each target unique.
    fn add_channel(
        &mut self,
        animation: &mut Value,
        channel: &Channel,
        node: usize,
        template: &Value,
        moved: &mut HashSet<(usize, Property)>,
    ) {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            let width = match channel.property {
                Property::Translation | Property::Scale => 3,
                Property::Rotation => 4,
                Property::Weights => {
                    pending.extend(self.followers.get(&node).into_iter().flatten().rev());
                    self.targets_at(node)
                }
            };
            if width == 0 || !moved.insert((node, channel.property)) {
                continue;
            }
            let mut json = template.clone();
            let sampler = self.write_sampler(channel, width);
            json["sampler"] = push(animation, "samplers", sampler).into();
            json["target"]["node"] = node.into();
            json["target"]["path"] =
                PROPERTIES.iter().find(|(known, _)| *known == channel.property).map(|(_, path)| *path).into();
            push(animation, "channels", json);
        }
    }

    fn write_sampler(&mut self, channel: &Channel, width: usize) -> Value {
        let is_cubic = channel.interpolation == Interpolation::CubicSpline;
        let entries = channel.times.len() * if is_cubic { 3 } else { 1 };
        let given = channel.values.len() / entries;
        let value =
            |entry: usize, at: usize| if at < given { channel.values[entry * given + at] } else { 0.0 };
        let mut values: Vec<f32> =
            (0..entries).flat_map(|entry| (0..width).map(move |at| value(entry, at))).collect();
        let output = match channel.property {
            Property::Weights => Accessor::from_floats(&values),
            Property::Translation | Property::Scale => Accessor::from_floats(values.as_chunks::<3>().0),
            Property::Rotation => {
                let (first, step) = if is_cubic { (1, 3) } else { (0, 1) };
                values
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .skip(first)
                    .step_by(step)
                    .for_each(|q| *q = tidy::rotation(*q));
                Accessor::from_floats(values.as_chunks::<4>().0)
            }
        };
        // glTF's times start at 0 or later, and never repeat.
        let rising = |earliest: &mut f32, time: &f32| {
            let time = time.max(*earliest);
            *earliest = time.next_up().min(f32::MAX);
            Some(time)
        };
        let times: Vec<f32> = channel.times.iter().scan(0.0, rising).collect();
        json!({
            "input": self.data.add(&Accessor::from_floats(&times), Usage::Times),
            "output": self.data.add(&output, Usage::Other),
            "interpolation": INTERPOLATIONS.iter().find(|(known, _)| *known == channel.interpolation).map(|(_, name)| *name),
        })
    }
}
