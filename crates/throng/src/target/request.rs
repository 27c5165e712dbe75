//! What one call is to draw into, and what can be wrong with that.
//!
//! wgpu checks a pass only when its encoder is finished, in the host's code, and panics there. So all is checked first.

use throng_scene::Camera;
use wgpu::{TextureDimension, TextureUsages, TextureView};

use super::attachment::{Attachment, Attachments};
use super::formats::Formats;
use super::host_shadows::is_readable_depth;
use super::outputs::Outputs;
use super::pass::Target;
use crate::error::Error;
use crate::gpu::catching;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub target: &'a Target,
    /// `None` for the host's pass.
    pub outputs: Option<&'a Outputs<'a>>,
}

/// Whether a texture has only one view that can be drawn into, formats aside.
pub fn is_plain(texture: &wgpu::Texture) -> bool {
    (texture.mip_level_count(), texture.depth_or_array_layers(), texture.dimension())
        == (1, 1, TextureDimension::D2)
}

impl Request<'_> {
    /// Why nothing can be drawn, if so.
    pub fn problem(&self, camera: &Camera, formats: &Formats, device: &wgpu::Device) -> Option<String> {
        let textures: Vec<_> = self.outputs.into_iter().flat_map(Outputs::textures).collect();
        let is_same = |a: &TextureView, b: &TextureView| {
            a == b || (is_plain(a.texture()) && a.texture() == b.texture())
        };
        let of_texture = |(at, &(attachment, view)): (usize, &(Attachment, &TextureView))| {
            let twin = textures[..at].iter().find(|other| is_same(view, other.1));
            twin.map(|(other, _)| format!("{other:?} and {attachment:?} are given the same texture"))
                .or_else(|| texture_problem(attachment, view, self.target.size, device))
        };
        let is_skewed = self.target.slice.is_some() && !camera.is_orthographic();
        textures
            .iter()
            .enumerate()
            .find_map(of_texture)
            .or_else(|| occluder_problem(self.target.occluder.as_ref()?, device))
            .or_else(|| self.target.problem(formats, self.outputs.is_none()))
            .or_else(|| is_skewed.then(|| "a cascade needs an orthographic camera".into()))
    }
}

impl Target {
    pub(crate) fn problem(&self, formats: &Formats, is_hosted: bool) -> Option<String> {
        let (limit, samples) = (formats.longest_side, self.samples);
        if self.size.iter().any(|side| !(1..=limit).contains(side)) {
            return Some(Error::Size { size: self.size, limit }.to_string());
        }
        if !self.depth.has_depth_aspect() {
            return Some(format!("{:?} is not a depth format", self.depth));
        }
        if ![1, 2, 4, 8, 16].contains(&samples) {
            return Some(format!("{samples} is not a sample count"));
        }
        if !(0.0..=self.depth_range[1]).contains(&self.depth_range[0]) || self.depth_range[1] > 1.0 {
            return Some("its range of depth must rise, from 0 at least to 1 at most".into());
        }
        if self.jitter.is_some_and(|pixels| !pixels.iter().all(|it| it.is_finite())) {
            return Some("its jitter is not a number".into());
        }
        if let Some((camera, size)) = &self.viewer
            && let Some(problem) =
                camera.problem().or(size.contains(&0).then_some("its picture has no pixels"))
        {
            return Some(format!("its viewer cannot be used: {problem}"));
        }
        if self.detail_size.is_some_and(|size| size.contains(&0)) {
            return Some("the picture that its detail is chosen for has no pixels".into());
        }
        if let Some([near, far]) = self.slice
            && !(self.viewer.is_some() && near.is_finite() && far.is_finite() && near < far)
        {
            return Some(
                "a cascade starts from `Target::shadow_map`, and ends farther away than it starts".into(),
            );
        }
        if self.reach.is_some_and(|metres| self.viewer.is_none() || metres.is_nan()) {
            return Some("only a `Target::shadow_map` has a reach, which must be a number".into());
        }
        if self.shares_motion && !self.shares_surfaces {
            return Some(
                "only `Target::surfaces` shares its motion; others take `Attachment::Motion`".into(),
            );
        }
        if self.casters_only && (!self.prepass.is_empty() || self.lit_pass.is_some() || self.shares_cascades)
        {
            return Some(
                "a shadow map takes depth alone; start from `Target::prepass` or `Target::with_attachments`"
                    .into(),
            );
        }
        let unsupported = |format| {
            let manner = if samples > 1 { format!(" with {samples} samples") } else { String::new() };
            (!formats.can_draw(format, samples))
                .then(|| format!("this device cannot draw into {format:?}{manner}"))
        };
        let of_pass = |attachments: &Attachments| {
            let unsuited = attachments.iter().find_map(|&(attachment, format)| {
                let objection = attachment.objection(format);
                objection
                    .map(|need| format!("{attachment:?} cannot be drawn into {format:?}: it needs {need}"))
                    .or_else(|| unsupported(format))
            });
            unsuited.or_else(|| {
                let Formats { most_attachments, most_bytes, .. } = formats;
                (is_hosted && !formats.fit_one_pass(attachments.iter().map(|it| it.1))).then(|| {
                    format!("this device allows a pass {most_attachments} colour attachments, of {most_bytes} bytes a sample in all")
                })
            })
        };
        [&self.attachments, &self.prepass, &self.lit_attachments()]
            .into_iter()
            .find_map(of_pass)
            .or_else(|| unsupported(self.depth))
    }
}

