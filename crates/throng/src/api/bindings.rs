//! A run of bindings in a host's bind group, counted from the number that it chooses.

use wgpu::{BindGroupEntry, BindGroupLayoutEntry, BindingResource, BindingType, ShaderStages};

pub(super) fn declarations(group: u32, binding: u32, variables: &[&str]) -> String {
    let declare = |(number, variable): (u32, &&str)| {
        format!("@group({group}) @binding({}) {variable};\n", binding.wrapping_add(number))
    };
    (0..).zip(variables).map(declare).collect()
}

pub(super) fn layout<const N: usize>(
    binding: u32,
    visibility: ShaderStages,
    types: [BindingType; N],
) -> [BindGroupLayoutEntry; N] {
    std::array::from_fn(|at| BindGroupLayoutEntry {
        binding: binding.wrapping_add(at as u32),
        visibility,
        ty: types[at],
        count: None,
    })
}

pub(super) fn entries<const N: usize>(
    binding: u32,
    resources: [BindingResource<'_>; N],
) -> [BindGroupEntry<'_>; N] {
    std::array::from_fn(|at| BindGroupEntry {
        binding: binding.wrapping_add(at as u32),
        resource: resources[at].clone(),
    })
}
