//! Images of any size share array textures, and are sampled as if each had its own.

use throng::glam::{Affine2, Vec2};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    images_of_odd_sizes_wrap_and_filter_at_their_own_edges,
    a_small_tiling_image_fades_to_its_own_mean,
    equal_images_are_stored_once,
);

const PIXELS: i32 = 60;

fn linear(byte: u8) -> f32 {
    let encoded = f32::from(byte) / 255.0;
    if encoded <= 0.040_45 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

fn wrapped(wrap: Wrap, index: i32, size: u32) -> u32 {
    let size = size as i32;
    let folded = index.rem_euclid(2 * size);
    (match wrap {
        Wrap::Repeat => folded % size,
        Wrap::Mirror => folded.min(2 * size - 1 - folded),
        Wrap::Clamp => index.clamp(0, size - 1),
    }) as u32
}

fn showing(map: Map) -> Scene {
    with(chart(), &made_of(Model::quad(), unlit().with_colour_map(map)), sized(PIXELS as f32))
}

fn images_of_odd_sizes_wrap_and_filter_at_their_own_edges(path: Path) {
    let texel = |x: u32, y: u32| [90 + (x * 53 % 160) as u8, 90 + (y * 71 % 160) as u8, 200, 255];
    let mut canvas = Canvas::new(path);
    for size in [[1, 1], [3, 5], [16, 4], [63, 64], [64, 64], [100, 30], [255, 300], [1030, 7]] {
        for wrap in [[Wrap::Repeat, Wrap::Mirror], [Wrap::Mirror, Wrap::Clamp], [Wrap::Clamp, Wrap::Repeat]] {
            // Twelve texels each way, round the image's first corner and then round its last.
            for corner in [0.0, 1.0] {
                let texels = Vec2::from(size.map(|side| side as f32));
                let mut map = Map::from(Texture::from_fn(size[0], size[1], texel));
                let transform =
                    Affine2::from_scale_angle_translation(12.0 / texels, 0.0, corner - 6.0 / texels);
                (map.wrap, map.transform) = (wrap, transform);
                let picture = canvas.draw(&showing(map));
                for (x, y) in (-PIXELS / 2..PIXELS / 2).map(|step| (step, step * 7 % (PIXELS / 2))) {
                    let uv = Vec2::new(x as f32 + 0.5, -y as f32 - 0.5) / PIXELS as f32 + 0.5;
                    let at = transform.transform_point2(uv) * texels - 0.5;
                    let filtered = |axis: usize| {
                        let [low, high] = [0, 1].map(|step| {
                            let index = wrapped(wrap[axis], at[axis].floor() as i32 + step, size[axis]);
                            linear(texel(index, index)[axis])
                        });
                        srgb(low + (high - low) * (at[axis] - at[axis].floor()))
                    };
                    let (found, right) = (picture.rgb(x, y), [filtered(0), filtered(1), 200]);
                    let is_close = found.iter().zip(right).all(|(found, right)| found.abs_diff(right) <= 3);
                    assert!(is_close, "{size:?}, {wrap:?}, at {at}: {found:?} is not {right:?}");
                }
            }
        }
    }
}

fn a_small_tiling_image_fades_to_its_own_mean(path: Path) {
    for [width, height] in [[2, 2], [6, 10], [48, 20], [130, 66]] {
        let checks = Texture::from_fn(width, height, |x, y| [255 * ((x + y) % 2) as u8, 255, 0, 255]);
        let mut map = Map::from(checks);
        map.transform = Affine2::from_scale(Vec2::splat(900.0));
        let picture = draw(path, &showing(map));
        for step in -20..20 {
            let [red, green, blue] = picture.rgb(step, step / 2);
            assert!(
                red.abs_diff(srgb(0.5)) <= 4 && [green, blue] == [255, 0],
                "{width}: {red} {green} {blue}"
            );
        }
    }
}

fn equal_images_are_stored_once(path: Path) {
    let bytes = |shade: fn(u8) -> u8| {
        let mut scene = chart();
        for number in 0..8 {
            let image = Texture::from_fn(512, 512, |_, _| [shade(number), 0, 0, 255]);
            scene.place(
                u32::from(number),
                &made_of(Model::quad(), unlit().with_colour_map(image)),
                sized(9.0),
            );
        }
        Canvas::fresh(path).draw(&scene).report.gpu_bytes
    };
    assert!(bytes(|number| number) - bytes(|_| 9) > 7 << 20);
}
