//! Shader modules and pipelines, made when first needed and kept. No lock is held while one is compiled.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap as HashMap;
use wgpu::{BindGroupLayout, ComputePipeline, RenderPipeline, ShaderModule};

use super::groups::Group;
use super::hooks::Hooks;
use super::variant::{Key, Variant};
use crate::gpu::binding::Bound;
use crate::gpu::{Context, catching, lock};

#[derive(Clone)]
pub enum Pipeline {
    Compute(ComputePipeline),
    Render(RenderPipeline),
}

/// A user's WGSL, or why it does not compile.
pub type Checked = Arc<Result<Hooks, String>>;

#[derive(Default)]
struct Made {
    cache: Option<wgpu::PipelineCache>,
    layouts: HashMap<Group, BindGroupLayout>,
    modules: HashMap<Variant, ShaderModule>,
    /// One that failed is never given to a pass, where it would panic when the host finishes its encoder.
    pipelines: HashMap<Key, Result<Pipeline, Arc<str>>>,
    /// Hooks that were checked ahead of their first frame.
    hooks: HashMap<Arc<str>, Checked>,
}

/// What getting pipelines has come to.
#[derive(Default)]
pub struct Tally {
    pub compiled: u64,
    pub failure: Option<Arc<str>>,
}

/// Clones share what is made, so a `Frame` or a `Warmer` can add to it from any thread.
#[derive(Clone)]
pub struct Pipelines {
    device: wgpu::Device,
    made: Arc<Mutex<Made>>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { device: device.clone(), made: Arc::default() }
    }

    pub fn set_cache(&self, cache: Option<wgpu::PipelineCache>) {
        lock(&self.made).cache = cache;
    }

    /// A bind group of `bound`, in the order of its layout, made only if it was not asked for lately.
    pub fn bind(&self, context: &mut Context, group: Group, bound: Vec<Bound>) -> wgpu::BindGroup {
        context.bind_groups.get(&self.device, context.clock.call, self.layout(group), bound)
    }

    fn layout(&self, group: Group) -> BindGroupLayout {
        lock(&self.made).layouts.entry(group).or_insert_with(|| group.create(&self.device)).clone()
    }

    /// wgpu counts the turns of every loop, in case it has no end. Without that, a frame takes a tenth less time on an H200.
    #[allow(unsafe_code)]
    fn compile(&self, variant: &Variant) -> ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(variant.source().into());
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: variant.hooks.as_ref().is_some_and(|hooks| hooks.has_loops),
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        let descriptor = wgpu::ShaderModuleDescriptor { label: Some("throng"), source };
        // SAFETY: Only the bound on loops is given up, and only where the user's WGSL has none. Each of Throng's own
        // loops moves an integer towards its limit at every turn, so it ends whatever the buffers and textures hold.
        unsafe { self.device.create_shader_module_trusted(descriptor, checks) }
    }

    fn make(&self, key: &Key) -> (ShaderModule, Pipeline) {
        let (variant, label) = (key.variant(), Some("throng"));
        let (known, cache) = {
            let made = lock(&self.made);
            (made.modules.get(variant).cloned(), made.cache.clone())
        };
        let (module, cache) = (&known.unwrap_or_else(|| self.compile(variant)), cache.as_ref());
        let groups: Vec<_> =
            variant.program.groups(variant.flags).into_iter().map(|group| self.layout(group)).collect();
        let bind_group_layouts = &groups.iter().map(Some).collect::<Vec<_>>();
        let layout = Some(&self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts,
            ..Default::default()
        }));
        let pipeline = match key {
            Key::Compute(_, entry) => {
                Pipeline::Compute(self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label: Some(entry),
                    layout,
                    module,
                    entry_point: Some(entry),
                    // Every kernel writes its workgroup memory before reading it.
                    compilation_options: wgpu::PipelineCompilationOptions {
                        zero_initialize_workgroup_memory: false,
                        ..Default::default()
                    },
                    cache,
                }))
            }
            Key::Render(_, state) => {
                Pipeline::Render(self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                    label,
                    layout,
                    vertex: wgpu::VertexState {
                        module,
                        entry_point: Some(state.vertex),
                        compilation_options: Default::default(),
                        buffers: &state.buffers,
                    },
                    primitive: state.primitive,
                    depth_stencil: state.depth.clone(),
                    multisample: state.multisample,
                    fragment: state.fragment.map(|entry| wgpu::FragmentState {
                        module,
                        entry_point: Some(entry),
                        compilation_options: Default::default(),
                        targets: &state.targets,
                    }),
                    multiview_mask: None,
                    cache,
                }))
            }
        };
        (module.clone(), pipeline)
    }

    /// `None` if the device refuses it.
    pub fn get(&self, key: Key, tally: &mut Tally) -> Option<Pipeline> {
        let known = lock(&self.made).pipelines.get(&key).cloned();
        let outcome = known.unwrap_or_else(|| {
            tally.compiled += 1;
            let ((module, pipeline), error) = catching(&self.device, || self.make(&key));
            let (mut made, outcome) =
                (lock(&self.made), error.map_or(Ok(pipeline), |error| Err(error.into())));
            made.modules.extend(outcome.is_ok().then(|| (key.variant().clone(), module)));
            made.pipelines.entry(key).or_insert(outcome).clone()
        });
        outcome.map_err(|error| tally.failure = Some(error)).ok()
    }

    /// Says whether there is a pipeline to dispatch with.
    #[must_use]
    pub fn set_compute(&self, pass: &mut wgpu::ComputePass<'_>, key: Key, tally: &mut Tally) -> bool {
        let Some(Pipeline::Compute(pipeline)) = self.get(key, tally) else { return false };
        pass.set_pipeline(&pipeline);
        true
    }

    /// Says whether there is a pipeline to draw with.
    #[must_use]
    pub fn set_render(&self, pass: &mut wgpu::RenderPass<'_>, key: Key, tally: &mut Tally) -> bool {
        let Some(Pipeline::Render(pipeline)) = self.get(key, tally) else { return false };
        pass.set_pipeline(&pipeline);
        true
    }

    /// Lets those that failed be tried again: the device may only have been short of memory.
    pub fn forget_failures(&self) {
        lock(&self.made).pipelines.retain(|_, outcome| outcome.is_ok());
    }

    /// Checks a user's WGSL, unless that has been done.
    pub fn hooks(&self, source: &Arc<str>) -> Checked {
        let known = lock(&self.made).hooks.get(source).cloned();
        known.unwrap_or_else(|| {
            let checked = Arc::new(Hooks::compile(source));
            lock(&self.made).hooks.entry(source.clone()).or_insert(checked).clone()
        })
    }

    /// Forgets a user's WGSL and its pipelines, so that live editing does not pile them up.
    pub fn forget_hooks(&self, source: &str) {
        let mut made = lock(&self.made);
        let Some(Ok(gone)) = made.hooks.remove(source).as_deref().cloned() else { return };
        made.modules.retain(|variant, _| variant.hooks.as_ref() != Some(&gone));
        made.pipelines.retain(|key, _| key.variant().hooks.as_ref() != Some(&gone));
    }
}
