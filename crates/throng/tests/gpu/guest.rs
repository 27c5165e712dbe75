//! Drawing into a host's textures and passes.

use throng::glam::Vec3;
use throng::glam::camera::rh::{proj::directx, view};
use throng::wgpu::TextureFormat as Format;
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    render_fits_the_textures_format,
    prepare_and_draw_fit_the_hosts_formats_and_depth_direction,
    multisampling_smooths_edges_and_cut_outs,
    the_hosts_own_matrices_give_the_hosts_own_depth,
    views_prepared_together_draw_in_either_order,
    a_prepared_frame_outlives_changes_to_its_models,
    a_depth_only_draw_serves_as_a_prepass,
    a_target_that_cannot_be_drawn_to_gives_a_note,
    measurements_arrive_tagged_with_their_frame,
);
test_with_gpu_culling!(the_hosts_depth_can_be_the_occluder);

const SRGB: Format = Format::Rgba8UnormSrgb;

pub fn texture(gpu: &Gpu, [width, height]: [u32; 2], format: Format, sample_count: u32) -> wgpu::Texture {
    let readable = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_SRC;
    let plain = sample_count > 1 || matches!(format, Format::Depth24Plus | Format::Depth24PlusStencil8);
    gpu.device().create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT
            | if plain { wgpu::TextureUsages::empty() } else { readable },
        view_formats: &[],
    })
}

fn whole(texture: &wgpu::Texture) -> wgpu::TextureView {
    texture.create_view(&Default::default())
}

/// An application with its own encoder and passes.
pub struct Host {
    gpu: &'static Gpu,
    pub renderer: Renderer,
    encoder: wgpu::CommandEncoder,
}

impl Host {
    pub fn new(path: Path) -> Self {
        let gpu = path.gpu();
        let mut renderer = Renderer::new(gpu.adapter(), gpu.device(), gpu.queue());
        *renderer.settings_mut() = path.settings();
        renderer.settings_mut().raster = Raster::Auto;
        Self { gpu, renderer, encoder: gpu.device().create_command_encoder(&Default::default()) }
    }

    fn texture(&self, format: Format, samples: u32) -> wgpu::Texture {
        texture(self.gpu, SIZE, format, samples)
    }

    pub fn render(&mut self, scene: &Scene, format: Format) -> (Vec<u8>, Report) {
        let colour = self.texture(format, 1);
        let report = self.renderer.render(&mut self.encoder, scene, &whole(&colour));
        (self.read(&colour), report)
    }

    fn prepare(&mut self, scene: &Scene, target: &Target) -> Frame {
        let frame = self.renderer.prepare(&mut self.encoder, scene, target);
        // A card that has the compute rasteriser is told that a host's pass cannot use it.
        let notes = &frame.report().notes;
        assert!(notes.iter().all(|note| note.kind == NoteKind::HardwareRaster), "{notes}");
        frame
    }

