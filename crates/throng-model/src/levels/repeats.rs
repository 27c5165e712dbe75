//! Meshes that several nodes use. Each is simplified once, and judged among a few of its copies.

use glam::{Affine3A, Mat3A, Vec3};

use super::borders::contacts;
use super::figure::Source;
use super::topology::first_equal;
use crate::model::Geometry;
use crate::{Bounds, Mesh, Model, Part};

/// Copies may add this many triangles to the sample, besides as many as the distinct meshes have.
const SPARE_TRIANGLES: usize = 4000;
/// The widest gap between the distinct meshes and a copy in the sample, as a share of their diameter.
const NEAR: f32 = 0.25;

/// A model, less those copies of its meshes that would only repeat the work.
pub(super) struct Sample {
    pub model: Model,
    /// For each of its parts, the part that is simplified in its stead: often itself.
    pub leaders: Vec<usize>,
    /// Whether each of its parts has copies in the whole model.
    pub repeated: Vec<bool>,
    /// Where the whole model's parts meet at open edges, as vertices of their leaders.
    pub contacts: Vec<[Source; 2]>,
    /// The leader of each part of the whole model.
    leaders_of_whole: Vec<usize>,
}

fn size(basis: Mat3A) -> f32 {
    basis.x_axis.length().max(basis.y_axis.length()).max(basis.z_axis.length())
}

impl Sample {
    pub fn of(whole: &Model) -> Self {
        let parts = whole.parts();
        let groups =
            first_equal(parts.len(), |i| (parts[i].mesh.identity(), parts[i].material, parts[i].skin));
        let group = |part: usize| groups[part] as usize;
        // The largest copy leads, so that no other has a greater error.
        let (mut leaders, mut copies): (Vec<usize>, _) = ((0..parts.len()).collect(), vec![0; parts.len()]);
        let sizes: Vec<f32> = parts.iter().map(|part| size(whole.placement(part).matrix3)).collect();
        for part in 0..parts.len() {
            copies[group(part)] += 1;
            if sizes[part] > sizes[leaders[group(part)]] * 1.001 {
                leaders[group(part)] = part;
            }
        }
        let leader = |part: usize| leaders[group(part)];

        let triangles = |part: &usize| parts[*part].mesh.triangles();
        let (mut kept, mut followers): (Vec<usize>, Vec<usize>) =
            (0..parts.len()).partition(|&i| leader(i) == i);
        if let Some(focus) = followers.iter().copied().max_by_key(triangles).map(leader) {
            let origin = |part: usize| Vec3::from(whole.placement(&parts[part]).translation);
            // Copies that stand apart hide little of each other, and only make the judge's pictures of them small.
            let mut boxes = vec![Bounds::EMPTY; parts.len()];
            for &part in &kept {
                boxes[part] =
                    Bounds::of(parts[part].mesh.vertices().positions.iter().map(|&point| point.into()));
            }
            let extent = |&part: &usize| boxes[leader(part)].transformed(&whole.placement(&parts[part]));
            let core = kept.iter().map(extent).fold(Bounds::EMPTY, Bounds::union);
            let is_near = |other: Bounds| {
                let gap = (other.min - core.max).max(core.min - other.max).max_element();
                gap <= NEAR * core.size().length()
            };
            followers.retain(|part| is_near(extent(part)));
            followers.sort_by_cached_key(|&part| origin(part).distance_squared(origin(focus)).to_bits());
        }
        let mut spare = SPARE_TRIANGLES + kept.iter().map(triangles).sum::<usize>();
        kept.extend(
            followers
                .iter()
                .take_while(|part| spare.checked_sub(triangles(part)).map(|left| spare = left).is_some()),
        );
        kept.sort_unstable();

        let in_sample = |part: usize| kept.partition_point(|&other| other < leader(part));
        let led = |source: Source| Source { part: in_sample(source.part as usize) as u32, ..source };
        let model = if kept.len() == parts.len() {
            whole.clone()
        } else {
            let parts = kept.iter().map(|&part| parts[part].clone()).collect();
            let geometry =
                Geometry::new(parts, whole.nodes().to_vec(), whole.skins().to_vec(), whole.clips().to_vec());
            Model::assemble(geometry, whole.materials().to_vec())
        };
        Self {
            model,
            leaders: kept.iter().map(|&part| in_sample(part)).collect(),
            repeated: kept.iter().map(|&part| copies[group(part)] > 1).collect(),
            contacts: contacts(whole, parts).into_iter().map(|pair| pair.map(led)).collect(),
            leaders_of_whole: (0..parts.len()).map(in_sample).collect(),
        }
    }

    pub fn is_whole(&self) -> bool {
        self.leaders.len() == self.leaders_of_whole.len()
    }

    pub fn leads(&self, part: usize) -> bool {
        self.leaders[part] == part
    }

    /// The triangles of those that lead, in a version of the sample's parts.
    pub fn leading_triangles(&self, parts: &[Part]) -> usize {
        let leading = parts.iter().enumerate().filter(|&(index, _)| self.leads(index));
        leading.map(|(_, part)| part.mesh.triangles()).sum()
    }

    /// From where a part's leader is, at rest, to where the part is.
    pub fn shift_from_leader(&self, part: usize) -> Affine3A {
        let [own, leader] = [part, self.leaders[part]].map(|i| self.model.placement(&self.model.parts()[i]));
        if self.leads(part) { Affine3A::IDENTITY } else { own * leader.inverse() }
    }

    /// The sample's parts, each with the mesh that its leader is given.
    pub fn with_meshes(&self, mut mesh_for: impl FnMut(usize) -> Mesh) -> Vec<Part> {
        let parts = self.model.parts();
        let meshes: Vec<Option<Mesh>> =
            (0..parts.len()).map(|i| self.leads(i).then(|| mesh_for(i))).collect();
        let led = parts.iter().zip(&self.leaders);
        led.filter_map(|(part, &leader)| Some(part.with_mesh(meshes[leader].clone()?))).collect()
    }

    /// The whole model's parts, from the sample's.
    pub fn spread(&self, whole: &Model, parts: &[Part]) -> Vec<Part> {
        let led = whole.parts().iter().zip(&self.leaders_of_whole);
        led.map(|(part, &leader)| part.with_mesh(parts[leader].mesh.clone())).collect()
    }
}
