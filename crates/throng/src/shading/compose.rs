//! Joins WGSL files into a shader, keeping the lines that its flags select.

use super::flags::Flags;

const INSTANCE: &str = include_str!("instance.wgsl");
const SRGB: &str = include_str!("srgb.wgsl");
const OCCLUSION: &str = include_str!("../culling/occlusion.wgsl");
const WORK: &str = include_str!("../native/work.wgsl");
const TARGET: &str = include_str!("../native/target.wgsl");
const RECEIVERS: &str = include_str!("../native/receivers.wgsl");
const DRAWING: [&str; 8] = [
    include_str!("bindings.wgsl"),
    INSTANCE,
    include_str!("deform.wgsl"),
    include_str!("pose.wgsl"),
    include_str!("surface.wgsl"),
    include_str!("lighting.wgsl"),
    include_str!("impostor.wgsl"),
    SRGB,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    Forward,
    Raster,
    Handed,
    Shade,
    Cull,
    Pyramid,
    Fill,
    Post,
}

impl Program {
    /// Those that a user's hooks become part of.
    pub const DRAWING: [Self; 4] = [Self::Forward, Self::Raster, Self::Handed, Self::Shade];

    pub fn files(self) -> impl Iterator<Item = &'static str> {
        let own: &[&str] = match self {
            Self::Forward => &[
                include_str!("../forward/forward.wgsl"),
                include_str!("../forward/cards.wgsl"),
                include_str!("../forward/deferred.wgsl"),
            ],
            Self::Raster => &[OCCLUSION, WORK, TARGET, RECEIVERS, include_str!("../native/raster.wgsl")],
            Self::Handed => &[OCCLUSION, WORK, TARGET, include_str!("../native/hardware.wgsl")],
            Self::Shade => &[OCCLUSION, WORK, RECEIVERS, include_str!("../native/shade.wgsl")],
            Self::Cull => &[INSTANCE, OCCLUSION, include_str!("../culling/cull.wgsl")],
            Self::Pyramid => &[OCCLUSION, include_str!("../culling/pyramid.wgsl")],
            Self::Fill => &[INSTANCE, include_str!("../instances/fill.wgsl")],
            Self::Post => &[SRGB, include_str!("../post/post.wgsl")],
        };
        let shared: &[&str] = if Self::DRAWING.contains(&self) { &DRAWING } else { &[] };
        shared.iter().chain(own).copied()
    }

    /// The whole shader. The user's source comes first, so that its line numbers are the user's own.
    pub fn source(self, flags: Flags, user: &str) -> String {
        let mut source = format!("{user}\n");
        let mut open: Vec<bool> = Vec::new();
        for line in self.files().flat_map(str::lines) {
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
}

/// Evaluates names joined by `!`, `&&` and `||`, in that order of precedence.
fn holds(condition: &str, flags: Flags) -> bool {
    let term = |term: &str| {
        let name = term.trim().trim_start_matches('!');
        let flag =
            Flags::from_name(name).unwrap_or_else(|| unreachable!("the WGSL tests an unknown flag, {name}"));
        flags.contains(flag) != term.trim().starts_with('!')
    };
    condition.split("||").any(|all| all.split("&&").all(term))
}
