//! What every stage records with: the frame's buffers, and the bind groups and pipelines of each setup.

use rustc_hash::FxHashMap;
use throng_scene::Shader;
use wgpu::{BindGroup, ComputePass, FilterMode, TextureFormat, TextureUsages};

use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::memory::{Buffer, Shape, Texture};
use crate::layout::light::Lights;
use crate::layout::tables::Part;
use crate::layout::uniforms::{Call, Frame};
use crate::plan::Setup;
use crate::resident::Resident;
use crate::resident::buckets::{Recipe, UserTexture};
use crate::resident::images::Sampling;
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::pipelines::{Pipelines, Tally};
use crate::shader::user_textures::Reading;
use crate::shader::variant::{Key, Kind};

/// Samplers, and what is bound where nothing is read.
pub struct Fixtures {
    samplers: FxHashMap<Sampling, wgpu::Sampler>,
    comparer: wgpu::Sampler,
    pub bilinear: wgpu::Sampler,
    /// Trilinear. It goes round a panorama, and stops at its poles.
    pub around: wgpu::Sampler,
    white: Texture,
    pub volume: Texture,
    /// A layer of transparent things that is nearer than any.
    pub nearest: Texture,
    pub floats: Texture,
    pub integers: Texture,
    pub shadows: Texture,
    /// Only for the tiers that have storage.
    buffer: Option<Buffer>,
}

impl Fixtures {
    pub fn new(context: &Context, has_storage: bool) -> Self {
        let texture = |format, layers, usage| {
            context.memory.texture("throng stand-in", Shape { layers, ..Shape::new([1, 1], format, usage) })
        };
        let white = texture(TextureFormat::Rgba8Unorm, Some(2), TextureUsages::COPY_DST);
        let nearest = texture(TextureFormat::Rgba32Uint, None, TextureUsages::COPY_DST);
        for (texture, texel) in [(&white, &[255; 4][..]), (&nearest, bytemuck::bytes_of(&[2.0_f32; 4]))] {
            context.queue.write_texture(
                texture.texture().as_image_copy(),
                texel,
                Default::default(),
                Default::default(),
            );
        }
        Self {
            samplers: FxHashMap::default(),
            comparer: context.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: FilterMode::Linear,
                min_filter: FilterMode::Linear,
                compare: Some(wgpu::CompareFunction::GreaterEqual),
                ..Default::default()
            }),
            bilinear: context.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: FilterMode::Linear,
                min_filter: FilterMode::Linear,
                ..Default::default()
            }),
            around: context.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: wgpu::AddressMode::Repeat,
                mag_filter: FilterMode::Linear,
                min_filter: FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                ..Default::default()
            }),
            white,
            volume: context.memory.texture(
                "throng stand-in",
                Shape::volume([1; 3], TextureFormat::Rgba8Unorm, TextureUsages::COPY_DST),
            ),
            nearest,
            floats: texture(TextureFormat::Rgba8Unorm, None, TextureUsages::COPY_DST),
            integers: texture(TextureFormat::Rgba32Uint, None, TextureUsages::COPY_DST),
            shadows: texture(TextureFormat::Depth32Float, Some(2), TextureUsages::RENDER_ATTACHMENT),
            buffer: has_storage
                .then(|| context.memory.buffer("throng stand-in", 0, wgpu::BufferUsages::STORAGE)),
        }
    }
}

/// The buffers of the lists. `layout/work.rs` says what they hold.
pub struct ListBuffers {
    pub work: wgpu::Buffer,
    pub list: wgpu::Buffer,
    pub counts: wgpu::Buffer,
}

/// What one view has of its own until it is drawn.
pub struct FrameData {
    pub uniforms: wgpu::Buffer,
    /// `None` on the streamed route.
    pub lists: Option<ListBuffers>,
    pub streams: Vec<wgpu::Buffer>,
    /// Held poses, and what has changed since the view's last frame.
    pub rows: Option<wgpu::TextureView>,
    pub host_shadows: Option<wgpu::TextureView>,
    /// Unless there are no shadows, or the compute rasteriser draws them.
    pub shadow_maps: Option<wgpu::TextureView>,
    pub lamp_maps: Option<wgpu::TextureView>,
    pub sky_map: Option<wgpu::TextureView>,
    /// The light of the sky's field.
    pub field: Option<wgpu::TextureView>,
}

/// What a rasteriser leaves for shading.
pub struct Drawn {
    pub pixels: Vec<Bound>,
    /// It starts as `counts` does, once shadows are drawn.
    pub counted: wgpu::Buffer,
}

/// What has been recorded.
#[derive(Default)]
pub struct Calls {
    pub draws: u64,
    pub dispatches: u64,
    pub pipelines: Tally,
}

