//! `EXT_mesh_gpu_instancing`.

use glam::{Affine3A, DVec3, Mat3A, Quat, Vec3, Vec3A};
use serde_json::Value;
use throng_model::{Mesh, MorphTarget, Vertices};

use crate::Error;
use crate::gltf::json::Properties;
use crate::gltf::{Accessor, Document, tidy};
use crate::limits::{self, Budget};

pub(super) struct Instances {
    /// Within their node.
    pub transforms: Vec<Affine3A>,
    /// Linear RGB for each, or empty.
    pub colours: Vec<[f32; 3]>,
}

/// `None` if the extension has no attributes.
pub(super) fn read(
    document: &Document,
    extension: &Value,
    budget: &Budget,
) -> Result<Option<Instances>, Error> {
    let attributes = &extension["attributes"];
    let mut count = None;
    for (name, _) in extension.entries("attributes") {
        let index = attributes.required(name)?;
        let stated = document.json.item("accessors", index)?.required("count")?;
        limits::check("instances", stated as u64, budget.limits.instances)?;
        Accessor::open(document, index, budget)?;
        if *count.get_or_insert(stated) != stated {
            return Err(Error::malformed("its attributes have different counts"));
        }
    }
    let Some(count) = count else { return Ok(None) };
    budget.spend(count, size_of::<Affine3A>())?;
    let open =
        |name| attributes.whole(name)?.map(|index| Accessor::open(document, index, budget)).transpose();
    let translations =
        open("TRANSLATION")?.map(|accessor| accessor.vectors()).transpose()?.unwrap_or_default();
    let rotations = open("ROTATION")?.map(|accessor| accessor.vectors()).transpose()?.unwrap_or_default();
    let scales = open("SCALE")?.map(|accessor| accessor.vectors()).transpose()?.unwrap_or_default();
    let transform = |index: usize| {
        let transform = Affine3A::from_scale_rotation_translation(
            scales.get(index).map_or(Vec3::ONE, |scale| Vec3::from_array(*scale)),
            rotations.get(index).map_or(Quat::IDENTITY, |q| Quat::from_array(tidy::rotation(*q))),
            translations.get(index).map_or(Vec3::ZERO, |offset| Vec3::from_array(*offset)),
        );
        let broken = || Error::malformed(format!("instance {index} has a number that is infinite or NaN"));
        transform.is_finite().then_some(transform).ok_or_else(broken)
    };
    let colours = open("_COLOR_0")?.filter(|accessor| matches!(accessor.width, 3 | 4));
    let colours = colours.map(|accessor| accessor.vectors_of_four()).transpose()?.unwrap_or_default();
    let colour = |[r, g, b, _]: [f32; 4]| {
        [r, g, b].map(|channel| if channel.is_finite() { channel.max(0.0) } else { 1.0 })
    };
    let transforms = (0..count).map(transform).collect::<Result<_, _>>()?;
    Ok(Some(Instances { transforms, colours: colours.into_iter().map(colour).collect() }))
}

/// One mesh that holds a copy of `mesh` for each instance, measured from `pivot`.
pub(super) fn merge(
    mesh: &Mesh,
    Instances { transforms, colours }: &Instances,
    pivot: DVec3,
) -> Result<Mesh, Error> {
    let one = mesh.vertices();
    let copies = transforms.len();
    let mut all = Vertices::default();
    (all.uv0, all.uv1, all.colours) =
        (one.uv0.repeat(copies), one.uv1.repeat(copies), one.colours.repeat(copies));
    if !colours.is_empty() {
        all.colours.resize(one.len() * copies, [1.0; 4]);
        for (own, colour) in all.colours.chunks_mut(one.len().max(1)).zip(colours) {
            own.iter_mut().for_each(|own| (0..3).for_each(|channel| own[channel] *= colour[channel]));
        }
    }
    all.targets = vec![MorphTarget::default(); one.targets.len()];
    let mut indices = Vec::with_capacity(mesh.indices().len() * copies);
    for transform in transforms {
        let transform =
            Affine3A { translation: (transform.translation.as_dvec3() - pivot).as_vec3a(), ..*transform };
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
        let side = transform.matrix3.determinant().signum();
        let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * side;
        let for_normals = cofactors
            * (1.0
                / [0, 1, 2]
                    .map(|axis| cofactors.col(axis).length())
                    .into_iter()
                    .fold(f32::MIN_POSITIVE, f32::max));
        let turned = |matrix: Mat3A| move |vector: &[f32; 3]| (matrix * Vec3A::from(*vector)).to_array();

        let first = all.len() as u32;
        let winding = if side < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        indices.extend(
            mesh.indices()
                .chunks_exact(3)
                .flat_map(|triangle| winding.map(|corner| first + triangle[corner])),
        );
        all.positions
            .extend(one.positions.iter().map(|point| transform.transform_point3((*point).into()).to_array()));
        all.normals.extend(one.normals.iter().map(turned(for_normals)));
        let tangent =
            |t: &[f32; 4]| (transform.matrix3 * Vec3A::from_slice(t)).extend(t[3] * side).to_array();
        all.tangents.extend(one.tangents.iter().map(tangent));
        for (to, from) in all.targets.iter_mut().zip(&one.targets) {
            to.positions.extend(from.positions.iter().map(turned(transform.matrix3)));
            to.normals.extend(from.normals.iter().map(turned(for_normals)));
        }
    }
    tidy::vertices(&mut all);
    Ok(Mesh::new(all, indices)?)
}
