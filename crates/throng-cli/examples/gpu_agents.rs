//! A million agents moved by a compute shader, then culled and drawn without touching the CPU.
//!
//! `cargo run --example gpu_agents -- [OUT.png] [AGENTS] [FRAMES]`

use throng::prelude::*;

const STEP: &str = "
// Layout::PositionScaleHeading: five floats, with no padding.
struct Agent { x: f32, y: f32, z: f32, scale: f32, heading: f32 }
@group(0) @binding(0) var<storage, read_write> agents: array<Agent>;

@compute @workgroup_size(256)
fn walk(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= arrayLength(&agents) { return; }
    var agent = agents[thread.x];
    if agent.scale == 0.0 {
        let angle = fract(f32(thread.x * 2654435769u) / 4294967296.0) * 6.2831853;
        let radius = sqrt(f32(thread.x));
        agent = Agent(cos(angle) * radius, 0.25, sin(angle) * radius, 0.5, angle);
    }
    agent.heading += 0.02 * sin(agent.x * 0.1) + 0.02 * cos(agent.z * 0.1);
    agent.x += 0.1 * sin(agent.heading);
    agent.z += 0.1 * cos(agent.heading);
    agents[thread.x] = agent;
}
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let path = args.next().unwrap_or("agents.png".into());
    let count: u32 = args.next().map_or(Ok(1_000_000), |count| count.parse())?;
    let frames: u32 = args.next().map_or(Ok(60), |frames| frames.parse())?;

    let gpu = throng::Gpu::open(None, None)?;
    let (device, layout) = (gpu.device(), Layout::PositionScaleHeading);
    let agents = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("agents"),
        size: u64::from(count) * layout.floats() as u64 * 4,
        usage: wgpu::BufferUsages::STORAGE,
        mapped_at_creation: false,
    });
    let source = wgpu::ShaderSource::Wgsl(STEP.into());
    let walk = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some("walk"),
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &walk.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: agents.as_entire_binding() }],
    });

    // The scene never changes: only the buffer's contents do.
    let mut scene = Scene::new(Camera::look_at([0.0, 20.0, 50.0], [0.0; 3]));
    let placement = GpuInstances::new(agents, layout, count);
    scene.place("agents", &Model::cube(), placement).colour([0.9, 0.3, 0.05]);

    let mut headless = Headless::on(&gpu, [640, 360])?;
    headless.set_samples(1);
    for frame in 1..=frames {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&walk);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(count.div_ceil(256), 1, 1);
        drop(pass);
        gpu.queue().submit([encoder.finish()]);

        let picture = headless.render(&scene)?;
        if frame == frames {
            eprint!("{}", picture.report.notes);
            picture.colour.save(&path)?;
        }
    }
    Ok(())
}
