//! Finding what a ray hits, with no GPU.

use std::collections::HashSet;

use glam::{DVec3, Mat3, Vec3};
use throng_model::{Material, Sphere};

use crate::batch::Role;
use crate::cull::rule::{is_kept, kept_below};
use crate::cull::spheres::CellBounds;
use crate::held::Held;
use crate::record::{drawable, hash, largest_scale};
use crate::{Batch, Billboard, Instance, Key, Placed, Placement, Ray, Scene};

/// The nearest surface along a ray.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The placed thing.
    pub key: Key,
    /// The instance's ID in its batch; 0 for an object.
    pub instance: usize,
    /// Metres along the ray.
    pub distance: f64,
    /// Where, in metres.
    pub point: DVec3,
    /// The surface's unit normal, on the ray's side.
    pub normal: Vec3,
}

impl Scene {
    /// The nearest visible surface along `ray`, against full meshes, as posed, through cut-out holes
    /// and hidden parts.
    ///
    /// Scatters and [`GpuInstances`](crate::GpuInstances) are not picked, nor what they hold. Wind and vertex hooks
    /// are not applied.
    pub fn pick(&self, ray: Ray) -> Option<Hit> {
        self.pick_where(ray, |_, _| true)
    }

    /// As [`pick`](Self::pick), through every instance for whose key and ID `filter` is false.
    pub fn pick_where(&self, ray: Ray, filter: impl Fn(&Key, usize) -> bool) -> Option<Hit> {
        let ray = Ray::new(ray.origin, ray.direction);
        if !ray.origin.is_finite() || !ray.direction.is_finite() {
            return None;
        }
        let mut nearest = None;
        let (resolved, mut keys) = (self.with_held_objects(), HashSet::new());
        let scene = resolved.as_ref().unwrap_or(self);
        for placed in
            scene.placed().iter().filter(|placed| keys.insert(&placed.key) && placed.style.is_seen())
        {
            let (probe, origin) = (|placed| Probe::new(scene, placed, ray, &filter), placed.model.origin());
            match &placed.placement {
                Placement::One(instance) => {
                    probe(placed).instance(0, &instance.moved_to(origin), &mut nearest)
                }
                Placement::Batch(batch) => {
                    let probe = probe(placed);
                    probe.batch(&batch.moved_to(origin), probe.sphere, |it| Some(*it), &mut nearest);
                }
                Placement::Socket(socket) => {
                    let Ok(held) = Held::new(socket, scene) else { continue };
                    let mut placed = placed.clone();
                    placed.style.follow(&scene.placed()[held.entry].style);
                    if let Some(holders) = held.holders.as_ref().filter(|_| placed.style.visible) {
                        let probe = Probe::new(scene, &placed, ray, &filter);
                        probe.batch(holders, held.sweep(probe.sphere).0, |it| held.copy(it), &mut nearest);
                    }
                }
                Placement::Scatter(_) | Placement::Gpu(_) => {}
            }
        }
        nearest
    }
}

/// A ray, and what it needs to know about one placed thing.
struct Probe<'a> {
    scene: &'a Scene,
    placed: &'a Placed,
    ray: Ray,
    sphere: Sphere,
    materials: Option<Vec<Material>>,
    filter: &'a dyn Fn(&Key, usize) -> bool,
}

fn limit(nearest: &Option<Hit>) -> f64 {
    nearest.as_ref().map_or(f64::INFINITY, |hit| hit.distance)
}

impl<'a> Probe<'a> {
    fn new(scene: &'a Scene, placed: &'a Placed, ray: Ray, filter: &'a dyn Fn(&Key, usize) -> bool) -> Self {
        let Placed { model, style, .. } = placed;
        let materials = (!style.materials().is_empty()).then(|| {
            (0..model.materials().len()).filter_map(|slot| style.material(model, slot).cloned()).collect()
        });
        Self { scene, placed, ray, sphere: style.sphere(model.about_own_origin()), materials, filter }
    }

