//! The report that `render` and `bench` share.

use serde_json::{Value, json};
use throng::{Counters, Report};

use crate::console::grouped;

pub fn to_json(adapter: &str, report: &Report, counters: &Counters) -> Value {
    json!({
        "adapter": adapter,
        "tier": report.tier.to_string(),
        "raster": report.raster.to_string(),
        "instances": report.instances,
        "cells_considered": counters.cells_considered,
        "cells_drawn": counters.cells_drawn,
        "instances_considered": counters.instances_considered,
        "instances_drawn": counters.instances_drawn,
        "instances_per_level": counters.instances_per_level,
        "triangles_drawn": counters.triangles_drawn,
        "kinds_drawn": counters.draws,
        "draws": report.draws,
        "dispatches": report.dispatches,
        "bytes_uploaded": report.bytes_uploaded,
        "gpu_bytes": report.gpu_bytes,
    })
}

pub fn device(adapter: &str, report: &Report) -> String {
    format!("{adapter}, {} tier, {} raster", report.tier, report.raster)
}

pub fn drawn(report: &Report, counters: &Counters) -> String {
    let (instances, triangles) =
        (counted(report.instances, "instance"), counted(counters.triangles_drawn, "triangle"));
    format!(
        "{} of {instances}, {triangles}, {}, {} dispatches",
        grouped(counters.instances_drawn),
        counted(report.draws, "draw"),
        grouped(report.dispatches)
    )
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
