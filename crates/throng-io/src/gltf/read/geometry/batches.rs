//! Meshes that are drawn as instances: by `EXT_mesh_gpu_instancing`, or because nodes repeat them.

use glam::{DAffine3, Vec3};
use throng_model::{Clip, Node, Part};

use super::Reader;
use crate::gltf::json::{Properties, label};
use crate::gltf::level_table::LevelTable;
use crate::gltf::read::layout::Placed;
use crate::gltf::read::repeats::Repeat;
use crate::gltf::read::shape::{Copies, InstancedShape, Shape};
use crate::gltf::read::switching::{self, MOST_SIMPLER_LEVELS};
use crate::{Error, limits};

impl Reader<'_> {
    pub(super) fn read_batch(&mut self, placed: &Placed, clips: &[Clip]) -> Result<InstancedShape, Error> {
        let (file_node, json) = (placed.file_node, self.node(placed.file_node));
        let line: Vec<usize> = self.layout.line(placed.model_node).collect();
        if clips.iter().flat_map(|clip| &clip.channels).any(|channel| line.contains(&channel.node)) {
            self.warnings
                .add(format!("{} is animated, but its instances stay still", label("node", file_node, json)));
        }
        let stand_ins = &self.hierarchy.stand_ins[file_node][..self.simpler_levels(&[*placed])];
        let mesh_of = |&node: &usize| {
            self.node(node).whole("mesh").map_err(|error| error.within(label("node", node, self.node(node))))
        };
        let meshes = [&file_node].into_iter().chain(stand_ins).map(mesh_of).collect::<Result<Vec<_>, _>>()?;
        let (world, own) = (self.layout.world(placed.model_node), &self.instances[&file_node]);
        let copies = Copies {
            transforms: own.transforms.iter().map(|instance| world * instance.as_daffine3()).collect(),
            colours: own.colours.clone(),
            names: vec![self.layout.name_of(placed.model_node).to_owned()],
            are_nodes: false,
        };
        let table = switching::own_table(json, self.warnings);
        self.instanced(vec![file_node], &meshes, table, copies)
    }

    pub(super) fn read_repeat(
        &mut self,
        Repeat { meshes, nodes, .. }: &Repeat,
    ) -> Result<InstancedShape, Error> {
        let copies = Copies {
            transforms: nodes.iter().map(|placed| self.layout.world(placed.model_node)).collect(),
            colours: Vec::new(),
            names: nodes.iter().map(|placed| self.layout.name_of(placed.model_node).to_owned()).collect(),
            are_nodes: true,
        };
        let table = meshes[0]
            .and_then(|mesh| switching::mesh_table(&self.document.json["meshes"][mesh], self.warnings));
        let meshes = &meshes[..meshes.len().min(MOST_SIMPLER_LEVELS + 1)];
        self.instanced(nodes.iter().map(|placed| placed.file_node).collect(), meshes, table, copies)
    }

    /// `meshes` are those of each level.
    fn instanced(
        &mut self,
        file_nodes: Vec<usize>,
        meshes: &[Option<usize>],
        table: Option<LevelTable>,
        copies: Copies,
    ) -> Result<InstancedShape, Error> {
        let (first, json) = (file_nodes[0], self.node(file_nodes[0]));
        let is_sound = |transform: &DAffine3| transform.as_affine3a().is_finite();
        if !copies.transforms.iter().all(is_sound) {
            return Err(
                Error::malformed("its instances' transforms overflow").within(label("node", first, json))
            );
        }
        let mut levels = Vec::new();
        for &mesh in if self.options.keeps_levels { meshes } else { &meshes[..1] } {
            let parts =
                self.primitives(mesh, first)?.into_iter().map(|it| Ok(self.part(it, first)?.with_node(0)));
            let parts: Vec<Part> = parts.collect::<Result<_, Error>>()?;
            let triangles = parts.iter().map(|part| part.mesh.triangles() as u64).sum();
            limits::check("triangles", triangles, self.budget.limits.triangles)?;
            levels.push(parts);
        }
        let mut node = Node::new(json.name(), None, Vec3::ZERO);
        node.weights = self.weights_of(json)?;
        let table = switching::choose(self.kept(table), levels.len() - 1, &[json], self.warnings);
        let shape = Shape { levels, table, nodes: vec![node], skins: Vec::new(), clips: Vec::new() };
        Ok(InstancedShape { file_nodes, shape, copies })
    }
}
