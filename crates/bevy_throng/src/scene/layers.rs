//! Bevy has any number of render layers, and Throng has 32.

use bevy::camera::visibility::RenderLayers;

/// The layer that each of Throng's bits stands for. They are given out as things need them.
#[derive(Clone, Default)]
pub struct LayerBits(Vec<usize>);

impl LayerBits {
    /// Gives bits to those of a thing's layers that have none. Returns whether there were enough.
    pub fn admit(&mut self, layers: &RenderLayers) -> bool {
        for layer in layers.iter() {
            if !self.0.contains(&layer) {
                if self.0.len() == u32::BITS as usize {
                    return false;
                }
                self.0.push(layer);
            }
        }
        true
    }

    pub fn mask(&self, layers: Option<&RenderLayers>) -> u32 {
        let bit = |layer| self.0.iter().position(|&known| known == layer);
        layers.unwrap_or_default().iter().filter_map(bit).fold(0, |mask, bit| mask | 1 << bit)
    }
}
