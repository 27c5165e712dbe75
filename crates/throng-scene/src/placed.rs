//! One entry of a scene: a key, a model, where it goes and how it looks.

use glam::{Affine3A, DMat4, Mat4};
use serde::{Deserialize, Serialize};
use throng_model::{Material, Model, Pose};

use crate::{
    Batch, Billboard, Blend, GpuInstances, Instance, Key, Light, Playback, Population, Rig, Scatter, Shader,
    Socket, Style,
};

/// Where the copies of a model go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Placement {
    /// One copy.
    One(Instance),
    /// Many stored copies.
    Batch(Batch),
    /// Copies made from a rule, round the camera.
    Scatter(Box<Scatter>),
    /// Copies in the user's own GPU buffer.
    #[serde(serialize_with = "crate::host_object::refuse", deserialize_with = "crate::host_object::never")]
    Gpu(GpuInstances),
    /// A copy on a joint of each of another thing's instances.
    Socket(Box<Socket>),
}

macro_rules! placement_from {
    ($($source:ty),+ => |$value:ident| $placement:expr) => {$(
        impl From<$source> for Placement {
            #[inline]
            fn from($value: $source) -> Self {
                $placement
            }
        }
    )+};
}

placement_from!(Mat4, DMat4, Affine3A => |transform| Self::One(transform.into()));
placement_from!(Instance => |instance| Self::One(instance));
placement_from!(&Instance => |instance| Self::One(*instance));
placement_from!(Batch => |batch| Self::Batch(batch));
placement_from!(&Batch => |batch| Self::Batch(batch.clone()));
placement_from!(Population<'_> => |population| Self::Batch(population.into()));
placement_from!(Scatter => |scatter| Self::Scatter(Box::new(scatter)));
placement_from!(&Scatter => |scatter| scatter.clone().into());
placement_from!(Socket => |socket| Self::Socket(Box::new(socket)));
placement_from!(GpuInstances => |instances| Self::Gpu(instances));
placement_from!(&GpuInstances => |instances| Self::Gpu(instances.clone()));

/// One entry of a [`Scene`](crate::Scene). The methods set what the fields read back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Placed {
    /// Its identity from frame to frame.
    pub key: Key,
    /// What is drawn.
    pub model: Model,
    /// Where its copies go.
    pub placement: Placement,
    /// Linear RGB that multiplies every copy's colour.
    pub colour: [f32; 3],
    /// What copies with no clip of their own play.
    pub playback: Playback,
    /// What it is, for class masks and COCO files. `None` is its key.
    pub category: Option<Key>,
    /// Everything else.
    pub style: Style,
}

macro_rules! setters {
    ($($(#[$doc:meta])+ $name:ident($($argument:ident: $type:ty),+) |$placed:ident| $body:expr;)+) => {$(
        $(#[$doc])+
        pub fn $name(&mut self, $($argument: $type),+) -> &mut Self {
            let $placed = &mut *self;
            $body;
            self
        }
    )+};
}

impl Placed {
    /// Leaves out the parts of these nodes or meshes, by replacing its model with the one
    /// [`without`](Model::without) them. For each instance by itself, see [`Instance::hide`].
    pub fn hide(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        self.model = self.model.without(names);
        self
    }

    /// An object's instance, which is 0, or the one with this ID in a batch.
    pub fn instance(&self, id: usize) -> Option<&Instance> {
        match &self.placement {
            Placement::One(instance) => Some(instance).filter(|_| id == 0),
            Placement::Batch(batch) => batch.get(id),
            _ => None,
        }
    }

    setters! {
        /// Shows or hides it. A hidden thing keeps its GPU memory.
        visible(visible: bool) |it| it.style.visible = visible;
        /// Multiplies every copy's colour by this linear RGB.
        colour(colour: [f32; 3]) |it| it.colour = colour;
        /// Draws one of the model's material slots with another material.
        material(slot: usize, material: Material) |it| {
            let materials = &mut it.style.extras().materials;
            materials.retain(|entry| entry.0 != slot);
            materials.push((slot, material));
        };
        /// Sets whether it casts shadows. By default it does.
        casts_shadows(casts: bool) |it| it.style.casts_shadows = casts;
        /// Keeps it out of the picture and from being picked, but not out of shadows: a stand-in for a host's own geometry.
        casts_only(only: bool) |it| it.style.casts_only = only;
        /// Sets whether shadows fall on it. By default they do.
        receives_shadows(receives: bool) |it| it.style.receives_shadows = receives;
        /// Puts it on the layers whose bits are set, for a host whose views each show some. By default it is on the first.
        render_layers(mask: u32) |it| it.style.render_layers = mask;
        /// Fades copies out by this distance from the camera, in metres.
        range(metres: f32) |it| it.style.range = Some(metres);
        /// Allows this many pixels of error, instead of the scene's or the model's tolerance.
        tolerance(pixels: f32) |it| it.style.tolerance = Some(pixels);
        /// Sets the cross-fade's width as a share of the switch distance. 0 switches at once.
        fade(share: f32) |it| it.style.fade = Some(share);
        /// Draws this level at every distance. 0 is the full mesh; past the last means the last.
        level(level: usize) |it| it.style.level = Some(level.min(255) as u8);
        /// Sets how it meets what is behind it.
        blend(blend: Blend) |it| it.style.blend = blend;
        /// Multiplies its alpha, from 0 to 1, and makes it [`Blend::Transparent`] unless it is additive.
        opacity(opacity: f32) |it| {
            it.style.extras().opacity = Some(if opacity.is_nan() { 1.0 } else { opacity.clamp(0.0, 1.0) });
            if it.style.blend == Blend::Opaque {
                it.style.blend = Blend::Transparent;
            }
        };
        /// Sets whether it hides the sky and bounces light, under [`Sky::occlusion`](crate::Sky::occlusion). By default it does.
        hides_sky(hides: bool) |it| it.style.hides_sky = hides;
        /// Turns every copy to the camera.
        billboard(billboard: Billboard) |it| it.style.billboard = Some(billboard);
        /// Sets how much wind moves it. **The default depends on how it is placed**: 1 for many copies of a model with
        /// cut-out parts, and 0 for everything else. So a tree sways in a batch, and stands still as an object.
        sway(amount: f32) |it| it.style.sway = Some(amount);
        /// Lights it with this alone, instead of the scene's sun or rig.
        light(light: Light) |it| it.style.extras().light = Some(light);
        /// Lights it with this rig, instead of its own single light or the scene's lighting.
        rig(rig: Rig) |it| it.style.extras().rig = Some(rig);
        /// Draws it with custom WGSL hooks.
        shader(shader: &Shader) |it| it.style.extras().shader = Some(shader.clone());
        /// Plays a clip on copies that have none of their own. Their own time and speed still count.
        play(playback: Playback) |it| it.playback = playback;
        /// Holds every copy in these joint poses and morph weights, instead of any clip.
        pose(pose: Pose) |it| it.style.extras().pose = Some(pose);
        /// Names what it is. Things of one category share a class in labelled pictures.
        category(category: impl Into<Key>) |it| it.category = Some(category.into());
    }
}
