//! Checks a user's WGSL before wgpu sees it, and fits it in beside Throng's own.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use throng_scene::Shader;
use throng_scene::internal::{Token, declarations, has_world_hook, tokens};
use wgpu::naga;
use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};

use super::compose::{self, STAND_INS};
use super::flags::Flags;
use super::programs::Program;

/// A user's WGSL that is known to compile.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Hooks {
    pub source: Arc<str>,
    /// Which of `STAND_INS` it declares.
    pub declared: [bool; 4],
    pub has_world_hook: bool,
    pub has_loops: bool,
    /// Whether it calls `instance_data`.
    pub reads_data: bool,
    /// The size of its `Uniforms`.
    pub uniform_bytes: usize,
    /// Why an impostor could not show what it does, if one could not.
    pub bars_impostor: Option<&'static str>,
    /// Whether it may ask about the shadow anywhere but at its own surface.
    pub roams: bool,
}

fn calls(found: &[Token<'_>], name: &str) -> bool {
    found.windows(2).any(|run| run[0].1 == name && run[1].1 == "(")
}

/// The tokens after each mention of one of these fields.
fn after_fields<'a>(found: &'a [Token<'a>], names: &'a [&str]) -> impl Iterator<Item = &'a [Token<'a>]> {
    let is_field =
        |at: &usize| found[at - 2].1 != "uniforms" && found[at - 1].1 == "." && names.contains(&found[*at].1);
    (2..found.len()).filter(is_field).map(|at| &found[at + 1..])
}

