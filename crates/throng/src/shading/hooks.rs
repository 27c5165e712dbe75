//! Checks a user's WGSL before wgpu sees it, and fits it in beside Throng's own.

use std::collections::HashSet;
use std::sync::Arc;

use throng_scene::Shader;
use throng_scene::internal::{Token, declarations, tokens};
use wgpu::naga;
use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};

use super::compose::Program;
use super::flags::Flags;

/// Each hook's name, flag and signature.
const HOOKS: [(&str, Flags, &str); 3] = [
    ("vertex", Flags::VERTEX_HOOK, "fn vertex(v: Vertex) -> Vertex"),
    ("surface", Flags::SURFACE_HOOK, "fn surface(s: Surface) -> Surface"),
    ("lighting", Flags::LIGHTING_HOOK, "fn lighting(s: Surface) -> vec3f"),
];

/// A user's WGSL that is known to compile.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Hooks {
    pub source: Arc<str>,
    pub flags: Flags,
    /// The size of its `Uniforms`.
    pub uniform_bytes: usize,
    /// Why an impostor could not show what it does, if one could not.
    pub bars_impostor: Option<&'static str>,
}

/// An impostor is a still picture with no vertices, UVs or alpha. The rest of a `Surface` it has.
fn why_no_impostor(flags: Flags, found: &[Token<'_>]) -> Option<&'static str> {
    let has_field = |names: &[&str]| {
        found.windows(3).any(|run| run[0].1 != "uniforms" && run[1].1 == "." && names.contains(&run[2].1))
    };
    let calls = |name: &str| found.windows(2).any(|run| run[0].1 == name && run[1].1 == "(");
    if flags.contains(Flags::VERTEX_HOOK) {
        Some("has a `vertex` hook")
    } else if has_field(&["uv", "uv1"]) || calls("sample_texture") {
        Some("reads UVs or textures")
    } else {
        (has_field(&["alpha"]) || calls("Surface")).then_some("may cut holes with `alpha`")
    }
}

/// Renames what the user declares under a name that Throng's own WGSL also uses.
fn without_clashes(source: &str, found: &[Token<'_>], declared: &[Token<'_>]) -> String {
    // `#if` branches unbalance our braces, but our declarations are the lines that are not indented.
    let lines = Program::DRAWING
        .into_iter()
        .flat_map(Program::files)
        .flat_map(str::lines)
        .filter(|line| !line.starts_with(' '));
    let taken: HashSet<&str> =
        lines.flat_map(|line| declarations(&tokens(line))).map(|token| token.1).collect();
    let clashes = |name: &str| taken.contains(name) && declared.iter().any(|token| token.1 == name);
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
        let hooked =
            HOOKS.iter().filter(|hook| declares(hook.0).is_some()).map(|hook| hook.1).collect::<Flags>();
        let flags = hooked | Flags::USER_UNIFORMS.when(declares("Uniforms").is_some());
        let user = without_clashes(source, &found, &declared);
        let signatures = || {
            let each = HOOKS.iter().filter_map(|hook| {
                Some(format!("line {} must be `{}`", line_at(declares(hook.0)?.0), hook.2))
            });
            each.collect::<Vec<_>>().join(", ")
        };
        let mut uniform_bytes = 0;
        // Hooks must work in both kinds of shader, whichever this device uses.
        for (program, pass) in [(Program::Forward, Flags::empty()), (Program::Shade, Flags::COMPUTE)] {
            let module = check(&program.source(flags | pass, &user), user.len()).map_err(
                |(line, message)| match line {
                    Some(line) => format!("line {line}: {message}"),
                    None => format!("{}: {message}", signatures()),
                },
            )?;
            let uniforms = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some("Uniforms"));
            uniform_bytes = uniforms.map_or(0, |(_, ty)| ty.inner.size(module.to_ctx()) as usize);
        }
        if hooked.is_empty() {
            return Err("it defines none of the hooks `vertex`, `surface` and `lighting`".into());
        }
        if uniform_bytes > Shader::MAX_UNIFORM_BYTES {
            return Err(format!(
                "its `Uniforms` are {uniform_bytes} bytes; the limit is {}",
                Shader::MAX_UNIFORM_BYTES
            ));
        }
        Ok(Self { source: user.into(), flags, uniform_bytes, bars_impostor: why_no_impostor(flags, &found) })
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
