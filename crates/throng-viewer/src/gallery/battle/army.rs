//! Two armies that a compute shader steers. The CPU sends it the time, and nothing else.

use throng::glam::Vec2;
use throng::wgpu::{self, BufferUsages};
use throng::{Agent, Gpu, GpuInstances, Layout, Model, Scene, Shader, Socket};

/// Paints what is nearly white, which is cloth and shields, in the colour that each soldier's data gives.
const LIVERY: &str = "
fn vertex(v: Vertex) -> Vertex {
    var dressed = v;
    let cloth = smoothstep(0.3, 0.62, v.colour.b);
    dressed.colour = vec4f(v.colour.rgb * mix(vec3f(1.0), instance_data().rgb, cloth), 1.0);
    return dressed;
}";

/// A valley along Z, in metres.
pub fn height(at: Vec2) -> f32 {
    0.1 * (at.x.hypot(50.0) - 50.0) + 0.00005 * at.y * at.y
}

pub struct Armies {
    count: u32,
    soldier: Model,
    sword: Model,
    livery: Shader,
    /// `None` on a device that has no compute shaders.
    steering: Option<Steering>,
}

struct Steering {
    gpu: Gpu,
    pipeline: wgpu::ComputePipeline,
    orders: wgpu::Buffer,
    /// They take turns, so that a frame can be drawn after the one before it, for motion vectors.
    soldiers: [(wgpu::Buffer, wgpu::BindGroup); 2],
}

impl Steering {
    fn new(gpu: &Gpu, count: u32) -> Self {
        let (device, limits) = (gpu.device(), gpu.device().limits());
        let source = wgpu::ShaderSource::Wgsl([Agent::WGSL, include_str!("steer.wgsl")].concat().into());
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("steer"),
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let buffer = |size, usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let orders = buffer(48, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        // If they do not all fit, the renderer's note says so.
        let room =
            limits.max_buffer_size.min(limits.max_storage_buffer_binding_size) / size_of::<Agent>() as u64;
        let most = room.min(256 * u64::from(limits.max_compute_workgroups_per_dimension));
        let soldiers = std::array::from_fn(|_| {
            let soldiers =
                buffer(u64::from(count).clamp(1, most) * size_of::<Agent>() as u64, BufferUsages::STORAGE);
            let entries = [(0, &orders), (1, &soldiers)].map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            });
            let layout = &pipeline.get_bind_group_layout(0);
            let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries,
            });
            (soldiers, group)
        });
        Self { gpu: gpu.clone(), pipeline, orders, soldiers }
    }

    /// Returns the buffer that it fills.
    fn run(&mut self, model: &Model, seconds: f64) -> wgpu::Buffer {
        self.soldiers.swap(0, 1);
        let (soldiers, group) = &self.soldiers[0];
        let count = (soldiers.size() / size_of::<Agent>() as u64) as u32;
        let clips =
            ["March", "Guard", "Attack", "Death"].map(|name| model.clip_index(name).unwrap_or(0) as u32);
        let masks = ["helmet", "shield"].map(|name| model.part_mask([name]).unwrap_or(0));
        let words =
            [&Agent::time(seconds)[..], &[count, (count / 6).isqrt().max(4)], &clips, &masks].concat();
        let (queue, mut encoder) =
            (self.gpu.queue(), self.gpu.device().create_command_encoder(&Default::default()));
        queue.write_buffer(
            &self.orders,
            0,
            &words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>(),
        );
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, group, &[]);
        pass.dispatch_workgroups(count.div_ceil(256), 1, 1);
        drop(pass);
        queue.submit([encoder.finish()]);
        soldiers.clone()
    }
}

impl Armies {
    /// Of `count` soldiers in all.
    pub fn new(gpu: &Gpu, count: u32, [soldier, sword]: [Model; 2]) -> Self {
        let can_steer = gpu.device().limits().max_compute_workgroups_per_dimension > 0;
        let livery = Shader::new(LIVERY).with_detail(f32::INFINITY);
        Self { count, soldier, sword, livery, steering: can_steer.then(|| Steering::new(gpu, count)) }
    }

    /// Steers them to the scene's time, and places them in it.
    pub fn place(&mut self, scene: &mut Scene) {
        let soldiers = match &mut self.steering {
            Some(steering) => {
                GpuInstances::new(steering.run(&self.soldier, scene.time), Layout::Agent, self.count)
            }
            // The renderer's note says what the device lacks.
            None => GpuInstances::new((), Layout::Agent, self.count),
        };
        scene.place("soldiers", &self.soldier, soldiers).shader(&self.livery);
        scene.place("swords", &self.sword, Socket::on("soldiers", "right hand"));
    }
}
