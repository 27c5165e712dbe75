//! A frame in each kind of pass that a host may have: `cargo bench -p throng --bench hosts`. It is slow on a software driver.

mod forest;

use std::time::Instant;

use throng::wgpu::{RenderPass, TextureFormat as Format, TextureView};
use throng::*;

use self::forest::{SIZE, forest};

const FRAMES: u32 = 100;

struct Host {
    gpu: Gpu,
    renderer: Renderer,
    scene: Scene,
}

impl Host {
    fn texture(&self, format: Format, sample_count: u32, more: wgpu::TextureUsages) -> TextureView {
        let texture = self.gpu.device().create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIZE[0], height: SIZE[1], depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | more,
            view_formats: &[],
        });
        texture.create_view(&Default::default())
    }

    /// Prints the mean time of a frame, with two in flight. The first run of frames compiles, and is not counted.
    fn time(&mut self, name: &str, record: impl Fn(&mut Renderer, &mut wgpu::CommandEncoder, &Scene)) {
        let [_, ms] = [(); 2].map(|()| {
            let (started, device, mut earlier) = (Instant::now(), self.gpu.device(), None);
            let wait =
                |submission_index| _ = device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
            for _ in 0..FRAMES {
                let mut encoder = device.create_command_encoder(&Default::default());
                record(&mut self.renderer, &mut encoder, &self.scene);
                earlier
                    .replace(self.gpu.queue().submit([encoder.finish()]))
                    .into_iter()
                    .map(Some)
                    .for_each(wait);
            }
            wait(None);
            started.elapsed().as_secs_f64() * 1e3 / f64::from(FRAMES)
        });
        println!("{name}: {ms:.2} ms");
    }

    fn time_pass(
        &mut self,
        name: &str,
        attachments: &[(Attachment, Format)],
        (samples, shares_cascades): (u32, bool),
        draw: fn(&Frame, &mut RenderPass<'_>),
    ) {
        let texture = |format| self.texture(format, samples, wgpu::TextureUsages::empty());
        let (views, depth) =
            (Vec::from_iter(attachments.iter().map(|it| texture(it.1))), texture(Format::Depth32Float));
        let colour = |view| {
            Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })
        };
        let pass = wgpu::RenderPassDescriptor {
            color_attachments: &views.iter().map(colour).collect::<Vec<_>>(),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        };
        let target =
            Target::with_attachments(SIZE, attachments).samples(samples).share_cascades(shares_cascades);
        self.time(name, |renderer, encoder, scene| {
            let frame = renderer.prepare(encoder, scene, &target);
            assert!(!frame.report().notes.has_errors(), "{}", frame.report().notes);
            draw(&frame, &mut encoder.begin_render_pass(&pass));
        });
    }
}

fn main() -> Result<(), Error> {
    let gpu = Gpu::open(None, None)?;
    println!("On {}", gpu.name());
    let mut host =
        Host { renderer: Renderer::new(gpu.adapter(), gpu.device(), gpu.queue()), gpu, scene: forest() };
    let picture = host.texture(Format::Rgba8Unorm, 1, wgpu::TextureUsages::STORAGE_BINDING);
    host.time("render", |renderer, encoder, scene| _ = renderer.render(encoder, scene, &picture));
    let colour = &[(Attachment::Colour, Format::Rgba16Float)];
    let g_buffer = &[
        (Attachment::BaseColour, Format::Rgba8UnormSrgb),
        (Attachment::Normal, Format::Rgba16Float),
        (Attachment::Material, Format::Rgba8Unorm),
        (Attachment::Motion, Format::Rg16Float),
    ];
    host.time_pass("draw_with_sky", colour, (1, false), Frame::draw_with_sky);
    host.time_pass("draw_sky, then draw", colour, (1, false), |frame, pass| {
        frame.draw_sky(pass);
        frame.draw(pass);
    });
    host.time_pass("a prepass", &[], (1, false), Frame::draw_depth);
    host.time_pass("a G-buffer and shared cascades", g_buffer, (1, true), Frame::draw_with_sky);
    host.time_pass("four samples", colour, (4, false), Frame::draw_with_sky);
    Ok(())
}
