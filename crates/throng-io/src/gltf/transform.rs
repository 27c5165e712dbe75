//! A node's place within its parent.

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4, Mat3, Mat4, Quat, Vec3};
use serde_json::Value;
use throng_model::Node;

use super::json::Properties;
use super::tidy;
use crate::Error;
use crate::warnings::Warnings;

/// A node's name and transform.
pub(super) fn read_node(json: &Value, warnings: &mut Warnings) -> Result<Node, Error> {
    let mut node = Node::new(json.name(), None, json.vector("translation")?.unwrap_or_default().into());
    node.rotation = json.vector("rotation")?.map_or(Quat::IDENTITY, |q| Quat::from_array(tidy::rotation(q)));
    node.scale = json.vector("scale")?.map_or(Vec3::ONE, Vec3::from);
    let matrix = json.vector("matrix")?.map(|matrix| Mat4::from_cols_array(&matrix));
    if let Some(matrix) = matrix.filter(|matrix| *matrix != Mat4::IDENTITY) {
        let linear = Mat3::from_mat4(matrix);
        (node.scale, node.rotation) = decompose(linear);
        node.translation = matrix.w_axis.truncate();
        if !is_made_of(linear, &node) {
            warnings.add(format!("the matrix of node \"{:.80}\" has a shear, which is left out", node.name));
        }
    }
    Ok(node)
}

fn is_made_of(linear: Mat3, node: &Node) -> bool {
    let rebuilt = Mat3::from_quat(node.rotation) * Mat3::from_diagonal(node.scale);
    rebuilt.abs_diff_eq(linear, node.scale.abs().max_element() * 1e-3)
}

/// The transform of a `node` that was read from `json`, in double precision.
pub(super) fn read_exact(json: &Value, node: &Node) -> Result<DAffine3, Error> {
    let matrix = json.exact("matrix")?.map(|matrix| DMat4::from_cols_array(&matrix));
    let (scale, rotation, translation) = match matrix.filter(|matrix| *matrix != DMat4::IDENTITY) {
        Some(matrix) if is_made_of(Mat3::from_mat4(matrix.as_mat4()), node) => {
            let [x, y, z, w] = [0, 1, 2, 3].map(|column| matrix.col(column).truncate());
            return Ok(DAffine3::from_cols(x, y, z, w));
        }
        Some(matrix) => (node.scale.as_dvec3(), node.rotation.as_dquat(), matrix.w_axis.truncate()),
        None => (
            json.exact("scale")?.map_or(DVec3::ONE, DVec3::from),
            DQuat::from_vec4(json.exact("rotation")?.map_or(DVec4::W, DVec4::from).normalize_or(DVec4::W)),
            json.exact("translation")?.unwrap_or_default().into(),
        ),
    };
    Ok(DAffine3::from_scale_rotation_translation(scale, rotation, translation))
}

/// Unlike glam's, this copes with a flattened axis.
fn decompose(linear: Mat3) -> (Vec3, Quat) {
    let columns = [linear.x_axis, linear.y_axis, linear.z_axis];
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| columns[b].length_squared().total_cmp(&columns[a].length_squared()));
    let [longest, middle, shortest] = order;
    let mut axes = Vec3::AXES;
    axes[longest] = columns[longest].normalize_or(axes[longest]);
    let across = columns[middle] - axes[longest] * columns[middle].dot(axes[longest]);
    axes[middle] = across.normalize_or(axes[longest].any_orthonormal_vector());
    axes[shortest] = axes[(shortest + 1) % 3].cross(axes[(shortest + 2) % 3]);
    let scale = Vec3::from_array([0, 1, 2].map(|axis| columns[axis].dot(axes[axis])));
    let rotation = Quat::from_mat3(&Mat3::from_cols(axes[0], axes[1], axes[2]));
    (scale, Quat::from_array(tidy::rotation(rotation.to_array())))
}
