//! The pipelines that take Throng's surfaces into Bevy's textures.

use bevy::core_pipeline::prepass::prepass_target_descriptors;
use bevy::mesh::{MeshVertexBufferLayoutRef, PrimitiveTopology};
use bevy::pbr::{MeshPipeline, MeshPipelineKey};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::binding_types::uniform_buffer;
use bevy::render::render_resource::{
    BindGroupLayoutDescriptor, BindGroupLayoutEntries, BindingType, BlendComponent, BlendFactor,
    BlendOperation, BlendState, CachedRenderPipelineId, FragmentState, PipelineCache,
    RenderPipelineDescriptor, ShaderStages, SpecializedMeshPipeline, VertexState,
};
use bevy::render::renderer::RenderDevice;
use bevy::render::view::ViewUniform;
use bevy::shader::ShaderDefVal;
use throng::{Surfaces, TransparentSurfaces};

use crate::scene::Traits;

/// The bind group of Throng's surfaces. Bevy's view takes the two before it.
pub const SURFACE_GROUP: usize = 2;

#[derive(Resource, Clone)]
pub struct Shaders {
    solid: Handle<Shader>,
    transparent: Handle<Shader>,
}

impl Shaders {
    pub fn new(assets: &mut Assets<Shader>) -> Self {
        let mut add = |name: &str, own: &str, throngs: String| {
            let source = [
                include_str!("imports.wesl"),
                include_str!("samples.wesl"),
                include_str!("light.wesl"),
                own,
                &throngs,
            ];
            assets.add(Shader::from_wesl(source.concat(), format!("embedded://bevy_throng/{name}.wesl")))
        };
        let group = SURFACE_GROUP as u32;
        Self {
            solid: add("solid", include_str!("solid.wesl"), Surfaces::wgsl(group, 0)),
            transparent: add(
                "transparent",
                include_str!("transparent.wesl"),
                TransparentSurfaces::wgsl(group, 0),
            ),
        }
    }
}

/// All that a view's pipelines depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    pub view: MeshPipelineKey,
    pub is_supersampled: bool,
    /// The bits of the viewport's least and greatest depth.
    pub depths: [u32; 2],
    pub traits: Traits,
}

/// Each is `None` if the view does not need it.
#[derive(Clone, Copy, Default)]
pub struct ViewPipelines {
    pub prepass: Option<CachedRenderPipelineId>,
    pub light: Option<CachedRenderPipelineId>,
    pub tint: Option<CachedRenderPipelineId>,
    pub blend: Option<CachedRenderPipelineId>,
}

impl ViewPipelines {
    /// Whether solid things can be drawn. Depth with no colour, or colour with no depth, would show as holes.
    pub fn has_solids(&self, cache: &PipelineCache) -> bool {
        [self.prepass, self.light].into_iter().flatten().all(|id| cache.get_render_pipeline(id).is_some())
    }
}

#[derive(Resource)]
pub struct Pipelines {
    mesh_pipeline: MeshPipeline,
    no_vertices: MeshVertexBufferLayoutRef,
    shaders: Shaders,
    most_textures: usize,
    pub view_layout: BindGroupLayoutDescriptor,
    pub empty_layout: BindGroupLayoutDescriptor,
    pub solid_layout: BindGroupLayoutDescriptor,
    pub transparent_layout: BindGroupLayoutDescriptor,
    known: HashMap<Shape, Result<ViewPipelines, String>>,
}

pub fn start(
    mut commands: Commands,
    mesh_pipeline: Res<MeshPipeline>,
    shaders: Res<Shaders>,
    device: Res<RenderDevice>,
) {
    let (stages, layout) = (ShaderStages::FRAGMENT, BindGroupLayoutDescriptor::new);
    commands.insert_resource(Pipelines {
        mesh_pipeline: mesh_pipeline.clone(),
        no_vertices: Mesh::new(PrimitiveTopology::TriangleList, default())
            .get_mesh_vertex_buffer_layout(&mut default()),
        shaders: shaders.clone(),
        most_textures: device.limits().max_sampled_textures_per_shader_stage as usize,
        view_layout: layout(
            "throng view",
            &BindGroupLayoutEntries::single(stages, uniform_buffer::<ViewUniform>(true)),
        ),
        empty_layout: layout("throng nothing", &[]),
        solid_layout: layout("throng surfaces", &Surfaces::layout_entries(0, stages)),
        transparent_layout: layout(
            "throng transparent surfaces",
            &TransparentSurfaces::layout_entries(0, stages),
        ),
        known: default(),
    });
}

impl Shape {
    fn defs(&self) -> impl Iterator<Item = ShaderDefVal> {
        let samples = self.view.msaa_samples();
        let flags = [
            (self.is_supersampled, "THRONG_SUPERSAMPLED"),
            (samples == 2, "THRONG_TWO_SAMPLES"),
            (samples == 8, "THRONG_EIGHT_SAMPLES"),
            (self.traits.is_coated, "STANDARD_MATERIAL_CLEARCOAT"),
            (self.traits.is_translucent, "STANDARD_MATERIAL_DIFFUSE_TRANSMISSION"),
            (self.traits.is_translucent, "STANDARD_MATERIAL_DIFFUSE_OR_SPECULAR_TRANSMISSION"),
        ];
        let depths = ["THRONG_LEAST_DEPTH", "THRONG_MOST_DEPTH"].into_iter().zip(self.depths);
        (flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1.into()))
            .chain(depths.map(|(name, bits)| ShaderDefVal::UInt(name.into(), bits)))
    }
}

