//! Compiles the manual's examples as doctests. No other build reads these files, so packages need not hold them.

#[doc = include_str!("../../../README.md")]
struct Readme;

#[doc = include_str!("../../../docs/scenes.md")]
struct Scenes;

#[doc = include_str!("../../../docs/labels.md")]
struct Labels;

#[doc = include_str!("../../../docs/light.md")]
struct Light;

#[doc = include_str!("../../../docs/crowds.md")]
struct Crowds;

#[doc = include_str!("../../../docs/hosting.md")]
struct Hosting;

#[doc = include_str!("../../../docs/browser.md")]
struct Browser;

#[doc = include_str!("../../../docs/game-renderers.md")]
struct GameRenderers;

#[doc = include_str!("../../../docs/shaders.md")]
struct Shaders;

#[doc = include_str!("../../../docs/levels.md")]
struct Levels;

#[doc = include_str!("../../../docs/models.md")]
struct Models;

#[doc = include_str!("../../../docs/land.md")]
struct Land;

#[doc = include_str!("../../../docs/tables.md")]
struct Tables;
