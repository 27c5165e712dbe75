//! What a frame lends to the host's own shaders.

use super::cascades::Cascades;
use super::surfaces::{Surfaces, TransparentSurfaces};
use crate::plan::Plan;
use crate::record::Canvas;
use crate::stage::{Fixtures, FrameData};

pub struct Shared {
    pub cascades: Option<Cascades>,
    pub surfaces: Option<Surfaces>,
    pub transparent: Option<TransparentSurfaces>,
    pub is_empty: bool,
}

impl Shared {
    pub fn new(plan: &Plan, canvas: &Canvas, data: &FrameData, fixtures: &Fixtures) -> Self {
        let cascades = plan.shared_cascades.map(|offset| Cascades {
            uniforms: data.uniforms.clone(),
            offset: offset.into(),
            depths: canvas
                .cascades
                .as_ref()
                .or(data.shadow_maps.as_ref())
                .unwrap_or(&fixtures.shadows)
                .clone(),
        });
        let surfaces = plan.shared_view.map(|_| Surfaces {
            sheets: [&canvas.identities, &canvas.surfaces, &canvas.motions]
                .map(|sheet| sheet.as_ref().unwrap_or(&fixtures.integers).clone()),
        });
        let transparent =
            plan.shared_view.zip(canvas.layers.as_ref()).map(|(offset, sheets)| TransparentSurfaces {
                uniforms: data.uniforms.clone(),
                offset: offset.into(),
                layers: sheets.layers.clone(),
                cover_behind: sheets.cover_behind.as_ref().unwrap_or(&fixtures.floats).clone(),
            });
        Self { cascades, surfaces, transparent, is_empty: plan.is_empty }
    }
}