impl Pipelines {
    pub fn get(&mut self, cache: &PipelineCache, shape: Shape) -> Result<ViewPipelines, String> {
        if !self.known.contains_key(&shape) {
            self.known.insert(shape, self.queue(cache, shape));
        }
        let own = self.known[&shape].clone()?;
        // The first leaf or pane in a scene must not make all the rest vanish while its pipelines are compiled.
        let is_alike = |other: &Shape| Shape { traits: shape.traits, ..*other } == shape;
        let others = self.known.iter().filter(|it| is_alike(it.0)).filter_map(|it| it.1.as_ref().ok());
        Ok(*[&own].into_iter().chain(others).find(|it| it.has_solids(cache)).unwrap_or(&own))
    }

    /// What Bevy would light a mesh with in this view, with Throng's shader in place of its own.
    fn describe(
        &self,
        shape: Shape,
        entry: &'static str,
        is_transparent: bool,
    ) -> Result<RenderPipelineDescriptor, String> {
        let blend = if is_transparent { MeshPipelineKey::BLEND_ALPHA } else { MeshPipelineKey::BLEND_OPAQUE };
        let triangles =
            MeshPipelineKey::from_primitive_topology_and_strip_index(PrimitiveTopology::TriangleList, None);
        let bevys = self.mesh_pipeline.specialize(shape.view | blend | triangles, &self.no_vertices);
        let mut bevys = bevys.map_err(|error| error.to_string())?;
        let (shader, layout) = match is_transparent {
            true => (&self.shaders.transparent, &self.transparent_layout),
            false => (&self.shaders.solid, &self.solid_layout),
        };
        bevys.layout.splice(SURFACE_GROUP.., [layout.clone()]);
        let entries = bevys.layout.iter().flat_map(|layout| &layout.entries);
        if entries.filter(|it| it.count.is_none() && matches!(it.ty, BindingType::Texture { .. })).count()
            > self.most_textures
        {
            return Err("its effects leave this device no room to bind more textures".into());
        }
        let FragmentState { mut shader_defs, targets, .. } = bevys.fragment.unwrap_or_default();
        shader_defs.extend(shape.defs());
        Ok(RenderPipelineDescriptor {
            label: Some(format!("throng {entry}").into()),
            vertex: VertexState {
                shader: shader.clone(),
                shader_defs: shader_defs.clone(),
                entry_point: Some("cover".into()),
                ..default()
            },
            fragment: Some(FragmentState {
                shader: shader.clone(),
                shader_defs,
                entry_point: Some(entry.into()),
                targets,
                ..default()
            }),
            primitive: default(),
            ..bevys
        })
    }

    fn prepass(&self, shape: Shape) -> Result<RenderPipelineDescriptor, String> {
        let [normals, motion, deferred] = [
            MeshPipelineKey::NORMAL_PREPASS,
            MeshPipelineKey::MOTION_VECTOR_PREPASS,
            MeshPipelineKey::DEFERRED_PREPASS,
        ]
        .map(|flag| shape.view.contains(flag));
        let mut descriptor = self.describe(shape, "prepass", false)?;
        // The view's own groups hold the textures that are being drawn to.
        descriptor.layout.splice(..SURFACE_GROUP, [self.view_layout.clone(), self.empty_layout.clone()]);
        descriptor
            .fragment
            .iter_mut()
            .for_each(|it| it.targets = prepass_target_descriptors(normals, motion, deferred));
        Ok(descriptor)
    }

    fn blending(
        &self,
        shape: Shape,
        entry: &'static str,
        blend: BlendState,
    ) -> Result<RenderPipelineDescriptor, String> {
        let mut descriptor = self.describe(shape, entry, true)?;
        descriptor
            .fragment
            .iter_mut()
            .flat_map(|it| &mut it.targets)
            .flatten()
            .for_each(|it| it.blend = Some(blend));
        Ok(descriptor)
    }

    fn queue(&self, cache: &PipelineCache, shape: Shape) -> Result<ViewPipelines, String> {
        use MeshPipelineKey as Key;
        let has_prepass = shape.view.intersects(
            Key::DEPTH_PREPASS | Key::NORMAL_PREPASS | Key::MOTION_VECTOR_PREPASS | Key::DEFERRED_PREPASS,
        );
        let (add, Traits { has_glass, is_transparent, .. }) = (BlendOperation::Add, shape.traits);
        let both = |src_factor, dst_factor| {
            let component = BlendComponent { src_factor, dst_factor, operation: add };
            BlendState { color: component, alpha: component }
        };
        let behind = if has_glass { BlendFactor::One } else { BlendFactor::OneMinusSrcAlpha };
        let queue = |descriptor: Option<Result<_, String>>| {
            descriptor.transpose().map(|it| it.map(|it| cache.queue_render_pipeline(it)))
        };
        Ok(ViewPipelines {
            prepass: queue(has_prepass.then(|| self.prepass(shape)))?,
            light: queue(
                (!shape.view.contains(Key::DEFERRED_PREPASS)).then(|| self.describe(shape, "light", false)),
            )?,
            tint: queue(
                has_glass.then(|| self.blending(shape, "tint", both(BlendFactor::Zero, BlendFactor::Src))),
            )?,
            blend: queue(
                is_transparent.then(|| self.blending(shape, "blend", both(BlendFactor::One, behind))),
            )?,
        })
    }
}
