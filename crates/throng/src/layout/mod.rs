//! Each struct and constant that Rust and WGSL share, defined once. The WGSL is written from these definitions.

pub mod describe;
pub mod light;
pub mod tables;
pub mod uniforms;
pub mod work;

use std::sync::LazyLock;

use self::describe::{Description, Type};

pub fn descriptions(list: &'static [Type]) -> impl Iterator<Item = &'static Description> {
    list.iter().filter_map(|kind| kind.description())
}

fn structs() -> impl Iterator<Item = &'static Description> {
    [
        light::STRUCTS,
        uniforms::STRUCTS,
        tables::INSTANCES,
        tables::SCATTER,
        tables::GEOMETRY,
        tables::ROWS,
        tables::CHANGES,
        work::WORK,
        work::COUNTS,
        work::ELEMENTS,
        work::QUEUED,
    ]
    .into_iter()
    .flat_map(descriptions)
}

/// Every struct and constant, a line each.
pub static WGSL: LazyLock<String> = LazyLock::new(|| {
    let integers = [light::CONSTANTS, uniforms::CONSTANTS, tables::CONSTANTS, work::CONSTANTS].concat();
    let integers = integers.iter().map(|(name, value)| format!("const {name} = {value}u;\n"));
    let floats = tables::FLOATS
        .iter()
        .chain(light::FLOATS)
        .map(|(name, value)| format!("const {name} = {value:?};\n"));
    let in_words = [work::WORK, work::COUNTS, tables::SCATTER].into_iter().flat_map(descriptions);
    integers
        .chain(floats)
        .chain(structs().map(Description::declaration))
        .chain(in_words.map(Description::word_offsets))
        .collect()
});

#[cfg(test)]
mod tests {
    use naga::TypeInner;

    use super::*;

    #[test]
    fn every_struct_has_the_size_and_offsets_that_naga_gives_it() {
        let module = naga::front::wgsl::parse_str(&WGSL).unwrap();
        for description in structs() {
            let (_, found) =
                module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(description.name)).unwrap();
            let TypeInner::Struct { members, span } = &found.inner else { panic!("{}", description.name) };
            let found: Vec<_> =
                members.iter().map(|it| (it.name.as_deref().unwrap(), it.offset as usize)).collect();
            let expected: Vec<_> =
                description.fields.iter().map(|field| (field.name, field.offset)).collect();
            assert_eq!((found, *span as usize), (expected, description.bytes), "{}", description.name);
        }
    }
}
