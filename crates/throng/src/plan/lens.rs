//! How the camera's view meets its target.

use glam::{Mat4, Vec2};
use throng_scene::{Camera, NoteKind, Notes};

use crate::settings::Settings;
use crate::shader::flags::Flags;
use crate::shader::writes::Write;
use crate::target::{Target, sample_jitter};

/// Throng's own filter goes round this many jitters.
const JITTERS: u32 = 16;

#[derive(Clone, Copy)]
pub struct Lens {
    pub size: [u32; 2],
    /// Whether the frame is for the host's pass, whose range of depth Throng may not fit to the scene.
    pub is_hosted: bool,
    pub casters_only: bool,
    /// Whom detail follows, if not the scene's camera; and the size of their picture.
    pub viewer: Option<(Camera, [u32; 2])>,
    /// The metres along the viewer's view between which a host's cascade is read.
    pub slice: Option<[f32; 2]>,
    /// Metres that a host's lamp shines.
    pub reach: Option<f32>,
    /// That of the picture that levels are chosen for.
    pub detail_size: [u32; 2],
    pub render_layers: u32,
    /// Whether the host reads the sheets itself.
    pub is_shared: bool,
    /// In clip space.
    pub shift: Vec2,
    /// It changes the dither.
    pub number: u32,
    /// Whether Throng blends the picture with earlier ones.
    pub is_filtered: bool,
    /// Which of `Flags::SHEETS` are wanted.
    pub sheets: Flags,
}

impl Lens {
    /// `sample` is its place in a run of the user's. The view has blended `age` frames before this one.
    pub fn new(
        target: &Target,
        is_hosted: bool,
        sample: Option<u32>,
        settings: &Settings,
        age: u32,
        notes: &mut Notes,
    ) -> Self {
        // A prepass is not filtered, but takes the jitter of the colour pass that follows it.
        let is_wanted = settings.temporal
            && target.jitter.is_none()
            && !target.casters_only
            && (!is_hosted || target.view.is_some());
        let is_temporal =
            is_wanted && target.samples == 1 && (target.has_colour() || target.is_depth_alone());
        if is_wanted && !is_temporal {
            let cause =
                if target.samples > 1 { "the target is multisampled" } else { "the target has no colour" };
            notes.warn_of(
                NoteKind::NoTemporal,
                "temporal",
                format!("frames are not blended over time: {cause}"),
            );
        }
        let (own, is_filtered) = (is_temporal.then_some(age), is_temporal && target.has_colour());
        // With no history, a prepass cannot know that the pass after it will be filtered.
        let pixels = target
            .jitter
            .or(sample.or(own.filter(|&age| age > 0).map(|age| age % JITTERS)).map(sample_jitter));
        let named = target
            .attachments
            .iter()
            .chain(&target.prepass)
            .map(|&(attachment, format)| Write::Named(attachment, format));
        Self {
            size: target.size,
            is_hosted,
            casters_only: target.casters_only,
            viewer: target.viewer,
            slice: target.slice,
            reach: target.reach,
            detail_size: target.detail_size.unwrap_or(target.size),
            render_layers: target.render_layers,
            is_shared: target.shares_surfaces,
            shift: Vec2::from(pixels.unwrap_or_default()) * Vec2::new(2.0, -2.0)
                / Vec2::from(target.size.map(|side| side as f32)),
            number: target.frame_number.or(sample).or(own).unwrap_or(0),
            is_filtered,
            sheets: named.map(Write::sheet).collect::<Flags>()
                | (Flags::IDS | Flags::SURFACES).when(target.shares_surfaces)
                | Flags::MOTION.when(is_filtered || target.shares_motion),
        }
    }

    pub fn jitter(&self) -> Mat4 {
        Mat4::from_translation(self.shift.extend(0.0))
    }

    pub fn aspect(&self) -> f32 {
        self.size[0] as f32 / self.size[1] as f32
    }
}
