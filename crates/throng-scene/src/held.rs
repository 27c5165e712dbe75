//! Where joints are in a scene, and the copies that sockets put on them.

use std::sync::OnceLock;

use glam::{Affine3A, DAffine3, Mat3};
use rustc_hash::FxHashMap;
use throng_model::{Model, Sphere};

use crate::chunk::Packing;
use crate::record::{drawable, largest_scale};
use crate::{Batch, Instance, Key, Layout, Placed, Placement, Playback, Scene, Socket, Style};

/// A socket in one scene, at one time.
#[derive(Clone, Debug)]
pub struct Held {
    /// The holder's entry in the scene.
    pub entry: usize,
    /// The holder's model, and what its placed thing plays.
    pub model: Model,
    /// See `model`.
    pub playback: Playback,
    /// `None` if no clip can move the joint, which is then part of `offset`.
    pub node: Option<usize>,
    /// From the held model's space to the node's.
    pub offset: Affine3A,
    /// See [`Socket::hidden_with`].
    pub hidden_with: u32,
    /// `None` unless the holders are a batch.
    pub holders: Option<Batch>,
    is_of_agents: bool,
    time: f64,
    copies: OnceLock<Batch>,
}

/// From a node's space to the model's, as a playback poses it at a time.
fn joint_of(model: &Model, node: usize, playback: Playback, time: f64) -> Option<Affine3A> {
    let line: Vec<usize> = std::iter::successors(Some(node), |&node| model.nodes()[node].parent).collect();
    model.node_transform(&playback.cue(model, time, [0.0; 2]).pose(model, |node| line.contains(&node)), node)
}

impl Held {
    /// The error is the message of a note.
    pub(crate) fn new(socket: &Socket, scene: &Scene) -> Result<Self, String> {
        let on = &socket.on;
        let entry = scene.placed().iter().position(|placed| placed.key == *on);
        Self::on_entry(
            socket,
            scene,
            entry.ok_or_else(|| format!("it is held by `{on}`, which is not in the scene"))?,
        )
    }

    fn on_entry(socket: &Socket, scene: &Scene, entry: usize) -> Result<Self, String> {
        let Socket { on, joint, offset, hidden_with } = socket.clone();
        let Placed { model, placement, style, playback, .. } = &scene.placed()[entry];
        let (origin, model) = (model.origin(), model.about_own_origin());
        let holders = match placement {
            Placement::Batch(batch) => Some(batch.moved_to(origin)),
            Placement::One(_) | Placement::Gpu(_) => None,
            _ => {
                return Err(format!(
                    "it is held by `{on}`, which must be an object, a batch or a GPU buffer"
                ));
            }
        };
        let node = model.node_index(&joint).ok_or_else(|| {
            let names = model.nodes().iter().filter(|node| !node.name.is_empty()).take(60);
            let names: Vec<_> = names.map(|node| format!("`{}`", node.name)).collect();
            let names = if names.is_empty() { "none with a name".into() } else { names.join(", ") };
            format!("the model of `{on}` has no node `{joint}`; it has {names}")
        })?;
        if !offset.is_finite() || !offset.matrix3.determinant().is_normal() {
            return Err("its offset has a scale of 0, or is NaN or infinite".into());
        }
        let fixed = match style.pose().filter(|_| model.is_animated()) {
            Some(pose) => model.node_transform(pose, node),
            None => {
                model.clips().is_empty().then(|| model.node_transform(&model.rest_pose(), node)).flatten()
            }
        };
        Ok(Self {
            entry,
            model: model.clone(),
            playback: *playback,
            node: fixed.is_none().then_some(node),
            offset: fixed.map_or(offset, |joint| joint * offset),
            hidden_with,
            holders,
            is_of_agents: matches!(placement, Placement::Gpu(buffer) if buffer.layout() == Layout::Agent),
            time: scene.time,
            copies: OnceLock::new(),
        })
    }

    /// Whether some holder's `fade` may be under 1.
    pub fn may_fade(&self) -> bool {
        self.is_of_agents
            || self.holders.as_ref().is_some_and(|it| it.cells().cells.iter().any(|cell| cell.faded))
    }