/// An impostor is a still picture with no vertices, UVs or alpha. The rest of a `Surface` it has.
fn why_no_impostor(has_vertex_hook: bool, found: &[Token<'_>]) -> Option<&'static str> {
    let has_field = |names| after_fields(found, names).next().is_some();
    if has_vertex_hook {
        Some("has a `vertex` hook")
    } else if has_world_hook(found) {
        Some("has a `world_vertex` hook")
    } else if has_field(&["uv", "uv1"]) || calls(found, "sample_texture") || calls(found, "sample_layer") {
        Some("reads UVs or textures")
    } else {
        (has_field(&["alpha"]) || calls(found, "Surface")).then_some("may cut holes with `alpha`")
    }
}

/// Whether a `Surface` may be made anew or moved, outside the vertex hooks, which have none.
fn may_roam(found: &[Token<'_>]) -> bool {
    let roams = |function: &[Token<'_>]| {
        // An assignment's `=` comes before the statement's end, and before any bracket that it did not open.
        let is_assigned = |rest: &[Token<'_>]| {
            rest.iter().map(|token| token.1).find(|token| ["=", ";", ",", ")", "{"].contains(token))
                == Some("=")
        };
        let starts_empty = function.windows(2).any(|run| (run[0].1, run[1].1) == ("Surface", ";"));
        starts_empty
            || calls(function, "Surface")
            || function.iter().any(|token| token.1 == "ptr")
            || after_fields(function, &["position", "to_eye"]).any(is_assigned)
    };
    found
        .split(|token| token.1 == "fn")
        .filter(|function| function.first().is_none_or(|name| !["vertex", "world_vertex"].contains(&name.1)))
        .any(roams)
}

/// The names that Throng's own WGSL declares, in any shader that hooks join.
static TAKEN: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let passes = [Flags::empty(), Flags::COMPUTE | Flags::WIDE_LOADS, Flags::ROUTE, Flags::STREAMED];
    let flags = passes.into_iter().flat_map(|pass| {
        [Flags::SKIN, Flags::IMPOSTOR].map(|kind| {
            let bound = Flags::SHEETS | Flags::FRAME_TEXTURES | Flags::USER_TEXTURES | Flags::LAYERED;
            pass | kind | bound | Flags::RICH | Flags::WORLD | Flags::SHADOWS
        })
    });
    let names = |source: String| {
        declarations(&tokens(&source)).iter().map(|name| name.1.to_owned()).collect::<Vec<_>>()
    };
    flags
        .flat_map(|flags| Program::HOOKED.map(|program| compose::own_source(program, flags, &[])))
        .flat_map(names)
        .collect()
});

/// Renames what the user declares under a name that Throng's own WGSL also uses.
fn without_clashes(source: &str, found: &[Token<'_>], declared: &[Token<'_>]) -> String {
    let clashes = |name: &str| TAKEN.contains(name) && declared.iter().any(|token| token.1 == name);
    let (mut renamed, mut copied, mut in_struct) = (String::new(), 0, false);
    for (index, &(at, token)) in found.iter().enumerate() {
        in_struct = (in_struct || token == "struct") && token != "}";
        let declares_field = in_struct && found.get(index + 1).is_some_and(|next| next.1 == ":");
        let names_field = index > 0 && [".", "@"].contains(&found[index - 1].1);
        if clashes(token) && !declares_field && !names_field {
            renamed.extend([&source[copied..at], "your_"]);
            copied = at;
        }
    }
    renamed + &source[copied..]
}

impl Hooks {
    /// The error is a message for a note, with the user's own line number where there is one.
    pub fn compile(source: &str) -> Result<Self, String> {
        let line_at = |offset: usize| source[..offset].matches('\n').count() + 1;
        let found = tokens(source);
        let declared = declarations(&found);
        let declares = |name: &str| declared.iter().find(|token| token.1 == name);
        if let Some(pair) = found.windows(2).find(|pair| pair[0].1 == "@" && pair[1].1 == "group") {
            return Err(format!(
                "line {}: hooks cannot declare bindings; use `struct Uniforms` and `sample_texture`",
                line_at(pair[0].0)
            ));
        }
        let fragment_only = |word: &str| {
            word == "discard" || ["dpdx", "dpdy", "fwidth"].iter().any(|start| word.starts_with(start))
        };
        if let Some((at, word)) = found.iter().find(|token| fragment_only(token.1)) {
            return Err(format!(
                "line {}: hooks also run in compute shaders, so they cannot use `{word}`",
                line_at(*at)
            ));
        }
        let declared_hooks = STAND_INS.map(|(name, _)| declares(name).is_some());
        let has_world_hook = has_world_hook(&found);
        let user = without_clashes(source, &found, &declared);
        let signatures = || {
            let world = has_world_hook
                .then_some(&("world_vertex", "fn world_vertex(v: WorldVertex) -> WorldVertex {"));
            let each = STAND_INS[..3].iter().chain(world).filter_map(|(name, text)| {
                Some(format!("line {} must be `{}`", line_at(declares(name)?.0), text.split(" {").next()?))
            });
            each.collect::<Vec<_>>().join(", ")
        };
        let mut uniform_bytes = 0;
        // Hooks must work in both kinds of shader, whichever this device uses.
        for (program, pass) in
            [(Program::Forward, Flags::COLOUR), (Program::Shade, Flags::COMPUTE | Flags::COLOUR)]
        {
            let pass = pass | Flags::WORLD.when(has_world_hook);
            let module = check(&compose::source(program, pass, &[], &user, declared_hooks), user.len())
                .map_err(|(line, message)| match line {
                    Some(line) => format!("line {line}: {message}"),
                    None => format!("{}: {message}", signatures()),
                })?;
            let uniforms = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some("Uniforms"));
            uniform_bytes = uniforms
                .filter(|_| declared_hooks[3])
                .map_or(0, |(_, ty)| ty.inner.size(module.to_ctx()) as usize);
        }
        if !declared_hooks[..3].contains(&true) && !has_world_hook {
            return Err(
                "it defines none of the hooks `vertex`, `world_vertex`, `surface` and `lighting`".into()
            );
        }
        if uniform_bytes > Shader::MAX_UNIFORM_BYTES {
            return Err(format!(
                "its `Uniforms` are {uniform_bytes} bytes; the limit is {}",
                Shader::MAX_UNIFORM_BYTES
            ));
        }
        let [vertex, surface, lighting, _] = declared_hooks;
        let (bars_impostor, roams) =
            (why_no_impostor(vertex, &found), (surface || lighting) && may_roam(&found));
        Ok(Self {
            source: user.into(),
            declared: declared_hooks,
            has_world_hook,
            has_loops: found.iter().any(|token| ["loop", "for", "while"].contains(&token.1)),
            reads_data: calls(&found, "instance_data"),
            uniform_bytes,
            bars_impostor,
            roams,
        })
    }

    pub fn moves_vertices(&self) -> bool {
        self.declared[0] || self.has_world_hook
    }

    pub fn changes_surface(&self) -> bool {
        self.declared[1]
    }
}

/// Parses and validates. An error has a line if it lies in the first `user_bytes`.
fn check(source: &str, user_bytes: usize) -> Result<naga::Module, (Option<u32>, String)> {
    let user = &source[..user_bytes];
    let line = |span: naga::Span| {
        span.to_range().filter(|range| range.start <= user_bytes).map(|_| span.location(source).line_number)
    };
    let module = naga::front::wgsl::parse_str(source).map_err(|error| {
        match error.labels().find_map(|(span, _)| line(span)) {
            // An unclosed brace shows only once Throng's own code has begun.
            None if user.matches('{').count() > user.matches('}').count() => {
                (Some(user.lines().count() as u32), "a `{` is not closed".to_owned())
            }
            found => (found, error.message().to_owned()),
        }
    })?;
    let capabilities = Capabilities::default() | Capabilities::SHADER_FLOAT16_IN_FLOAT32;
    Validator::new(ValidationFlags::all(), capabilities).validate(&module).map_err(|error| {
        let causes =
            std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| cause.source());
        // The last span is the narrowest.
        (
            error.spans().filter_map(|(span, _)| line(*span)).last(),
            causes.map(ToString::to_string).collect::<Vec<_>>().join(": "),
        )
    })?;
    Ok(module)
}
