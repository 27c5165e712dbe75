//! A frame's report, as JSON and in words.

use serde_json::{Value, json};
use throng::{Counters, NoteKind, Report, Severity};

/// All but the notes.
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

/// One of a report's `notes`.
pub fn note_to_json(kind: NoteKind, subject: &str, severity: Severity, message: &str) -> Value {
    let severity = if severity == Severity::Error { "error" } else { "warning" };
    json!({ "subject": subject, "kind": kind.as_str(), "severity": severity, "message": message })
}

/// What drew it.
pub fn device(adapter: &str, report: &Report) -> String {
    format!("{adapter}, {} tier, {} raster", report.tier, report.raster)
}

/// How much it drew.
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

/// A count with its thousands marked.
pub fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
