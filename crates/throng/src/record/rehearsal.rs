//! Every pipeline that `stages.rs` may ask for, for a scene and a target, from wherever the scene is seen.

use rustc_hash::FxHashSet;
use throng_scene::Notes;
use throng_scene::internal::Group;
use wgpu::TextureUsages;

use super::passes::{Blended, HostPasses, OwnPasses};
use crate::culling::{self, pyramid};
use crate::layout::uniforms::Call;
use crate::light::{field, sky_map};
use crate::plan::{Abilities, Outline, Route, Setup, baking};
use crate::posing;
use crate::post::composite::{self, Cover};
use crate::post::{layers, temporal};
use crate::raster::forward::{Layer, Look, peeling_outputs, sky_pipeline};
use crate::raster::{Output, bake, compute, hardware};
use crate::resident::buckets::Buckets;
use crate::resident::instances::Fills;
use crate::resident::{Ahead, Fitting};
use crate::settings::{Settings, Show};
use crate::shade::Shading;
use crate::shader::flags::Flags;
use crate::shader::variant::{Key, Kind};
use crate::target::{Attachment, Formats, Target};

pub struct Rehearsal<'a> {
    pub device: &'a wgpu::Device,
    pub ahead: &'a Ahead,
    pub abilities: &'a Abilities,
    pub formats: &'a Formats,
    pub settings: &'a Settings,
    pub target: &'a Target,
    pub outline: &'a Outline,
}

/// The kinds of thing that each stage meets.
#[derive(Default)]
struct Cast {
    shapes: Vec<Kind>,
    shaded: Vec<Kind>,
    /// Shaded as they are drawn.
    forward: Vec<Kind>,
    /// The same two, of the layers that the compute rasteriser draws.
    layer_shapes: Vec<Kind>,
    layer_shaded: Vec<Kind>,
    casters: Vec<Kind>,
    baked: Vec<Kind>,
}

fn in_hardware(kind: &Kind) -> impl Iterator<Item = Key> {
    hardware::ordering().into_iter().chain([hardware::sieving(kind)]).chain(hardware::drawing(kind))
}

