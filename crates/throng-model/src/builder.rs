use crate::error::{ModelError, finite, in_range, same_length};
use crate::model::Geometry;
use crate::{Clip, Material, Model, Node, Part, Skin};

/// Collects the pieces of a model, and checks that they fit together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelBuilder {
    materials: Vec<Material>,
    nodes: Vec<Node>,
    skins: Vec<Skin>,
    clips: Vec<Clip>,
    parts: Vec<Part>,
}

fn append<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

impl Model {
    /// Starts a model of several parts, or one with nodes, skins and clips.
    pub fn builder() -> ModelBuilder {
        ModelBuilder::default()
    }
}

impl ModelBuilder {
    /// Adds a material and returns its slot.
    pub fn material(&mut self, material: Material) -> usize {
        append(&mut self.materials, material)
    }

    /// Adds a node and returns its index. Its parent may be added later.
    pub fn node(&mut self, node: Node) -> usize {
        append(&mut self.nodes, node)
    }

    /// Adds a skin and returns its index.
    pub fn skin(&mut self, skin: Skin) -> usize {
        append(&mut self.skins, skin)
    }

    /// Adds a clip.
    pub fn clip(&mut self, clip: Clip) {
        self.clips.push(clip);
    }

    /// Adds a part.
    pub fn part(&mut self, part: Part) {
        self.parts.push(part);
    }

    /// The model, with no levels yet. Fails on a cycle of nodes, an index out of range or a number that is not finite.
    pub fn build(self) -> Result<Model, ModelError> {
        check_nodes(&self.nodes)?;
        for skin in &self.skins {
            same_length("a skin's inverse bind matrix list", skin.inverse_binds.len(), skin.joints.len())?;
            finite("a skin's inverse bind matrices", bytemuck::cast_slice(&skin.inverse_binds))?;
            skin.joints.iter().try_for_each(|&node| in_range("joint node", node, self.nodes.len()))?;
        }
        self.clips
            .iter()
            .flat_map(|clip| &clip.channels)
            .try_for_each(|channel| channel.check(self.nodes.len()))?;
        let geometry = Geometry::new(self.parts, self.nodes, self.skins, self.clips);
        geometry.levels[0]
            .parts
            .iter()
            .try_for_each(|part| geometry.check_part(part, self.materials.len()))?;
        let model = Model::assemble(geometry, self.materials);
        if !model.rest_palette().joints.iter().all(|matrix| matrix.is_finite()) {
            return Err(ModelError::NotFinite("the nodes' combined transforms"));
        }
        Ok(model)
    }
}

fn check_nodes(nodes: &[Node]) -> Result<(), ModelError> {
    let mut reached_from = vec![None; nodes.len()];
    for (start, node) in nodes.iter().enumerate() {
        if !(node.translation.is_finite() && node.rotation.is_finite() && node.scale.is_finite()) {
            return Err(ModelError::NotFinite("a node's transform"));
        }
        finite("a node's morph weights", &node.weights)?;
        let mut next = Some(start);
        while let Some(index) = next {
            in_range("parent node", index, nodes.len())?;
            match reached_from[index] {
                Some(walk) if walk == start => return Err(ModelError::NodeCycle(index)),
                Some(_) => break,
                None => reached_from[index] = Some(start),
            }
            next = nodes[index].parent;
        }
    }
    Ok(())
}
