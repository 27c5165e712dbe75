//! `throng adapters`

use serde_json::json;
use throng::Gpu;

use crate::console::{print, print_json};
use crate::failure::{Failure, Outcome};

pub fn run(as_json: bool) -> Outcome {
    let adapters = Gpu::adapters();
    let rows = adapters.iter().enumerate().map(|(index, info)| {
        let driver = format!("{} {}", info.driver, info.driver_info).trim().to_owned();
        (index, &info.name, info.backend.to_str(), format!("{:?}", info.device_type), driver)
    });
    if as_json {
        let row = |(index, name, backend, kind, driver)| json!({ "index": index, "name": name, "backend": backend, "type": kind, "driver": driver });
        print_json(&rows.map(row).collect())?;
    } else {
        for (index, name, backend, kind, driver) in rows {
            print(format_args!("{index}  {name}  [{backend}, {kind}]  {driver}"))?;
        }
    }
    if adapters.is_empty() {
        let advice =
            "no graphics adapter; install a Vulkan driver (on Debian: mesa-vulkan-drivers and libvulkan1)";
        return Err(Failure::Other(advice.to_owned()));
    }
    Ok(())
}
