//! Bevy has any number of render layers, and Throng has 32.

use bevy::camera::visibility::RenderLayers;

/// The layer that each of Throng's bits stands for. They are given out as things need them.
#[derive(Clone, Default)]
pub struct LayerBits([Option<usize>; u32::BITS as usize]);

impl LayerBits {
    /// Gives bits to those of a thing's layers that have none, and returns whether there were enough. `in_use` is the bits
    /// that other things still have, and is asked only when they run out.
    pub fn admit(&mut self, layers: &RenderLayers, in_use: impl Fn() -> u32) -> bool {
        for layer in layers.iter() {
            if self.0.contains(&Some(layer)) {
                continue;
            }
            let unused = || (in_use() | self.mask(Some(layers))).trailing_ones() as usize;
            let bit = self.0.iter().position(Option::is_none).unwrap_or_else(unused);
            let Some(slot) = self.0.get_mut(bit) else { return false };
            *slot = Some(layer);
        }
        true
    }

    pub fn mask(&self, layers: Option<&RenderLayers>) -> u32 {
        let bit = |layer| self.0.iter().position(|&known| known == Some(layer));
        layers.unwrap_or_default().iter().filter_map(bit).fold(0, |mask, bit| mask | 1 << bit)
    }
}
