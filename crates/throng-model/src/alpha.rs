//! Holes that come in an image of their own.

use glam::Vec2;
use rayon::prelude::*;

use crate::{Map, Material, Texture};

impl Material {
    /// Makes it a cut-out whose alpha is that of `image` or, if that is opaque all over, its grey: black is a hole.
    ///
    /// The alpha is written into a copy of the colour map, so set that first. The two share its UVs and wrapping, and the
    /// copy has the larger width and height of the two.
    pub fn with_alpha_map(self, image: &Texture) -> Self {
        let white = || Map::from(Texture::from_fn(1, 1, |_, _| [u8::MAX; 4]));
        let colours = self.colour_map.unwrap_or_else(white);
        let alphas = Map { texture: image.clone(), ..colours.clone() };
        let has_alpha = image.pixels().as_chunks::<4>().0.iter().any(|texel| texel[3] < u8::MAX);
        let [width, height] =
            [Texture::width, Texture::height].map(|side| side(&colours.texture).max(side(image)));
        let mut texels = vec![[0; 4]; width as usize * height as usize];
        texels.par_chunks_mut(width as usize).enumerate().for_each(|(y, row)| {
            for (x, texel) in row.iter_mut().enumerate() {
                let at = |map: &Map| match (map.texture.width(), map.texture.height()) == (width, height) {
                    true => map.texel(x as i32, y as i32),
                    false => {
                        let uv =
                            (Vec2::new(x as f32, y as f32) + 0.5) / Vec2::new(width as f32, height as f32);
                        map.filtered(uv).to_array().map(|channel| channel.round() as u8)
                    }
                };
                let [r, g, b, _] = at(&colours);
                *texel = [r, g, b, at(&alphas)[if has_alpha { 3 } else { 1 }]];
            }
        });
        let texture = Texture::of(width, height, texels.into_flattened(), None);
        Self { colour_map: Some(Map { texture, ..colours }), cutoff: self.cutoff.or(Some(0.5)), ..self }
    }
}