    /// Clears depth to `clear`, or keeps it, and resolves into `colour` if depth is multisampled.
    fn pass(
        &mut self,
        colour: Option<&wgpu::Texture>,
        depth: &wgpu::Texture,
        clear: Option<f32>,
    ) -> wgpu::RenderPass<'_> {
        let samples = depth.sample_count();
        let multisampled =
            colour.filter(|_| samples > 1).map(|colour| whole(&self.texture(colour.format(), samples)));
        let colour = colour.map(whole);
        let attachment = colour.as_ref().map(|colour| wgpu::RenderPassColorAttachment {
            view: multisampled.as_ref().unwrap_or(colour),
            depth_slice: None,
            resolve_target: multisampled.as_ref().and(Some(colour)),
            ops: wgpu::Operations::default(),
        });
        let load = clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear);
        self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: attachment.map(Some).as_slice(),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &whole(depth),
                depth_ops: Some(wgpu::Operations { load, store: wgpu::StoreOp::Store }),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }

    fn draw(&mut self, frame: &Frame, format: Format, depth: &wgpu::Texture, clear: Option<f32>) -> Vec<u8> {
        let colour = self.texture(format, 1);
        let mut pass = self.pass(Some(&colour), depth, clear);
        frame.draw_sky(&mut pass);
        frame.draw(&mut pass);
        drop(pass);
        self.read(&colour)
    }

    fn submit(&mut self) {
        let next = self.gpu.device().create_command_encoder(&Default::default());
        self.gpu.queue().submit([std::mem::replace(&mut self.encoder, next).finish()]);
        self.gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    /// Submits, and returns the texture as sRGB bytes in RGBA order.
    fn read(&mut self, texture: &wgpu::Texture) -> Vec<u8> {
        const ROW: u32 = 1024;
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: (ROW * SIZE[1]).into(),
            usage,
            mapped_at_creation: false,
        };
        let buffer = self.gpu.device().create_buffer(&descriptor);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(ROW), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        self.encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        let (sender, mapped) = std::sync::mpsc::channel();
        self.encoder
            .map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |done| sender.send(done).unwrap());
        self.submit();
        mapped.recv().unwrap().unwrap();
        let (bytes, size) =
            (buffer.get_mapped_range(..).unwrap(), texture.format().block_copy_size(None).unwrap());
        let texels =
            bytes.chunks(ROW as usize).flat_map(|row| row.chunks(size as usize).take(SIZE[0] as usize));
        let decode = |t: &[u8]| match texture.format() {
            Format::Bgra8Unorm | Format::Bgra8UnormSrgb => [t[2], t[1], t[0], t[3]],
            Format::Rgba16Float => {
                [0, 2, 4, 6].map(|i| srgb(half::f16::from_le_bytes([t[i], t[i + 1]]).to_f32()))
            }
            Format::Rgb10a2Unorm => {
                [2, 12, 22, 24].map(|bit| (bytemuck::pod_read_unaligned::<u32>(t) >> bit) as u8)
            }
            _ => [t[0], t[1], t[2], t[3]],
        };
        texels.flat_map(decode).collect()
    }
}

fn still_life(eye: [i32; 3]) -> Scene {
    let mut scene = with(Scene::new(Camera::look_at(eye, [0; 3])), &Model::cube(), cloud(1, 150, 6.0));
    scene.place("ground", &level_ground(40.0), Instance::at([0, -6, 0]));
    scene.place("impostor", &Model::sphere(), sized(7.0)).level(99);
    scene.sun = Some(Sun::default().shadows(40.0));
    scene
}

#[track_caller]
fn assert_shows(found: &[u8], expected: &Picture, what: impl std::fmt::Debug) {
    let share = share_differing(found, &expected.colour.pixels, 6);
    assert!(share < 0.01, "{what:?}: {share} of the pixels differ");
}

fn render_fits_the_textures_format(path: Path) {
    let (scene, mut host) = (still_life([3, 4, 15]), Host::new(path));
    let expected = draw(path, &scene);
    host.renderer.settings_mut().raster = path.settings().raster;
    for format in [SRGB, Format::Bgra8Unorm, Format::Rgba16Float, Format::Rgb10a2Unorm] {
        assert_shows(&host.render(&scene, format).0, &expected, format);
    }
}

fn prepare_and_draw_fit_the_hosts_formats_and_depth_direction(path: Path) {
    let (scene, mut host) = (still_life([3, 4, 15]), Host::new(path));
    let expected = draw(path, &scene);
    for case @ (format, depth, reversed) in [
        (Format::Bgra8UnormSrgb, Format::Depth32Float, true),
        (Format::Rgba8Unorm, Format::Depth24PlusStencil8, false),
        (Format::Rgba16Float, Format::Depth32Float, false),
    ] {
        let frame = host.prepare(&scene, &Target::new(SIZE, format).depth(depth).reversed_depth(reversed));
        let far = if reversed { 0.0 } else { 1.0 };
        assert_shows(&host.draw(&frame, format, &host.texture(depth, 1), Some(far)), &expected, case);
    }
}

fn multisampling_smooths_edges_and_cut_outs(path: Path) {
    let instance = sized(40.0).rotate(glam::Quat::from_rotation_z(0.2));
    let scene = with(chart(), &made_of(Model::quad(), half_cut_out(unlit())), instance);
    let mut host = Host::new(path);
    for (samples, smooth) in [(1, false), (4, true)] {
        let frame = host.prepare(&scene, &Target::new(SIZE, SRGB).samples(samples));
        let pixels = host.draw(&frame, SRGB, &host.texture(Format::Depth32Float, samples), Some(0.0));
        // The outer edge is on the left, and the cut-out's edge in the middle.
        for columns in [20..36, 42..54] {
            let mut reds =
                (22..42).flat_map(|row| columns.clone().map(move |x| 4 * (row * 96 + x))).map(|i| pixels[i]);
            assert_eq!(reds.any(|red| (20..235).contains(&red)), smooth, "{columns:?}");
        }
    }
}