    /// A sphere in the holder's model space that holds one in the held model's, whatever is played; and the least and the
    /// most that the held model may be scaled by.
    pub fn sweep(&self, sphere: Sphere) -> (Sphere, [f32; 2]) {
        let [least, most] =
            [largest_scale(&self.offset.matrix3.inverse()).recip(), largest_scale(&self.offset.matrix3)];
        let placed =
            Sphere { centre: self.offset.transform_point3(sphere.centre), radius: sphere.radius * most };
        let (swept, scales) = self.node.map_or((placed, [1.0; 2]), |node| self.model.sweep(node, placed));
        // Under shear, `largest_scale` may be half as large again as the truth.
        (Sphere { radius: 1.01 * swept.radius, ..swept }, [0.99 * least * scales[0], 1.5 * most * scales[1]])
    }

    /// The copy that one instance holds. The renderer's `hold.wgsl` is its twin.
    pub(crate) fn copy(&self, holder: &Instance) -> Option<Instance> {
        let (basis, _) = drawable(holder).filter(|_| holder.hidden & self.hidden_with == 0)?;
        let joint = |node| joint_of(&self.model, node, holder.playback.within(self.playback), self.time);
        let place = self.node.and_then(joint).map_or(self.offset, |joint| joint * self.offset);
        let mut copy =
            Instance::at(holder.position + (basis * place.translation).as_dvec3()).data(holder.data);
        copy.basis = Mat3::from(basis * place.matrix3);
        (copy.parameters.wind_phase, copy.parameters.fade) =
            (holder.parameters.wind_phase, holder.parameters.fade);
        drawable(&copy).map(|_| copy)
    }

    /// Every copy, under its holder's ID, worked out on the CPU. `None` if the holders are on the GPU.
    pub fn work_out(&self) -> Option<&Batch> {
        let holders = self.holders.as_ref()?;
        Some(self.copies.get_or_init(|| {
            let copy = |id| holders.get(id).and_then(|holder| self.copy(holder));
            let absent = Instance::default().scale(0.0);
            let mut copies = Batch::packed_from_fn(Packing::Dynamic, holders.contents.slots(), |id| {
                copy(id).unwrap_or(absent)
            });
            let gaps: Vec<usize> =
                copies.iter().filter(|it| it.1.basis == Mat3::ZERO).map(|it| it.0).collect();
            gaps.into_iter().for_each(|id| _ = copies.remove(id));
            copies
        }))
    }

    /// The copies, if they have been worked out on the CPU.
    pub fn worked_out(&self) -> Option<&Batch> {
        self.copies.get()
    }
}

impl Style {
    /// What is held is drawn only where its holder is.
    pub(crate) fn follow(&mut self, holder: &Self) {
        self.visible &= holder.visible;
        self.range = self.range.into_iter().chain(holder.range).reduce(f32::min);
    }
}

impl Scene {
    /// The same scene, where what single objects hold are objects too: grouped, and sent only when they move. `None` if it
    /// has no such socket.
    pub(crate) fn with_held_objects(&self) -> Option<Self> {
        let (placed, mut entries, mut resolved) = (self.placed(), FxHashMap::default(), None);
        for (index, own) in placed.iter().enumerate() {
            let Placement::Socket(socket) = &own.placement else { continue };
            if entries.is_empty() {
                entries.extend(placed.iter().enumerate().rev().map(|(entry, placed)| (&placed.key, entry)));
            }
            let Some(&entry) = entries.get(&socket.on) else { continue };
            let Placed { placement: Placement::One(holder), style, model, .. } = &placed[entry] else {
                continue;
            };
            let Ok(held) = Held::on_entry(socket, self, entry) else { continue };
            let (copy, object) = (
                held.copy(&holder.moved_to(model.origin())),
                &mut resolved.get_or_insert_with(|| self.clone()).placed_mut()[index],
            );
            object.placement = Placement::One(copy.unwrap_or_default());
            object.model = object.model.about_own_origin().clone();
            object.style.follow(style);
            object.style.visible &= copy.is_some();
        }
        resolved
    }

    /// From the space of the node with this name to the world, for one instance of an object or a batch, as it is
    /// drawn at the scene's time. An object's instance is 0. `None` if there is no such thing, instance or node.
    pub fn joint(&self, key: impl Into<Key>, instance: usize, joint: &str) -> Option<DAffine3> {
        let placed = self.get(key)?;
        let (model, own) =
            (placed.model.about_own_origin(), placed.instance(instance)?.moved_to(placed.model.origin()));
        let node = model.node_index(joint)?;
        let joint = match placed.style.pose().filter(|_| model.is_animated()) {
            Some(pose) => model.node_transform(pose, node),
            None => joint_of(model, node, own.playback.within(placed.playback), self.time),
        }?;
        let inner = DAffine3::from_mat3_translation(joint.matrix3.as_dmat3(), joint.translation.as_dvec3());
        Some(own.transform() * inner)
    }
}