    /// `drawn` gives what each of the batch's instances stands for, which stays inside `sphere`.
    fn batch(
        &self,
        batch: &Batch,
        sphere: Sphere,
        drawn: impl Fn(&Instance) -> Option<Instance>,
        nearest: &mut Option<Hit>,
    ) {
        let cells = batch.cells();
        let entry = |(index, cell)| {
            let bounds = CellBounds::new(cell, sphere, batch)?;
            let [a, b] =
                [bounds.min, bounds.max].map(|corner| (corner - self.ray.origin) / self.ray.direction);
            let (enter, leave) = (a.min(b).max_element().max(0.0), a.max(b).min_element());
            (enter <= leave).then_some((enter, index))
        };
        let mut crossed: Vec<(f64, usize)> = cells.cells.iter().enumerate().filter_map(entry).collect();
        crossed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let threshold =
            kept_below(if batch.role == Role::Parts { 1.0 } else { self.scene.detail.density_scale });
        for (enter, cell) in crossed {
            if enter > limit(nearest) {
                return;
            }
            let reach = f64::from((sphere.centre.length() + sphere.radius) * cells.cells[cell].scales[1]);
            let near_the_ray = |slot| {
                let id = cells.id_at(slot);
                let instance = batch.get(id)?;
                let along = self.passes(instance.position, reach)?;
                is_kept(hash(id as u32), threshold).then_some((along, id, instance))
            };
            let mut candidates: Vec<_> = cells.slots_of(cell).filter_map(near_the_ray).collect();
            candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (_, id, instance) in candidates {
                drawn(instance).inspect(|instance| self.instance(id, instance, nearest));
            }
        }
    }

    /// How far along the ray a sphere starts at the earliest, if the ray meets it.
    #[inline]
    fn passes(&self, centre: DVec3, radius: f64) -> Option<f64> {
        let offset = centre - self.ray.origin;
        let along = offset.dot(self.ray.direction);
        let aside = (offset - self.ray.direction * along).length_squared();
        (aside <= radius * radius && along >= -radius).then_some(along - radius)
    }

    fn instance(&self, id: usize, instance: &Instance, nearest: &mut Option<Hit>) {
        let (Placed { style, key, .. }, model) = (self.placed, self.placed.model.about_own_origin());
        let Some((basis, _)) = drawable(instance).filter(|_| instance.parameters.fade > 0.0) else { return };
        let centre = instance.position + (basis * self.sphere.centre).as_dvec3();
        let radius = f64::from(self.sphere.radius * largest_scale(&basis));
        let Some(start) = self.passes(centre, radius).filter(|&start| start < limit(nearest)) else { return };
        if style
            .range
            .is_some_and(|range| centre.distance(self.scene.camera.position()) - radius >= range.into())
        {
            return;
        }
        if !(self.filter)(key, id) {
            return;
        }
        // Starting at the sphere keeps single precision enough, however far away the ray began.
        let start = start.max(0.0);
        let to_model = self.turned(basis.into(), instance.position).inverse();
        let origin = to_model * (self.ray.origin + self.ray.direction * start - instance.position).as_vec3();
        let direction = self.ray.direction.as_vec3();
        let palette = match style.pose() {
            Some(pose) => Some(model.palette(pose)),
            None => (!model.clips().is_empty()).then(|| {
                model.palette(&instance.playback.within(self.placed.playback).pose(model, self.scene.time))
            }),
        };
        let reach = (limit(nearest) - start) as f32;
        let (ray, materials) = ([origin, to_model * direction], self.materials.as_deref());
        let hit = model.ray_cast_masked(ray, reach, palette.as_ref(), materials, instance.hidden);
        if let Some(hit) = hit {
            let normal = (to_model.transpose() * hit.normal).normalize_or_zero();
            let distance = start + f64::from(hit.t);
            *nearest = Some(Hit {
                key: key.clone(),
                instance: id,
                distance,
                point: self.ray.origin + self.ray.direction * distance,
                normal: if normal.dot(direction) > 0.0 { -normal } else { normal },
            });
        }
    }

    /// The twin of `face_camera` in the renderer's `deform.wgsl`.
    fn turned(&self, basis: Mat3, position: DVec3) -> Mat3 {
        let camera = &self.scene.camera;
        let axes = match self.placed.style.billboard {
            None => return basis,
            Some(Billboard::Facing) => camera.rotation().transpose(),
            Some(Billboard::Upright) => {
                let to_eye = if camera.is_orthographic() {
                    -camera.forward()
                } else {
                    (camera.position() - position).as_vec3()
                };
                let front = to_eye.with_y(0.0).normalize_or(Vec3::Z);
                Mat3::from_cols(Vec3::Y.cross(front), Vec3::Y, front)
            }
        };
        let scales = Vec3::new(basis.x_axis.length(), basis.y_axis.length(), basis.z_axis.length());
        axes * Mat3::from_diagonal(scales)
    }
}