impl Rehearsal<'_> {
    pub fn pipelines(&self, groups: &[&Group]) -> FxHashSet<Key> {
        let (route, cast) = (self.outline.route, self.cast(groups));
        let mut keys: FxHashSet<_> = cast.baked.iter().map(bake::pipeline).collect();
        let occlusion = self.abilities.occlusion(self.settings, self.target, route, &mut Notes::default());
        // Marks are given up while a hook that roams is in view, or layers that the hardware draws.
        let mut marks = Vec::from_iter(
            (occlusion.is_own && !self.target.shares_cascades && self.outline.views.shadow_size().is_some())
                .then_some(Flags::MARKS),
        );
        let mut shaded = cast.shaded.iter().chain(&cast.layer_shaded);
        let roams = shaded.any(|kind| kind.hooks.as_ref().is_some_and(|hooks| hooks.roams));
        let peels = cast.forward.iter().any(|kind| kind.flags.contains(Flags::LAYERED));
        marks.extend((marks.is_empty() || roams || peels).then_some(Flags::empty()));
        let (scene_flags, has_layers) = (self.outline.scene_flags, peels || !cast.layer_shapes.is_empty());
        keys.extend(self.outline.sky.iter().flat_map(|sky| sky_map::pipelines(sky, self.formats.working)));
        if route != Route::Streamed {
            keys.extend(groups.iter().filter_map(|group| Fills::key_for(&group.source)));
            keys.extend(culling::kernels(Flags::OCCLUDER.when(occlusion.is_hosts)));
            keys.extend(occlusion.is_own.then(|| pyramid::kernel(route.is_computed())));
            keys.extend(occlusion.is_hosts.then(|| pyramid::kernel(false)));
            keys.extend(
                field::kernels(scene_flags).into_iter().filter(|_| scene_flags.contains(Flags::OCCLUDED)),
            );
            for pass in [Flags::empty(), Flags::OCCLUDER].into_iter().filter(|_| has_layers) {
                keys.extend(culling::kernels(pass));
            }
            for kind in cast.casters.iter().filter(|_| scene_flags.contains(Flags::LAMP_SHADOWS)) {
                keys.extend(culling::kernels(Flags::CASTERS).into_iter().chain(in_hardware(kind)));
            }
            for kind in &cast.forward {
                keys.extend(
                    culling::kernels(Flags::empty())
                        .into_iter()
                        .chain(hardware::ordering())
                        .chain([hardware::sieving(kind)]),
                );
            }
            let listed =
                [&cast.shapes, &cast.layer_shapes, &cast.forward, &cast.casters].into_iter().flatten();
            for kind in listed.filter(|kind| kind.flags.plays_clips()) {
                keys.extend(posing::kernels(kind.flags, self.outline.views.lens.sheets));
            }
            keys.extend(cast.shapes.iter().chain(&cast.layer_shapes).flat_map(|kind| self.rasterising(kind)));
            let of_sun = cast.casters.iter().filter(|_| self.outline.views.shadow_size().is_some());
            for (kind, &marks) in of_sun.flat_map(|kind| marks.iter().map(move |marks| (kind, marks))) {
                keys.extend(culling::kernels(Flags::CASTERS | marks));
                keys.extend(self.rasterising(&Kind { flags: kind.flags | marks, ..kind.clone() }));
            }
        } else {
            keys.extend(self.forward(&cast.casters, Layer::Opaque, &Output::own([])));
        }
        let has_additive = cast.forward.iter().any(|kind| kind.flags.contains(Flags::ADDITIVE));
        // Neither the usage of the user's textures is known, nor whether blended things will be in view.
        let (with, without) = (TextureUsages::STORAGE_BINDING, TextureUsages::empty());
        for (colour, others) in [(with, with), (with, without), (without, with), (without, without)] {
            let usage = |attachment| Some(if attachment == Attachment::Colour { colour } else { others });
            for case in 0..4 {
                let blended = Blended {
                    adds_light: has_additive && case & 1 != 0,
                    has_layers: has_layers && case & 2 != 0,
                };
                let passes = OwnPasses::new(
                    route,
                    &self.outline.views.lens,
                    self.target,
                    blended,
                    self.formats,
                    usage,
                );
                self.add_passes(&mut keys, &cast, &passes, &marks);
            }
        }
        keys
    }

    fn cast(&self, groups: &[&Group]) -> Cast {
        let Outline { views, route, choosing, draws_layers, scene_flags, .. } = self.outline;
        let (mut buckets, mut roles) = (Buckets::default(), FxHashSet::default());
        for group in groups {
            let style = &group.style;
            let is_in_picture = if views.lens.casters_only { style.casts_shadows } else { !style.casts_only };
            for foreseen in self.ahead.foresee(
                group,
                choosing,
                &views.of_viewer(),
                views.wind_reach > 0.0,
                self.device,
                Fitting::new(self.device, self.settings.compress_textures),
            ) {
                roles.insert((
                    buckets.number(foreseen.recipe),
                    is_in_picture,
                    style.casts_shadows,
                    foreseen.is_baked,
                ));
            }
        }
        let (mut cast, mut setups) = (Cast::default(), self.outline.setups(&self.device.limits(), &buckets));
        let (call, streamed) = (Call::default(), Flags::STREAMED.when(*route == Route::Streamed));
        for (number, is_in_picture, casts, is_baked) in roles {
            let bucket = buckets.get(number);
            let kind = |setup: Setup| buckets.get(setup.bucket.unwrap_or(number)).recipe.kind(setup.flags);
            let streamed = streamed
                | Flags::STORED_POSES.when(!streamed.is_empty() && bucket.recipe.flags.plays_clips());
            let is_additive = bucket.recipe.flags.contains(Flags::ADDITIVE);
            let [has_solids, has_layers] =
                [false, true].map(|layers| bucket.recipe.flags.is_drawn_in(layers));
            let forward = streamed | Flags::LINES.when(self.settings.show == Show::Wireframe);
            if is_in_picture && has_solids && route.shades_once() && !is_additive {
                cast.shapes.push(kind(setups.unlit(bucket.shape, call, Flags::empty())));
                cast.shaded.push(kind(setups.lit(bucket.shading, call, Flags::empty())));
            } else if is_in_picture && has_solids {
                cast.forward.push(kind(setups.lit(number, call, forward)));
            }
            if is_in_picture && has_layers && *draws_layers && route.is_computed() {
                cast.layer_shapes.push(kind(setups.unlit(bucket.shape, call, Flags::LAYERED)));
                cast.layer_shaded.push(kind(setups.lit(bucket.shading, call, Flags::LAYERED)));
            } else if is_in_picture && has_layers && *draws_layers {
                cast.forward.push(kind(setups.lit(number, call, forward | Flags::LAYERED)));
            }
            let has_shadows = views.shadow_size().is_some() || scene_flags.contains(Flags::LAMP_SHADOWS);
            let casts = casts && has_solids && !is_additive && has_shadows;
            cast.casters
                .extend(casts.then(|| kind(setups.unlit(bucket.shape, call, Flags::CASTERS | streamed))));
            cast.baked.extend(is_baked.then(|| kind(baking(&mut setups, number, call))));
        }
        cast
    }

    fn rasterising(&self, kind: &Kind) -> Vec<Key> {
        if !self.outline.route.is_computed() {
            return in_hardware(kind).collect();
        }
        let handed =
            (!kind.flags.contains(Flags::IMPOSTOR)).then(|| compute::handing_over(kind, self.outline.route));
        let (rasterise, unposed, fill_tiles) = compute::kernels(kind, self.outline.route, self.device);
        [rasterise, fill_tiles].into_iter().chain(unposed).chain(handed).collect()
    }

    fn forward(&self, kinds: &[Kind], layer: Layer, output: &Output) -> Vec<Key> {
        // The CPU culler gives mirrored instances draws of their own.
        let windings = &[false, true][..1 + usize::from(self.outline.route == Route::Streamed)];
        let looks = kinds
            .iter()
            .flat_map(|kind| windings.iter().map(|&mirrored| Look { kind: kind.clone(), mirrored }));
        looks.filter(|look| look.layer() == layer).map(|look| look.pipeline(output)).collect()
    }

    fn add_passes(&self, keys: &mut FxHashSet<Key>, cast: &Cast, passes: &OwnPasses, marks: &[Flags]) {
        let (route, lens) = (self.outline.route, &self.outline.views.lens);
        let (Blended { adds_light, has_layers }, sky) =
            (passes.blended, self.outline.scene_flags & Flags::BACKGROUND);
        let handing_over =
            |output: &Output, with_sky| composite::pipeline(output, route, Cover::of(lens), with_sky);
        if route.shades_once() && !lens.sheets.is_empty() {
            let shading = Shading::new(route, lens.sheets, passes.shaded);
            keys.extend(
                marks
                    .iter()
                    .map(|&marks| shading.classifying(marks | sky))
                    .chain(cast.shaded.iter().map(|kind| shading.kernel(kind))),
            );
        }
        for output in &passes.forward {
            keys.extend(
                self.forward(&cast.forward, Layer::Opaque, output)
                    .into_iter()
                    .chain((!output.writes.is_empty()).then(|| sky_pipeline(output, sky))),
            );
        }
        if has_layers {
            let knows_solids = route == Route::Hardware || (route == Route::Streamed && passes.draws_opaque);
            let outputs = peeling_outputs(passes.cover, knows_solids);
            keys.extend(
                outputs.iter().flat_map(|output| self.forward(&cast.forward, Layer::Transparent, output)),
            );
            keys.extend(
                marks
                    .iter()
                    .filter(|_| route.is_computed())
                    .map(|&marks| Shading::of_layer(route).classifying(marks)),
            );
            keys.extend(cast.layer_shaded.iter().map(|kind| Shading::of_layer(route).kernel(kind)));
            keys.extend(passes.layered.map(|format| layers::own_pipeline(route.shades_once(), format)));
        }
        let filtered = passes.picture.filter(|_| lens.is_filtered);
        keys.extend(
            filtered.map(|picture| temporal::pipeline(route.shades_once(), [self.formats.working, picture])),
        );
        if !lens.is_hosted {
            keys.extend(passes.copies.iter().map(|output| handing_over(output, true)));
            if adds_light {
                keys.extend(self.forward(&cast.forward, Layer::Additive, &passes.additive()));
                keys.extend(route.is_computed().then(|| handing_over(&Output::own([]), false)));
            }
            return;
        }
        let HostPasses { main, prepass, lit, can_add, .. } =
            HostPasses::new(self.target, self.formats, !self.abilities.is_gl);
        if passes.draws_opaque {
            keys.extend([
                handing_over(&prepass, false),
                handing_over(&main, false),
                handing_over(&main, true),
            ]);
        } else {
            let after_prepass = Output { accepts_ties: !lens.casters_only, ..main.clone() };
            keys.extend(
                [&prepass, &main, &after_prepass]
                    .into_iter()
                    .flat_map(|output| self.forward(&cast.forward, Layer::Opaque, output)),
            );
            keys.extend((!main.writes.is_empty()).then(|| sky_pipeline(&main, sky)));
        }
        keys.extend(lit.iter().map(|lit| sky_pipeline(lit, sky)));
        for (lit, is_tinted) in lit
            .iter()
            .filter(|_| can_add && has_layers && !lens.is_shared)
            .flat_map(|lit| [(lit, false), (lit, true)])
        {
            keys.extend(layers::hosted_pipelines(lit, is_tinted));
        }
        keys.extend(
            lit.iter().filter(|_| can_add).flat_map(|lit| self.forward(&cast.forward, Layer::Additive, lit)),
        );
    }
}