fn texture_problem(
    attachment: Attachment,
    view: &TextureView,
    size: [u32; 2],
    device: &wgpu::Device,
) -> Option<String> {
    let texture = view.texture();
    if texture.sample_count() > 1 || !texture.usage().contains(TextureUsages::RENDER_ATTACHMENT) {
        return Some(
            "`render` needs textures with one sample and `RENDER_ATTACHMENT` usage; use `prepare` for MSAA"
                .into(),
        );
    }
    if [texture.width(), texture.height()] != size {
        return Some(format!(
            "the texture for {attachment:?} must be of the picture's size, {}x{}",
            size[0], size[1]
        ));
    }
    // A view does not say which mips, layers and format it shows, so a pass is tried on it, and never submitted.
    let try_pass = || {
        let mut encoder = device.create_command_encoder(&Default::default());
        let colour = wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let descriptor = wgpu::RenderBundleEncoderDescriptor {
            color_formats: &[Some(texture.format())],
            sample_count: 1,
            ..Default::default()
        };
        let nothing = device.create_render_bundle_encoder(&descriptor).finish(&Default::default());
        let pass = wgpu::RenderPassDescriptor { color_attachments: &[Some(colour)], ..Default::default() };
        encoder.begin_render_pass(&pass).execute_bundles([&nothing]);
        encoder.finish()
    };
    (!is_plain(texture) && texture.format().has_color_aspect() && catching(device, try_pass).1.is_some())
        .then(|| {
            format!("the view for {attachment:?} must show one mip of one layer, in its texture's own format")
        })
}

/// Other faults of an occluder only keep it from being used.
fn occluder_problem(view: &TextureView, device: &wgpu::Device) -> Option<String> {
    let try_binding = || {
        let ty = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: false },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let entries = &[wgpu::BindGroupLayoutEntry {
            binding: 0,
            visibility: wgpu::ShaderStages::FRAGMENT,
            ty,
            count: None,
        }];
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries }),
            entries: &[wgpu::BindGroupEntry {
                binding: 0,
                resource: wgpu::BindingResource::TextureView(view),
            }],
        })
    };
    (!is_plain(view.texture())
        && is_readable_depth(view.texture())
        && catching(device, try_binding).1.is_some())
    .then(|| "its occluder's view must show the depth alone of one layer".into())
}
