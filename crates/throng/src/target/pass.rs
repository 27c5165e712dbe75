//! A host's render pass, and the view that is drawn in it.

use throng_scene::Camera;
use wgpu::{TextureFormat, TextureView};

use super::attachment::{Attachment, Attachments};
use super::handle::{Turn, ViewHandle};
use super::host_shadows::HostShadows;

/// The attachments of the pass that a [`Frame`](crate::Frame) will be drawn in.
///
/// 8-bit and 10-bit formats that are not sRGB are given sRGB-encoded colour, as a display expects.
/// Float formats are given linear light.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub(crate) size: [u32; 2],
    pub(crate) attachments: Attachments,
    pub(crate) prepass: Attachments,
    pub(crate) lit_pass: Option<TextureFormat>,
    pub(crate) depth: TextureFormat,
    pub(crate) reversed: bool,
    pub(crate) depth_range: [f32; 2],
    pub(crate) samples: u32,
    pub(crate) casters_only: bool,
    pub(crate) viewer: Option<(Camera, [u32; 2])>,
    pub(crate) occluder: Option<TextureView>,
    pub(crate) view: Option<ViewHandle>,
    pub(crate) jitter: Option<[f32; 2]>,
    pub(crate) frame_number: Option<u32>,
    pub(crate) turn: Turn,
    pub(crate) host_shadows: Option<HostShadows>,
    pub(crate) shares_cascades: bool,
    pub(crate) shares_surfaces: bool,
    pub(crate) shares_motion: bool,
    pub(crate) detail_size: Option<[u32; 2]>,
    pub(crate) slice: Option<[f32; 2]>,
    pub(crate) reach: Option<f32>,
    pub(crate) render_layers: u32,
}

impl Target {
    /// A viewport of `size` pixels with this colour format, reversed `Depth32Float`, and one sample.
    pub fn new(size: [u32; 2], colour: TextureFormat) -> Self {
        Self::with_attachments(size, &[(Attachment::Colour, colour)])
    }

    /// As [`new`](Self::new), with these colour attachments in this order: a G-buffer, say, or colour and motion.
    pub fn with_attachments(size: [u32; 2], attachments: &[(Attachment, TextureFormat)]) -> Self {
        Self {
            size,
            attachments: attachments.to_vec(),
            prepass: Vec::new(),
            lit_pass: None,
            depth: TextureFormat::Depth32Float,
            reversed: true,
            depth_range: [0.0, 1.0],
            samples: 1,
            casters_only: false,
            viewer: None,
            occluder: None,
            view: None,
            jitter: None,
            frame_number: None,
            turn: Turn::Later,
            host_shadows: None,
            shares_cascades: false,
            shares_surfaces: false,
            shares_motion: false,
            detail_size: None,
            slice: None,
            reach: None,
            render_layers: u32::MAX,
        }
    }

    /// A pass with no colour, which gets exactly the depth that a colour pass of the same scene and jitter does.
    pub fn prepass(size: [u32; 2]) -> Self {
        Self::with_attachments(size, &[])
    }

    /// The host's shadow map, seen by the scene's camera. Levels, ranges, scatters and billboards follow `viewer`, the
    /// camera of a picture of `viewer_size` pixels. Things that cast no shadows are left out.
    pub fn shadow_map(size: [u32; 2], viewer: Camera, viewer_size: [u32; 2]) -> Self {
        Self { viewer: Some((viewer, viewer_size)), ..Self::depth_only(size) }
    }

    /// As [`shadow_map`](Self::shadow_map), with the scene's own camera for the viewer. Things that cast no shadows are
    /// left out, so use [`prepass`](Self::prepass) before a colour pass.
    pub fn depth_only(size: [u32; 2]) -> Self {
        Self { casters_only: true, ..Self::prepass(size) }
    }

    /// A view that the host lights, or packs into a G-buffer, in shaders of its own. They read the frame's
    /// [`surfaces`](crate::Frame::surfaces), which have one sample a pixel whatever [`samples`](Self::samples) says of your
    /// passes. Additive things need a [`lit_pass`](Self::lit_pass).
    pub fn surfaces(size: [u32; 2]) -> Self {
        Self { shares_surfaces: true, ..Self::prepass(size) }
    }

    /// Sets whether [`surfaces`](Self::surfaces) come with their motion.
    pub fn share_motion(self, shares: bool) -> Self {
        Self { shares_motion: shares, ..self }
    }

    /// Says that a [`shadow_map`](Self::shadow_map) is one of the sun's cascades, which is read only by what its viewer sees
    /// from `near` to `far` metres along the view. Casters that can shade none of that are left out, those nearer the sun
    /// than the map's near plane are flattened onto it, and levels may be out by ¾ of a texel. The lens must be orthographic.
    pub fn cascade(self, near: f32, far: f32) -> Self {
        Self { slice: Some([near, far]), ..self }
    }

    /// Says that a [`shadow_map`](Self::shadow_map) is of a lamp that shines only this far, in metres. Casters that are
    /// farther along its view are left out, even if its lens has no far plane.
    pub fn reach(self, metres: f32) -> Self {
        Self { reach: Some(metres), ..self }
    }