fn the_hosts_own_matrices_give_the_hosts_own_depth(path: Path) {
    let (view, mut host) = (view::look_at_mat4(Vec3::Z * 10.0, Vec3::ZERO, Vec3::Y), Host::new(path));
    let mut scene = with(chart(), &card(), Instance::at([-2, 0, 1]).scale(2.0));
    scene.place("behind", &card(), Instance::at([2, 0, -1]).scale(2.0)).colour(RED);
    for (projection, reversed) in [
        (directx::perspective(1.0, 1.5, 0.5, 50.0), false),
        (directx::perspective(1.0, 1.5, 50.0, 0.5), true),
        (directx::orthographic(-6.0, 6.0, -4.0, 4.0, 0.5, 50.0), false),
    ] {
        scene.camera = Camera::from_matrices(view, projection);
        let frame = host.prepare(&scene, &Target::new(SIZE, SRGB).reversed_depth(reversed));
        // As though the host had drawn a wall through the origin.
        let wall = (projection * view).project_point3(Vec3::ZERO).z;
        let pixels = host.draw(&frame, SRGB, &host.texture(Format::Depth32Float, 1), Some(wall));
        assert!(pixels.chunks(4).filter(|pixel| pixel[1] == 255).count() > 100);
        assert!(pixels.chunks(4).all(|pixel| pixel[0] == pixel[1]), "the red card is behind the wall");
    }
}

fn views_prepared_together_draw_in_either_order(path: Path) {
    let (first, mut host) = (still_life([3, 4, 15]), Host::new(path));
    let mut second = first.clone();
    second.camera = Camera::look_at([-14, 9, -2], [0; 3]);
    let (scenes, depth) = ([first, second], host.texture(Format::Depth32Float, 1));
    let expected = scenes.each_ref().map(|scene| draw(path, scene));
    for order in [[0, 1], [1, 0]] {
        let frames = order.map(|view| host.prepare(&scenes[view], &Target::new(SIZE, SRGB)));
        let frames = std::thread::spawn(|| std::sync::Arc::new(frames)).join().unwrap();
        for (frame, view) in frames.iter().zip(order) {
            assert_shows(&host.draw(frame, SRGB, &depth, Some(0.0)), &expected[view], order);
        }
    }
}

fn a_prepared_frame_outlives_changes_to_its_models(path: Path) {
    let (first, mut host) = (still_life([3, 4, 15]), Host::new(path));
    host.renderer.settings_mut().wait_for_impostors = true;
    let mut second = first.clone();
    it(&mut second).material(0, half_cut_out(unlit()));
    second.remove("impostor");
    // Enough to make every pool grow, and so move.
    second.place("scan", &crate::kinds::scan(), sized(4.0));
    let (scenes, depth) = ([first, second], host.texture(Format::Depth32Float, 1));
    let frames = scenes.each_ref().map(|scene| host.prepare(scene, &Target::new(SIZE, SRGB)));
    for (index, (frame, scene)) in frames.iter().zip(&scenes).enumerate() {
        assert_shows(&host.draw(frame, SRGB, &depth, Some(0.0)), &draw(path, scene), index);
    }
}

fn a_depth_only_draw_serves_as_a_prepass(path: Path) {
    let mut host = Host::new(path);
    let screen =
        with(chart(), &made_of(Model::quad(), half_cut_out(unlit())), Instance::at([0, 0, 9]).scale(40.0));
    let depth = host.texture(Format::Depth32Float, 1);
    // Both pictures need one lens, so the host supplies it.
    let view = view::look_at_mat4(Vec3::Z * 100.0, Vec3::ZERO, Vec3::Y);
    let camera = Camera::from_matrices(view, directx::orthographic(-48.0, 48.0, -32.0, 32.0, 200.0, 1.0));
    let [mut screen, mut backdrop] = [screen, with(chart(), &card(), sized(60.0))];
    (screen.camera, backdrop.camera) = (camera, camera);
    let lit = |pixels: Vec<u8>| pixels.chunks(4).filter(|pixel| pixel[0] == 255).count();
    let frame = host.prepare(&screen, &Target::depth_only(SIZE));
    frame.draw_depth(&mut host.pass(None, &depth, Some(0.0)));
    let frame = host.prepare(&backdrop, &Target::new(SIZE, SRGB));
    assert_eq!(lit(host.draw(&frame, SRGB, &depth, None)), 3600 - 800);
    let frame = host.prepare(&screen, &Target::new(SIZE, SRGB));
    frame.draw_depth(&mut host.pass(None, &depth, Some(0.0)));
    assert_eq!(lit(host.draw(&frame, SRGB, &depth, None)), 800);
}

