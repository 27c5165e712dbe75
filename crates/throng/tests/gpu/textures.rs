//! Compressed textures, and those that are larger than the device's.

use throng::io::ModelFile;
use throng::*;
use wgpu::Features;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    a_basis_texture_takes_a_byte_a_texel_and_keeps_its_own_mips,
    other_textures_are_compressed_on_request,
    a_photograph_larger_than_any_texture_keeps_every_texel,
    a_border_lies_beyond_the_edges_of_a_colour_map,
);

const SIDE: u32 = 1024;

/// A UASTC file whose largest mip is red, and whose others are green.
fn ktx2() -> Vec<u8> {
    let (mips, mut data) = (SIDE.ilog2() + 1, Vec::new());
    let described = 80 + 24 * mips;
    let mut words = vec![0, 1, SIDE, SIDE, 0, 0, 1, mips, 0, described, 44, 0, 0, 0, 0, 0, 0];
    let start = (described + 44).next_multiple_of(16);
    for mip in 0..mips {
        // A solid block: its mode, its RGBA, and the nearest colour for ETC.
        let (rgba, hint) = if mip == 0 { (0xff00_00ff_u128, 31) } else { (0xff00_ff00, 31 << 5) };
        let block = 0x17 | rgba << 5 | 1 << 37 | 2 << 41 | hint << 43;
        let bytes = block.to_le_bytes().repeat((SIDE >> mip).div_ceil(4).pow(2) as usize);
        words.extend([start + data.len() as u32, 0, bytes.len() as u32, 0, bytes.len() as u32, 0]);
        data.extend(bytes);
    }
    words.extend([44, 0, 0x28_0002, 0x02_01a6, 0x0303, 16, 0, 0x7f_0000, 0, 0, u32::MAX]);
    let mut file = [b"\xabKTX 20\xbb\r\n\x1a\n", bytemuck::cast_slice::<u32, u8>(&words)].concat();
    file.resize(start as usize, 0);
    [file, data].concat()
}

fn basis() -> Texture {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    write("a.ktx2", &ktx2());
    write("a.mtl", b"newmtl a\nmap_Kd a.ktx2");
    write("a.obj", b"mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1");
    let model = Model::load(folder.path().join("a.obj")).unwrap();
    model.materials()[0].colour_map.clone().unwrap_or_else(|| panic!("{:?}", model.warnings())).texture
}

fn pictured(map: impl Into<Map>, pixels: f32) -> Scene {
    with(chart(), &made_of(Model::quad(), unlit().with_colour_map(map)), sized(pixels))
}

/// What the texture adds to a renderer that has drawn nothing else, over its texels and those of its mips.
fn bytes_a_texel(mut canvas: Canvas, texture: &Texture) -> f32 {
    let before = canvas.draw(&pictured(Texture::from_fn(1, 1, |_, _| [9; 4]), 40.0)).report.gpu_bytes;
    let after = canvas.draw(&pictured(texture.clone(), 40.0)).report.gpu_bytes;
    (after - before) as f32 / (texture.width() * texture.height() * 4 / 3) as f32
}

#[track_caller]
fn assert_a_byte_a_texel(gpu: &Gpu, bytes: f32) {
    // GL has no array of one layer.
    let layers = if gpu.adapter().get_info().backend == wgpu::Backend::Gl { 2.0 } else { 1.0 };
    assert!((bytes / layers - 1.0).abs() < 0.05, "{bytes}");
}

fn assert_basis_is_kept(gpu: &Gpu, path: Path) {
    let (texture, mut canvas) = (basis(), Canvas::on(gpu, path, SIZE));
    assert_colour(canvas.draw(&pictured(texture.clone(), 2000.0)).rgb(0, 0), RED);
    assert_colour(canvas.draw(&pictured(texture.clone(), 40.0)).rgb(0, 0), GREEN);
    assert_a_byte_a_texel(gpu, bytes_a_texel(Canvas::on(gpu, path, SIZE), &texture));
}

fn a_basis_texture_takes_a_byte_a_texel_and_keeps_its_own_mips(path: Path) {
    assert_basis_is_kept(path.gpu(), path);
}

