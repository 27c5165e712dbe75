//! Shader modules and pipelines, made when first needed and kept.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap as HashMap;
use wgpu::{BindGroupLayout, ComputePipeline, RenderPipeline, ShaderModule};

use super::compose;
use super::flags::Flags;
use super::groups::Group;
use super::hooks::Hooks;
use super::programs::Program;
use crate::gpu::binding::Bound;
use crate::gpu::{Context, lock};

/// One shader.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Variant {
    pub program: Program,
    pub flags: Flags,
    pub hooks: Option<Hooks>,
}

impl Variant {
    pub fn new(program: Program, flags: Flags) -> Self {
        Self { program, flags, hooks: None }
    }

    pub fn source(&self) -> String {
        let (user, declared) =
            self.hooks.as_ref().map_or(("", [false; 4]), |hooks| (&hooks.source, hooks.declared));
        compose::source(self.program, self.flags, user, declared)
    }
}

/// A render pipeline, but for its shader.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct State {
    pub vertex: &'static str,
    pub fragment: Option<&'static str>,
    pub buffers: Vec<Option<wgpu::VertexBufferLayout<'static>>>,
    pub primitive: wgpu::PrimitiveState,
    pub depth: Option<wgpu::DepthStencilState>,
    pub multisample: wgpu::MultisampleState,
    pub targets: Vec<Option<wgpu::ColorTargetState>>,
}

impl State {
    /// Triangles, both sides, with no buffers, depth or targets.
    pub fn new(vertex: &'static str, fragment: &'static str) -> Self {
        Self { vertex, fragment: Some(fragment), ..Self::default() }
    }

    pub fn culling_backs(mut self, culls: bool) -> Self {
        self.primitive.cull_mode = culls.then_some(wgpu::Face::Back);
        self
    }

    pub fn with_depth(
        self,
        format: wgpu::TextureFormat,
        compare: wgpu::CompareFunction,
        write: bool,
    ) -> Self {
        let (stencil, bias) = Default::default();
        let depth = wgpu::DepthStencilState {
            format,
            depth_write_enabled: Some(write),
            depth_compare: Some(compare),
            stencil,
            bias,
        };
        Self { depth: Some(depth), ..self }
    }
}

#[derive(Default)]
struct Made {
    layouts: HashMap<Group, BindGroupLayout>,
    modules: HashMap<Variant, ShaderModule>,
    compute: HashMap<(Variant, &'static str), ComputePipeline>,
    render: HashMap<(Variant, State), RenderPipeline>,
}

/// Clones share one cache, so a `Frame` can make the pipeline for a pass it did not know of.
#[derive(Clone)]
pub struct Pipelines {
    device: wgpu::Device,
    made: Arc<Mutex<Made>>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { device: device.clone(), made: Arc::default() }
    }

    /// A bind group of `bound`, in the order of its layout, made only if it was not asked for lately.
    pub fn bind(&self, context: &mut Context, group: Group, bound: Vec<Bound>) -> wgpu::BindGroup {
        context.bind_groups.get(&self.device, context.frame, self.layout(group), bound)
    }

    fn layout(&self, group: Group) -> BindGroupLayout {
        lock(&self.made).layouts.entry(group).or_insert_with(|| group.create(&self.device)).clone()
    }

    /// wgpu counts the turns of every loop, in case it has no end. Without that, a frame takes a tenth less time on an H200.
    #[allow(unsafe_code)]
    fn compile(&self, variant: &Variant) -> ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(variant.source().into());
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: variant.hooks.is_some(),
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        let descriptor = wgpu::ShaderModuleDescriptor { label: Some("throng"), source };
        // SAFETY: Only the bound on loops is given up, and only where there is no WGSL of the user's. Each of Throng's own
        // loops moves an integer towards its limit at every turn, so it ends whatever the buffers and textures hold.
        unsafe { self.device.create_shader_module_trusted(descriptor, checks) }
    }

    fn parts(&self, variant: &Variant) -> (ShaderModule, wgpu::PipelineLayout) {
        let known = lock(&self.made).modules.get(variant).cloned();
        let module = known.unwrap_or_else(|| {
            let module = self.compile(variant);
            lock(&self.made).modules.insert(variant.clone(), module.clone());
            module
        });
        let groups: Vec<_> =
            variant.program.groups(variant.flags).into_iter().map(|group| self.layout(group)).collect();
        let bind_group_layouts = &groups.iter().map(Some).collect::<Vec<_>>();
        (
            module,
            self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts,
                ..Default::default()
            }),
        )
    }

    pub fn compute(&self, variant: Variant, entry: &'static str) -> ComputePipeline {
        let key = (variant, entry);
        if let Some(pipeline) = lock(&self.made).compute.get(&key) {
            return pipeline.clone();
        }
        let (module, layout) = self.parts(&key.0);
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: Some(&layout),
            module: &module,
            entry_point: Some(entry),
            // Every kernel writes its workgroup memory before reading it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        lock(&self.made).compute.insert(key, pipeline.clone());
        pipeline
    }

    pub fn render(&self, variant: Variant, state: State) -> RenderPipeline {
        let key = (variant, state);
        if let Some(pipeline) = lock(&self.made).render.get(&key) {
            return pipeline.clone();
        }
        let ((module, layout), state) = (&self.parts(&key.0), &key.1);
        let fragment = |entry| wgpu::FragmentState {
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            targets: &state.targets,
        };
        let pipeline = self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(state.vertex),
            layout: Some(layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(state.vertex),
                compilation_options: Default::default(),
                buffers: &state.buffers,
            },
            primitive: state.primitive,
            depth_stencil: state.depth.clone(),
            multisample: state.multisample,
            fragment: state.fragment.map(fragment),
            multiview_mask: None,
            cache: None,
        });
        lock(&self.made).render.insert(key, pipeline.clone());
        pipeline
    }

    /// Forgets pipelines of hooks that are no longer used, so that live editing does not pile them up.
    pub fn keep_hooks(&self, is_used: impl Fn(&Hooks) -> bool) {
        let kept = |variant: &Variant| variant.hooks.as_ref().is_none_or(&is_used);
        let mut made = lock(&self.made);
        made.modules.retain(|variant, _| kept(variant));
        made.compute.retain(|key, _| kept(&key.0));
        made.render.retain(|key, _| kept(&key.0));
    }
}
