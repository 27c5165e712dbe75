//! A pass that writes every pixel of some textures, with one pipeline and one bind group.

use wgpu::{BindGroup, TextureView};

use crate::gpu::timer::{Recorder, Start};
use crate::layout::work::{SCREEN_TILE_HEIGHT, SCREEN_TILE_WIDTH};
use crate::shader::variant::Key;
use crate::stage::Binder;

pub struct ScreenPass<'a> {
    pub name: &'static str,
    /// Whether `key` is a kernel, which has `written` among its bindings. Otherwise it draws one triangle into them.
    pub in_compute: bool,
    pub key: Key,
    pub group: BindGroup,
    /// Of the group's uniforms.
    pub offset: u32,
    /// All of one size.
    pub written: &'a [&'a TextureView],
}

impl ScreenPass<'_> {
    pub fn record(self, binder: &mut Binder<'_>, recorder: &mut Recorder<'_>) {
        let Self { name, in_compute, key, group, offset, written } = self;
        if in_compute {
            let (pass, size) = (recorder.compute(name), written[0].texture().size());
            pass.set_bind_group(0, &group, &[offset]);
            let tiles = [size.width.div_ceil(SCREEN_TILE_WIDTH), size.height.div_ceil(SCREEN_TILE_HEIGHT)];
            return binder.dispatch(pass, key, tiles);
        }
        let mut pass = recorder.render(name, written, None, Start::Cleared);
        if binder.begin_draw(&mut pass, key) {
            pass.set_bind_group(0, &group, &[offset]);
            pass.draw(0..3, 0..1);
        }
    }
}