#[test]
fn a_device_with_no_block_format_is_given_whole_texels() {
    let gpu = open(Path::Portable.gpu().adapter().clone(), Features::empty(), wgpu::Limits::default());
    let mut canvas = Canvas::on(&gpu, Path::Portable, SIZE);
    assert_colour(canvas.draw(&pictured(basis(), 2000.0)).rgb(0, 0), RED);
    assert!(bytes_a_texel(Canvas::on(&gpu, Path::Portable, SIZE), &basis()) > 3.9);
}

fn waves(size: [u32; 2]) -> Texture {
    let wave = |at: u32, rate: f32| (127.0 + 120.0 * (at as f32 * rate).sin()) as u8;
    Texture::from_fn(size[0], size[1], |x, y| [wave(x, 0.05), wave(y, 0.07), wave(x + y, 0.03), 255])
}

fn assert_compressed_on_request(gpu: &Gpu, path: Path) {
    let compressing = || {
        let mut canvas = Canvas::on(gpu, path, SIZE);
        canvas.set(|settings| settings.compress_textures = true);
        canvas
    };
    let leaves =
        Texture::from_fn(256, 256, |x, y| [40, 200, 60, if (x / 3 + y / 5) % 3 == 0 { 255 } else { 0 }]);
    let cut_out = made_of(Model::quad(), unlit().with_colour_map(leaves).with_cutoff(0.5));
    let (mut compressed, mut whole) = (compressing(), Canvas::on(gpu, path, SIZE));
    for scene in [
        pictured(waves([301, 203]), 300.0),
        pictured(waves([301, 203]), 60.0),
        with(chart(), &cut_out, sized(50.0)),
    ] {
        let (a, b) = (compressed.draw(&scene), whole.draw(&scene));
        assert_alike_in_blocks(&a, &b);
        let (a, b) = (a.covered(), b.covered());
        assert!(a.abs_diff(b) <= b / 20 && b > 400, "{a} pixels for {b}, with {:?}", gpu.device().features());
    }
    assert_a_byte_a_texel(gpu, bytes_a_texel(compressing(), &waves([SIDE; 2])));
}

fn other_textures_are_compressed_on_request(path: Path) {
    assert_compressed_on_request(path.gpu(), path);
}

/// Mesa's GL has the formats of phones, which its Vulkan and desktop cards lack.
#[test]
#[cfg(target_os = "linux")]
fn the_gl_back_end_reads_astc_and_etc2() {
    for format in [Features::TEXTURE_COMPRESSION_ASTC, Features::TEXTURE_COMPRESSION_ETC2] {
        let gpu = open(gl_adapter(), format, wgpu::Limits::downlevel_webgl2_defaults());
        assert_basis_is_kept(&gpu, Path::Downlevel);
        assert_compressed_on_request(&gpu, Path::Downlevel);
    }
}

fn a_photograph_larger_than_any_texture_keeps_every_texel(path: Path) {
    let gpu = path.private_gpu(|limits| limits.max_texture_dimension_2d = 512);
    let (mut small, mut large) = (Canvas::on(&gpu, path, SIZE), Canvas::new(path));
    let grained = |x: u32, y: u32| [255 * ((x + y) % 2) as u8, (x / 5) as u8, (y / 3) as u8, 255];
    let photograph = Texture::from_fn(1280, 768, grained);
    for (zoom, x) in (0..14).map(|step| (1.0, step * 90 - 585)).chain([(0.25, 0), (0.06, 0)]) {
        let mut scene = pictured(photograph.clone(), 1.0);
        it(&mut scene).placement =
            Instance::at([x, x / 2, 0]).stretch([1280.0 * zoom, 768.0 * zoom, 1.0]).into();
        assert_alike(&small.draw(&scene), &large.draw(&scene), if zoom < 1.0 { 0.05 } else { 0.0 });
    }
}

fn a_border_lies_beyond_the_edges_of_a_colour_map(path: Path) {
    let mut map = Map::from(Texture::from_fn(4, 4, |_, _| [255, 0, 0, 255]));
    (map.border, map.transform) = (Some(BLUE), glam::Affine2::from_scale([2.0, 1.0].into()));
    let picture = draw(path, &pictured(map, 40.0));
    assert_colour(picture.rgb(-10, 0), RED);
    assert_colour(picture.rgb(10, 0), BLUE);
}