pub struct Binder<'a> {
    pub context: &'a mut Context,
    pub pipelines: &'a Pipelines,
    pub resident: &'a Resident,
    pub data: &'a FrameData,
    pub calls: Calls,
    pub fixtures: &'a mut Fixtures,
    /// By the textures that they have, some of which cannot be bound while they are drawn.
    frame_groups: FxHashMap<Flags, BindGroup>,
    /// The maps and the scene of each bucket and page met so far. Most are bound several times in a frame.
    known: FxHashMap<(Option<u32>, u32), Vec<BindGroup>>,
    /// Likewise those of `writing_groups`, by their pages.
    writing: FxHashMap<(Group, u32, Option<[u32; 2]>), BindGroup>,
}

impl<'a> Binder<'a> {
    pub fn new(
        context: &'a mut Context,
        pipelines: &'a Pipelines,
        fixtures: &'a mut Fixtures,
        resident: &'a Resident,
        data: &'a FrameData,
    ) -> Self {
        Self {
            context,
            pipelines,
            resident,
            data,
            calls: Calls::default(),
            fixtures,
            frame_groups: Default::default(),
            known: FxHashMap::default(),
            writing: FxHashMap::default(),
        }
    }

    pub fn lists(&self) -> &'a ListBuffers {
        self.data.lists.as_ref().expect("only the routes that have lists ask for them")
    }

    pub fn bind(&mut self, group: Group, bound: impl IntoIterator<Item = Bound>) -> BindGroup {
        self.pipelines.bind(self.context, group, bound.into_iter().collect())
    }

    pub fn recipe(&self, setup: &Setup) -> Option<&'a Recipe> {
        setup.bucket.map(|bucket| &self.resident.buckets.get(bucket).recipe)
    }

    pub fn kind(&self, setup: &Setup) -> Kind {
        self.recipe(setup)
            .map_or_else(|| Kind { flags: setup.flags, ..Kind::default() }, |recipe| recipe.kind(setup.flags))
    }

    pub fn frame_group(&mut self, flags: Flags) -> BindGroup {
        let (data, fixtures, flags) =
            (self.data, &*self.fixtures, flags & (Flags::FRAME_TEXTURES | Flags::SHADOWS));
        let make = || {
            let hooks = Bound::window::<[u8; Shader::MAX_UNIFORM_BYTES]>;
            let windows = [
                Bound::window::<Frame>,
                Bound::window::<Call>,
                Bound::window::<Lights>,
                hooks,
                hooks,
                Bound::window::<Part>,
            ];
            let rest = [
                Bound::texture(
                    data.shadow_maps
                        .as_ref()
                        .filter(|_| flags.contains(Flags::SHADOWS))
                        .unwrap_or(&fixtures.shadows),
                ),
                Bound::Sampler(fixtures.comparer.clone()),
                Bound::texture(data.rows.as_ref().unwrap_or(&fixtures.integers)),
                Bound::Sampler(fixtures.around.clone()),
            ];
            let optional = [
                (Flags::HOST_SHADOWS, data.host_shadows.as_ref(), &fixtures.shadows),
                (Flags::SKY_MAP, data.sky_map.as_ref(), &fixtures.floats),
                (Flags::OCCLUDED, data.field.as_ref(), &fixtures.volume),
                (Flags::OCCLUDED, self.resident.stores.occluders.atlas.as_deref(), &fixtures.volume),
                (Flags::LAMP_SHADOWS, data.lamp_maps.as_ref(), &fixtures.shadows),
            ];
            let optional = optional
                .into_iter()
                .filter(|it| flags.contains(it.0))
                .map(|it| Bound::texture(it.1.unwrap_or(it.2)));
            let bound = windows.map(|window| window(&data.uniforms)).into_iter().chain(rest).chain(optional);
            self.pipelines.bind(self.context, Group::frame(flags), bound.collect())
        };
        self.frame_groups.entry(flags).or_insert_with(make).clone()
    }

    pub fn or_stand_in(&self, buffer: Option<&wgpu::Buffer>) -> Bound {
        Bound::all(buffer.or(self.fixtures.buffer.as_deref()).expect("a tier with lists has storage"))
    }

    /// The records, extras and vertices of two pages, and the tables.
    pub fn pages(&self, page: u32, vertex_page: u32) -> [Bound; 4] {
        let stores = &self.resident.stores;
        let [records, extras] =
            stores.instances.pages.buffers(page).map_or([None; 2], |buffers| buffers.map(Some));
        let vertices = stores.geometries.vertices.store(vertex_page).map(|store| &*store.buffers[0]);
        let tables = stores.tables.store(0).map(|store| &*store.buffers[0]);
        [records, extras, vertices, tables].map(|buffer| self.or_stand_in(buffer))
    }

    fn maps(&mut self, recipe: &Recipe) -> BindGroup {
        let (stores, Fixtures { samplers, white, integers, .. }) =
            (&self.resident.stores, &mut *self.fixtures);
        let mut sampler = |sampling: Sampling| {
            Bound::Sampler(samplers.entry(sampling).or_insert_with(|| sampling.create(self.context)).clone())
        };
        let array = |array: Option<_>| {
            Bound::texture(array.and_then(|array| stores.images.view(array)).unwrap_or(white))
        };
        let mut bound = Vec::with_capacity(19);
        for (map, sampling) in recipe.maps.map(Option::unzip) {
            bound.extend([array(map), sampler(sampling.unwrap_or_default())]);
        }
        for (index, reading) in
            (0..Shader::MAX_TEXTURES).filter_map(|index| Some((index, Reading::of(recipe.flags, index)?)))
        {
            bound.push(match recipe.custom.as_ref().and_then(|custom| custom.textures[index].as_ref()) {
                Some(UserTexture::Own(own, _)) => array(Some(*own)),
                Some(UserTexture::Hosts(texture)) => {
                    Bound::Texture(texture.create_view(&wgpu::TextureViewDescriptor {
                        dimension: Some(reading.dimension()),
                        usage: Some(TextureUsages::TEXTURE_BINDING),
                        ..Default::default()
                    }))
                }
                None => array(None),
            });
        }
        let pool = if recipe.flags.contains(Flags::IMPOSTOR) {
            &stores.impostors.atlas
        } else {
            &stores.geometries.motion
        };
        let rows = recipe.rows_page.and_then(|page| pool.texture(page));
        bound.extend([sampler(Sampling::default()), Bound::texture(rows.unwrap_or(integers))]);
        self.bind(Group::maps(recipe.flags), bound)
    }

    fn scene(&self, recipe: Option<&Recipe>, page: u32) -> [Bound; 7] {
        // A page number that no pool has gets the stand-in.
        let (vertex_page, triangle_page) =
            recipe.map_or((u32::MAX, u32::MAX), |recipe| (recipe.vertex_page, recipe.triangle_page));
        let [records, extras, vertices, tables] = self.pages(page, vertex_page);
        let indices = self.or_stand_in(
            self.resident.stores.geometries.triangles.store(triangle_page).map(|store| &*store.buffers[0]),
        );
        let [work, list] = [&self.lists().work, &self.lists().list].map(Bound::all);
        [records, extras, vertices, indices, tables, work, list]
    }

    /// A setup's frame and maps, and a `group` that has its scene, with lists that can be written, and then `more`,
    /// which is the same for it all through a frame.
    pub fn writing_groups(&mut self, setup: &Setup, group: Group, more: &[Bound]) -> Vec<BindGroup> {
        let (recipe, mut groups) = (self.recipe(setup), self.groups(setup, None));
        let key = (group, setup.page, recipe.map(|it| [it.vertex_page, it.triangle_page]));
        let known = self.writing.get(&key).cloned();
        let own = known.unwrap_or_else(|| {
            self.bind(group, self.scene(recipe, setup.page).into_iter().chain(more.iter().cloned()))
        });
        groups.push(self.writing.entry(key).or_insert(own).clone());
        groups
    }

    /// A setup's frame and maps; then, if its pass has a group of its `own`, its scene and that.
    pub fn groups(&mut self, setup: &Setup, own: Option<&BindGroup>) -> Vec<BindGroup> {
        let (key, recipe, wanted) =
            ((setup.bucket, setup.page), self.recipe(setup), 1 + usize::from(own.is_some()));
        let mut known =
            self.known.remove(&key).unwrap_or_else(|| vec![self.maps(recipe.unwrap_or(&Recipe::default()))]);
        if known.len() < wanted {
            known.push(self.bind(Group::Scene, self.scene(recipe, setup.page)));
        }
        let groups = [self.frame_group(setup.flags)]
            .into_iter()
            .chain(known[..wanted].iter().chain(own).cloned())
            .collect();
        self.known.insert(key, known);
        groups
    }

    pub fn dispatch(&mut self, pass: &mut ComputePass<'_>, key: Key, [across, down]: [u32; 2]) {
        self.dispatch_volume(pass, key, [across, down, 1]);
    }

    pub fn dispatch_volume(&mut self, pass: &mut ComputePass<'_>, key: Key, [across, down, deep]: [u32; 3]) {
        if self.pipelines.set_compute(pass, key, &mut self.calls.pipelines) {
            pass.dispatch_workgroups(across, down, deep);
            self.calls.dispatches += 1;
        }
    }

    /// Sets the pipeline for one draw, and says whether there is one.
    #[must_use]
    pub fn begin_draw(&mut self, pass: &mut wgpu::RenderPass<'_>, key: Key) -> bool {
        self.calls.draws += 1;
        self.pipelines.set_render(pass, key, &mut self.calls.pipelines)
    }
}

/// Sets bind groups in either kind of pass. The first takes the offsets.
macro_rules! set_groups {
    ($pass:expr, $groups:expr, $offsets:expr) => {
        for (index, group) in (0..).zip($groups.iter()) {
            $pass.set_bind_group(index, group, if index == 0 { $offsets.as_slice() } else { &[] });
        }
    };
}

pub(crate) use set_groups;
