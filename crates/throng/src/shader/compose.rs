//! Joins generated declarations and WGSL files into a shader, keeping the lines that its flags select.

use throng_scene::internal::tokens;

use super::flags::Flags;
use super::programs::Program;
use super::writes::{self, Write};
use crate::layout;

/// What a user's source may declare, and what stands in if it does not.
pub const STAND_INS: [(&str, &str); 4] = [
    ("vertex", "fn vertex(v: Vertex) -> Vertex { return v; }\n"),
    ("surface", "fn surface(s: Surface) -> Surface { return s; }\n"),
    ("lighting", "fn lighting(s: Surface) -> vec3f { return built_in_lighting(s); }\n"),
    ("Uniforms", "struct Uniforms { unused: vec4f }\n"),
];

/// Everything in a shader but the hooks.
pub fn own_source(program: Program, flags: Flags, writes: &[Write]) -> String {
    let constant = |(name, flag)| format!("const {name} = {};\n", flags.contains(flag));
    let mut source: String = Flags::all().iter_names().map(constant).collect();
    source += &layout::WGSL;
    source.extend(program.groups(flags).into_iter().enumerate().map(|(number, group)| group.wgsl(number)));
    if program.has_writes() {
        source += &writes::wgsl(
            writes,
            flags.intersects(Flags::SETS_DEPTH | Flags::IMPOSTOR),
            flags.contains(Flags::SAMPLE_MASK),
        );
    }
    let mut open: Vec<bool> = Vec::new();
    for line in program.files(flags).into_iter().flat_map(str::lines) {
        match (line.strip_prefix("#if "), line) {
            (Some(condition), _) => open.push(holds(condition, flags)),
            (_, "#else") => open.last_mut().into_iter().for_each(|kept| *kept = !*kept),
            (_, "#endif") => _ = open.pop(),
            _ if open.contains(&false) => {}
            _ => source.extend([line, "\n"]),
        }
    }
    source
}

/// The whole shader. The user's source comes first, so that its line numbers are the user's own.
/// `declared` says which of `STAND_INS` it has.
pub fn source(program: Program, flags: Flags, writes: &[Write], user: &str, declared: [bool; 4]) -> String {
    let needed = |&((name, _), declared): &((&str, &str), bool)| {
        !declared && (program.has_looks() || name == "Uniforms")
    };
    let stand_ins: String =
        STAND_INS.into_iter().zip(declared).filter(needed).map(|((_, text), _)| text).collect();
    let moving = [
        if declared[0] || flags.contains(Flags::WORLD) { user } else { "" },
        if declared[0] { "" } else { STAND_INS[0].1 },
    ];
    let recalls = program.has_looks() && flags.contains(Flags::MOTION);
    let earlier: String = moving.into_iter().filter(|_| recalls).map(earlier_twin).collect();
    format!("{user}\n{}{stand_ins}{earlier}", own_source(program, flags, writes))
}

/// A source's functions again, under other names, reading the uniforms of the view's last frame.
fn earlier_twin(source: &str) -> String {
    let found = tokens(source);
    let functions: Vec<_> = found.windows(2).filter(|pair| pair[0].1 == "fn").map(|pair| pair[1].1).collect();
    let (mut twin, mut copied, mut depth) = (String::new(), None, 0);
    for (index, &(at, token)) in found.iter().enumerate() {
        depth += i32::from(token == "{") - i32::from(token == "}");
        let Some(from) = copied.or((token == "fn").then_some(at)) else { continue };
        let is_renamed = (token == "uniforms" || functions.contains(&token)) && found[index - 1].1 != ".";
        twin.extend([&source[from..at], if is_renamed { "throng_earlier_" } else { "" }]);
        copied = Some(at);
        if (token, depth) == ("}", 0) {
            twin += "}\n";
            copied = None;
        }
    }
    twin
}

/// Evaluates names, each perhaps after a `!`, joined by `&&`.
fn holds(condition: &str, flags: Flags) -> bool {
    condition.split("&&").map(str::trim).all(|term| {
        let name = term.trim_start_matches('!');
        let flag =
            Flags::from_name(name).unwrap_or_else(|| unreachable!("the WGSL tests an unknown flag, {name}"));
        flags.contains(flag) != term.starts_with('!')
    })
}
