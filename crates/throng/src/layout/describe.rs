//! Describes Rust structs well enough to write their WGSL twins, and functions that load them.

use std::fmt::Write;

use glam::{IVec3, Mat4, Vec2, Vec3, Vec4};

#[derive(Clone, Copy)]
pub enum Type {
    /// By its WGSL name.
    Scalar(&'static str),
    Vector(&'static str, usize),
    Matrix,
    Array(&'static Type, usize),
    Struct(&'static Description),
}

pub struct Description {
    pub name: &'static str,
    pub bytes: usize,
    pub fields: &'static [Field],
}

pub struct Field {
    pub name: &'static str,
    /// In bytes.
    pub offset: usize,
    pub kind: Type,
}

/// A type that WGSL has too.
pub trait Shared: Sized {
    const TYPE: Type;
    /// Its size in the `work` and `counts` buffers.
    const WORDS: u32 = size_of::<Self>() as u32 / 4;
    /// Its size in the `tables` and `vertices` buffers.
    const ROWS: u32 = size_of::<Self>() as u32 / 16;
}

macro_rules! plain {
    ($($name:ty => $kind:expr,)+) => {$(
        impl Shared for $name {
            const TYPE: Type = $kind;
        }
    )+};
}

plain! {
    u32 => Type::Scalar("u32"),
    i32 => Type::Scalar("i32"),
    f32 => Type::Scalar("f32"),
    Vec2 => Type::Vector("f32", 2),
    Vec3 => Type::Vector("f32", 3),
    Vec4 => Type::Vector("f32", 4),
    IVec3 => Type::Vector("i32", 3),
    Mat4 => Type::Matrix,
}

impl<T: Shared, const N: usize> Shared for [T; N] {
    const TYPE: Type = match T::TYPE {
        Type::Scalar(scalar) if N <= 4 => Type::Vector(scalar, N),
        _ => Type::Array(&T::TYPE, N),
    };
}

pub const fn type_of<S, T: Shared>(_field: fn(&S) -> &T) -> Type {
    T::TYPE
}

/// Shares a struct that is defined elsewhere.
macro_rules! describe {
    ($type:ty as $name:ident { $($field:ident),+ }) => {
        impl $crate::layout::describe::Shared for $type {
            const TYPE: $crate::layout::describe::Type =
                $crate::layout::describe::Type::Struct(&$crate::layout::describe::Description {
                    name: stringify!($name),
                    bytes: size_of::<$type>(),
                    fields: &[$($crate::layout::describe::Field {
                        name: stringify!($field),
                        offset: std::mem::offset_of!($type, $field),
                        kind: $crate::layout::describe::type_of(|whole: &$type| &whole.$field),
                    }),+],
                });
        }
    };
}

/// Defines structs for both languages, and a list of them.
macro_rules! structs {
    ($list:ident: $($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)+ })+) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub struct $name {
                $($(#[$field_doc])* pub $field: $type,)+
            }

            impl Default for $name {
                fn default() -> Self {
                    bytemuck::Zeroable::zeroed()
                }
            }

            $crate::layout::describe::describe!($name as $name { $($field),+ });
        )+
        pub const $list: &[$crate::layout::describe::Type] =
            &[$(<$name as $crate::layout::describe::Shared>::TYPE),+];
    };
}

/// Defines `u32` constants for both languages, and a list of them.
macro_rules! constants {
    ($list:ident: $($(#[$doc:meta])* $name:ident = $value:expr;)+) => {
        $($(#[$doc])* pub const $name: u32 = $value;)+
        pub const $list: &[(&str, u32)] = &[$((stringify!($name), $name)),+];
    };
}

pub(super) use {constants, describe, structs};

impl Type {
    pub fn description(self) -> Option<&'static Description> {
        if let Self::Struct(description) = self { Some(description) } else { None }
    }

    fn name(self) -> String {
        match self {
            Self::Scalar(scalar) => scalar.into(),
            Self::Vector(scalar, length) => format!("vec{length}<{scalar}>"),
            Self::Matrix => "mat4x4f".into(),
            Self::Array(element, length) => format!("array<{}, {length}>", element.name()),
            Self::Struct(description) => description.name.into(),
        }
    }

    fn words(self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Vector(_, length) => length,
            Self::Matrix => 16,
            Self::Array(element, length) => element.words() * length,
            Self::Struct(description) => description.bytes / 4,
        }
    }

    /// An expression for the value that starts at word `first`. `read` gives up to four words, within one row.
    fn value(self, first: usize, read: &dyn Fn(usize, usize) -> String) -> String {
        let built = |parts: Vec<String>| format!("{}({})", self.name(), parts.join(", "));
        match self {
            Self::Scalar("u32") | Self::Vector("u32", _) => read(first, self.words()),
            Self::Scalar(_) | Self::Vector(..) => {
                format!("bitcast<{}>({})", self.name(), read(first, self.words()))
            }
            Self::Matrix => built((0..4).map(|column| Vec4::TYPE.value(first + 4 * column, read)).collect()),
            Self::Array(element, length) => {
                built((0..length).map(|index| element.value(first + index * element.words(), read)).collect())
            }
            Self::Struct(Description { fields, .. }) => {
                built(fields.iter().map(|field| field.kind.value(first + field.offset / 4, read)).collect())
            }
        }
    }

    /// An expression for each word of the value at `path`.
    fn words_of(self, path: &str) -> Vec<String> {
        let each = |element: Self, length| -> Vec<_> {
            (0..length).flat_map(|index| element.words_of(&format!("{path}[{index}]"))).collect()
        };
        match self {
            Self::Scalar("u32") => vec![path.into()],
            Self::Scalar(_) => vec![format!("bitcast<u32>({path})")],
            Self::Vector(scalar, length) => each(Self::Scalar(scalar), length),
            Self::Matrix => each(Vec4::TYPE, 4),
            Self::Array(element, length) => each(*element, length),
            Self::Struct(Description { fields, .. }) => {
                fields.iter().flat_map(|it| it.kind.words_of(&format!("{path}.{}", it.name))).collect()
            }
        }
    }
}

impl Description {
    pub fn declaration(&self) -> String {
        let fields: Vec<_> =
            self.fields.iter().map(|field| format!("{}: {}", field.name, field.kind.name())).collect();
        format!("struct {} {{ {} }}\n", self.name, fields.join(", "))
    }

    /// `NAME_WORDS`, and `NAME_FIELD` for the word at which each field starts.
    pub fn word_offsets(&self) -> String {
        let words = self.fields.iter().map(|field| (field.name, field.offset / 4));
        words.chain([("words", self.bytes / 4)]).fold(String::new(), |mut all, (name, word)| {
            _ = writeln!(all, "const {}_{} = {word}u;", self.name.to_uppercase(), name.to_uppercase());
            all
        })
    }

    /// `load_name(at)`, which reads one from a buffer of `u32`.
    pub fn word_loader(&'static self, buffer: &str) -> String {
        let read = |first: usize, count: usize| {
            let words: Vec<_> =
                (first..first + count).map(|word| format!("{buffer}[at + {word}u]")).collect();
            if count == 1 { words.concat() } else { format!("vec{count}u({})", words.join(", ")) }
        };
        self.loader("", &read)
    }

    /// `NAME_ROWS`, and `load_name(at)`, which reads one from rows of `vec4u`. `fetch` is the code on either side of a row's number.
    pub fn row_loader(&'static self, [before, after]: [&str; 2]) -> String {
        let rows: Vec<_> =
            (0..self.bytes / 16).map(|row| format!("let row{row} = {before}at + {row}u{after}; ")).collect();
        let read = |first: usize, count: usize| format!("row{}.{}", first / 4, &"xyzw"[first % 4..][..count]);
        format!(
            "const {}_ROWS = {}u;\n{}",
            self.name.to_uppercase(),
            rows.len(),
            self.loader(&rows.concat(), &read)
        )
    }

    /// `store_name(at, it)`, which writes one to a buffer of `vec4u`.
    pub fn row_storer(&'static self, buffer: &str) -> String {
        let words = Type::Struct(self).words_of("it");
        let row = |(row, words): (usize, &[String])| {
            format!("{buffer}[at + {row}u] = vec4u({}); ", words.join(", "))
        };
        let rows: String = words.chunks(4).enumerate().map(row).collect();
        format!("fn store_{}(at: u32, it: {}) {{ {rows}}}\n", self.name.to_lowercase(), self.name)
    }

    fn loader(&'static self, first_lines: &str, read: &dyn Fn(usize, usize) -> String) -> String {
        let (name, value) = (self.name, Type::Struct(self).value(0, read));
        format!("fn load_{}(at: u32) -> {name} {{ {first_lines}return {value}; }}\n", name.to_lowercase())
    }
}