fn the_hosts_depth_can_be_the_occluder(path: Path) {
    let (mut cubes, mut host) = (crate::occlusion::walled(), Host::new(path));
    let mut wall = cubes.clone();
    _ = (cubes.remove("wall"), wall.remove("it"));
    let depth = host.texture(Format::Depth32Float, 1);
    for (reversed, far) in [(true, 0.0), (false, 1.0)] {
        let plain = || Target::new(SIZE, SRGB).reversed_depth(reversed);
        let [(all, expected), (fewer, found)] = [plain(), plain().occluder(&whole(&depth))].map(|target| {
            let frame = host.prepare(&wall, &Target::depth_only(SIZE).reversed_depth(reversed));
            frame.draw_depth(&mut host.pass(None, &depth, Some(far)));
            let frame = host.prepare(&cubes, &target);
            let pixels = host.draw(&frame, SRGB, &depth, None);
            (drawn_in(&mut host, frame.report().frame), pixels)
        });
        assert!(found == expected && fewer > 0 && fewer * 4 <= all, "{fewer} of {all}");
    }
}

fn drawn_in(host: &mut Host, frame: u64) -> u64 {
    let arrived = |attempt: u64| {
        // Another test's poll of the shared device may be the one that delivers it.
        std::thread::sleep(std::time::Duration::from_millis(5 * attempt));
        host.submit();
        host.renderer.measurements().into_iter().find(|measurement| measurement.frame == frame)
    };
    (0..100).find_map(arrived).expect("the frame's measurement").counters.instances_drawn
}

fn measurements_arrive_tagged_with_their_frame(path: Path) {
    let mut host = Host::new(path);
    host.renderer.settings_mut().timing = true;
    for count in 1..4 {
        let row = Batch::from_fn(count, |i| Instance::at([i as f64 * 9.0, 0.0, 0.0]).scale(2.0));
        let report = host.render(&with(chart(), &card(), row), SRGB).1;
        assert_eq!(drawn_in(&mut host, report.frame), count as u64);
    }
}

fn a_target_that_cannot_be_drawn_to_gives_a_note(path: Path) {
    let (scene, mut host) = (with(chart(), &card(), sized(10.0)), Host::new(path));
    for (index, target) in [
        Target::new([0, 64], SRGB),
        Target::new([u32::MAX, 64], SRGB),
        Target::new(SIZE, SRGB).samples(3),
        Target::new(SIZE, SRGB).depth(SRGB),
        Target::new(SIZE, Format::Depth32Float),
        Target::new(SIZE, Format::Rgba8Uint),
    ]
    .iter()
    .enumerate()
    {
        assert!(
            host.renderer.prepare(&mut host.encoder, &scene, target).report().notes.has_errors(),
            "{index}"
        );
        host.submit();
    }
    let (colour, too_narrow) = (whole(&host.texture(SRGB, 1)), whole(&host.texture(Format::Rgba8Uint, 1)));
    let outputs = Outputs::new(&colour).identities(&too_narrow);
    let notes = host.renderer.render_to(&mut host.encoder, &scene, outputs).notes;
    assert!(notes.iter().any(|note| note.kind == NoteKind::Target && note.message.contains("Rgba32Uint")));
    host.submit();
    for (format, samples) in [(SRGB, 4), (Format::Depth32Float, 1)] {
        let view = whole(&host.texture(format, samples));
        assert!(host.renderer.render(&mut host.encoder, &scene, &view).notes.has_errors());
        host.submit();
    }
    assert!(host.render(&scene, SRGB).1.notes.is_empty());
}
