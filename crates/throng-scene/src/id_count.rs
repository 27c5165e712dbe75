//! How many IDs a placed thing needs in a picture.

use crate::scatter::Numbering;
use crate::{Ground, Placed, Placement, Scene};

/// One for each instance. A thing in a socket has as many as its holder.
pub fn ids_of(placed: &Placed, scene: &Scene) -> u32 {
    let holder = match &placed.placement {
        Placement::Socket(socket) => scene.get(socket.holder()),
        _ => None,
    };
    match &holder.unwrap_or(placed).placement {
        Placement::Batch(batch) => batch.snapshot().slots() as u32,
        Placement::Gpu(instances) => instances.count(),
        Placement::Scatter(scatter) if scatter.own_ids => scatter
            .ground_in(scene)
            .map_or(1, |(model, instance)| Numbering::new(scatter, &Ground::new(&model, &instance)).count()),
        _ => 1,
    }
}
