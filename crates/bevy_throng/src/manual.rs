//! Compiles the manual's examples as doctests.

#[doc = include_str!("../../../docs/bevy.md")]
struct Bevy;