    /// Chooses levels as for a picture of `size` pixels: the one that is shown, if you supersample or upscale.
    pub fn detail_size(self, size: [u32; 2]) -> Self {
        Self { detail_size: Some(size), ..self }
    }

    /// Draws only the things that are on any of these [layers](crate::Placed::render_layers), shadows included. By default
    /// it draws them all.
    pub fn render_layers(self, mask: u32) -> Self {
        Self { render_layers: mask, ..self }
    }

    /// Sets the depth format.
    pub fn depth(self, depth: TextureFormat) -> Self {
        Self { depth, ..self }
    }

    /// Sets whether near is 1 and the buffer is cleared to 0, or the standard way round.
    pub fn reversed_depth(self, reversed: bool) -> Self {
        Self { reversed, ..self }
    }

    /// Says what range of depth your viewport has. One that starts at 0 or ends at 1 is found without this, except by
    /// impostors that are drawn in your pass.
    pub fn depth_range(self, least: f32, most: f32) -> Self {
        Self { depth_range: [least, most], ..self }
    }

    /// Sets the sample count. With more than one, things are shaded as the hardware draws them in your pass, which is
    /// slower, and cut-outs cover a share of the samples.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// Culls what is behind the host's own depth. It must be drawn before `prepare`'s commands run,
    /// from the same camera, at the same size, with one sample and `TEXTURE_BINDING` usage.
    pub fn occluder(self, depth: &TextureView) -> Self {
        Self { occluder: Some(depth.clone()), ..self }
    }

    /// Says which view this is. Without a handle, views are told apart by their size, and their order in the encoder.
    pub fn view(self, view: &ViewHandle) -> Self {
        Self { view: Some(view.clone()), ..self }
    }

    /// Shifts the picture by this many pixels, x right and y down, for a temporal filter of your own. Leave the shift
    /// out of the camera, so that it stays out of the motion vectors.
    pub fn jitter(self, pixels: [f32; 2]) -> Self {
        Self { jitter: Some(pixels), ..self }
    }

    /// Changes the dither of fades, impostors and shadows with each number, so that your temporal filter resolves it.
    pub fn frame_number(self, number: u32) -> Self {
        Self { frame_number: Some(number), ..self }
    }

    /// Sets the colour attachments of the pass that [`Frame::draw_depth`](crate::Frame::draw_depth) is called in, such as
    /// normals and motion. By default it has none.
    pub fn prepass_attachments(self, attachments: &[(Attachment, TextureFormat)]) -> Self {
        Self { prepass: attachments.to_vec(), ..self }
    }

    /// Says that the sky, transparent things and additive things are drawn in a pass of their own, with the same depth and
    /// this one colour attachment: the one after a deferred host has lit its G-buffer.
    pub fn lit_pass(self, colour: TextureFormat) -> Self {
        Self { lit_pass: Some(colour), ..self }
    }

    /// Shades Throng's things by the host's shadow map too.
    pub fn host_shadows(self, shadows: HostShadows) -> Self {
        Self { host_shadows: Some(shadows), ..self }
    }

    /// Sets whether the frame comes with its [`cascades`](crate::Frame::cascades), for your shaders to sample. Every
    /// caster is then drawn into them, and not only those that shade Throng's own pixels.
    pub fn share_cascades(self, shares: bool) -> Self {
        Self { shares_cascades: shares, ..self }
    }

    /// Whether either pass has an attachment that is wanted.
    pub(crate) fn has(&self, is_wanted: impl Fn(Attachment) -> bool) -> bool {
        self.attachments.iter().chain(&self.prepass).any(|&(attachment, _)| is_wanted(attachment))
    }

    /// Whether it is a prepass or a shadow map, with nothing for `draw` to fill.
    pub(crate) fn is_depth_alone(&self) -> bool {
        self.attachments.is_empty() && !self.shares_surfaces
    }

    /// Whether it is a host's cascade, or a map of a host's lamp.
    pub(crate) fn is_of_light(&self) -> bool {
        self.slice.is_some() || self.reach.is_some()
    }

    /// Whether opaque things are drawn with several samples. Surfaces have one, whatever their lit pass has.
    pub(crate) fn is_multisampled(&self) -> bool {
        self.samples > 1 && !self.shares_surfaces
    }

    pub(crate) fn has_colour(&self) -> bool {
        self.has(|it| it == Attachment::Colour)
    }

    /// The attachments of the pass that the sky and additive things are drawn in.
    pub(crate) fn lit_attachments(&self) -> Attachments {
        self.lit_pass.map_or_else(|| self.attachments.clone(), |format| vec![(Attachment::Colour, format)])
    }

    /// The format that additive things are added to, if there is one.
    pub(crate) fn lit_format(&self) -> Option<TextureFormat> {
        self.lit_pass.or(self.attachments.iter().find(|it| it.0 == Attachment::Colour).map(|it| it.1))
    }
}
