//! How far and how fast clips move a model, alone and blended.
//!
//! A blend can reach where neither of its clips does: an arm that is half up and half down points straight out. But
//! each joint stays within the turns and shifts that the clips give it, and those bound the whole.

use glam::Vec3;
use rayon::prelude::*;

use crate::freedom::{Freedom, Travel};
use crate::memo::once;
use crate::{Bounds, Clip, Model, Pose, Sphere};

impl Model {
    /// Times that follow a clip closely: its keys, with steps between them.
    pub(crate) fn sample_times(&self, clip: usize) -> Vec<f32> {
        let channels = self.clips().get(clip).into_iter().flat_map(|clip| &clip.channels);
        let mut keys: Vec<f32> = channels.flat_map(|c| c.times.iter().copied()).collect();
        keys.sort_by(f32::total_cmp);
        keys.dedup();
        let steps = (256 / keys.len().max(1)).clamp(2, 32);
        let between =
            keys.windows(2).flat_map(|k| (0..steps).map(|s| k[0] + (k[1] - k[0]) * s as f32 / steps as f32));
        between.chain([keys.last().copied().unwrap_or(0.0)]).collect()
    }

    fn travel(&self, clip: usize) -> Travel {
        let times = self.sample_times(clip);
        let (mut bounds, mut speed, mut weights) =
            (Bounds::EMPTY, 0.0_f32, vec![0.0; self.skeleton().weights()]);
        let (mut before, mut runs): ((f32, Vec<Vec3>), Vec<Vec<Freedom>>) = Default::default();
        // A long clip is summed up a run at a time, so that its poses need not all be kept.
        for run in times.chunks((1 << 18) / (1 + self.nodes().len()) + 1) {
            let poses: Vec<Pose> = run.iter().map(|&seconds| self.pose_at(clip, seconds)).collect();
            for (&seconds, pose) in run.iter().zip(&poses) {
                let palette = self.palette(pose);
                let corners: Vec<Vec3> =
                    self.reach().iter().flat_map(|reach| reach.corners(&palette)).collect();
                let moved = corners.iter().zip(&before.1).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
                speed = speed.max(moved / (seconds - before.0).max(1e-4));
                bounds = corners.iter().copied().fold(bounds, Bounds::including);
                weights.iter_mut().zip(&palette.weights).for_each(|(most, it)| *most = it.abs().max(*most));
                before = (seconds, corners);
            }
            let freedom =
                |node| Freedom::round(poses.iter().filter_map(|it| it.transform(node)).map(Freedom::of));
            runs.push((0..self.nodes().len()).map(freedom).collect());
        }
        let nodes = (0..self.nodes().len()).map(|node| Freedom::round(runs.iter().map(|run| run[node])));
        Travel {
            bounds,
            speed,
            duration: self.clips().get(clip).map_or(0.0, Clip::duration),
            nodes: nodes.collect(),
            weights,
        }
    }

    /// Each clip's, and then that of the rest pose.
    pub(crate) fn travels(&self) -> &[Travel] {
        let make = || (0..=self.clips().len()).into_par_iter().map(|clip| self.travel(clip)).collect();
        once::<Vec<Travel>>(&self.geometry().cache.travels, make)
    }

    /// A clip's duration in seconds, and how fast it moves its fastest vertex, in model units a second.
    #[doc(hidden)]
    #[inline]
    pub fn clip_pace(&self, clip: usize) -> Option<[f32; 2]> {
        self.clips().get(clip)?;
        self.travels().get(clip).map(|travel| [travel.duration, travel.speed])
    }

    fn freedoms(&self, travels: &[&Travel]) -> Vec<Freedom> {
        (0..self.nodes().len()).map(|node| Freedom::round(travels.iter().map(|it| it.nodes[node]))).collect()
    }

    /// Spheres that hold every level in any blend of these clips.
    pub(crate) fn blend_spheres(&self, travels: &[&Travel]) -> Vec<Sphere> {
        let freedoms = self.freedoms(travels);
        let weight = |index: usize| travels.iter().map(|it| it.weights[index]).fold(0.0, f32::max);
        let carried = |(joint, bounds): (usize, Bounds)| {
            let (node, bind) = self.skeleton().entry(joint);
            let centre = bind.transform_point3(bounds.centre());
            let radius = bounds.corners().map(|it| bind.transform_point3(it).distance(centre));
            let own = Sphere { centre, radius: radius.into_iter().fold(0.0, f32::max) };
            self.line(node).fold(own, |sphere, node| freedoms[node].carry(sphere))
        };
        self.reach().iter().flat_map(|reach| reach.boxes(weight)).map(carried).collect()
    }

    /// A box that holds every level while it plays the chosen clips, and blends of them if it `blends`. `None` stands for
    /// the rest pose.
    #[doc(hidden)]
    pub fn bounds_playing(&self, is_played: impl Fn(Option<usize>) -> bool, blends: bool) -> Bounds {
        let is_chosen = |&(clip, _): &(usize, _)| is_played((clip < self.clips().len()).then_some(clip));
        let travels: Vec<_> = self.travels().iter().enumerate().filter(is_chosen).map(|it| it.1).collect();
        let mut bounds = travels.iter().map(|it| it.bounds).fold(Bounds::EMPTY, Bounds::union);
        if blends && !travels.is_empty() {
            let corners = |Sphere { centre, radius }| [centre - radius, centre + radius];
            bounds = Bounds::of(self.blend_spheres(&travels).into_iter().flat_map(corners));
        }
        // An arc bulges a little between two samples of a clip.
        let bounds = bounds.or_origin();
        let margin = bounds.size().length() * 0.005;
        Bounds { min: bounds.min - margin, max: bounds.max + margin }
    }

    /// A sphere in model space that holds one in a node's space, in any clip or blend; and the least and the most that
    /// the node may be scaled by.
    #[doc(hidden)]
    pub fn sweep(&self, node: usize, sphere: Sphere) -> (Sphere, [f32; 2]) {
        self.line(Some(node)).fold((sphere, [1.0; 2]), |(sphere, [least, most]), node| {
            let freedom = Freedom::round(self.travels().iter().map(|it| it.nodes[node]));
            let smallest = freedom.scale.min.max(-freedom.scale.max).max(Vec3::ZERO).min_element();
            (freedom.carry(sphere), [least * smallest, most * freedom.largest_scale()])
        })
    }

    /// Whether some clip mirrors a node that is not mirrored at rest, or the other way round.
    #[doc(hidden)]
    pub fn turns_inside_out(&self) -> bool {
        let flips = |(freedom, node): (&Freedom, &crate::Node)| {
            let (signs, Bounds { min, max }) = (node.scale.signum(), freedom.scale);
            (min * signs).min(max * signs).min_element() < -1e-3 * freedom.largest_scale()
        };
        !self.clips().is_empty()
            && self.travels().iter().any(|it| it.nodes.iter().zip(self.nodes()).any(flips))
    }
}
