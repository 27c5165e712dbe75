//! A small orthographic rasteriser, for judging levels by how they look.

use glam::{Mat3, Vec2, Vec3, Vec4};

use crate::mips::{TO_LINEAR, to_linear};
use crate::{Material, Model, Part, Sphere, Vertices};

/// Marks a pixel or vertex that belongs to no leaf card.
pub(super) const NO_CARD: u32 = u32::MAX;

/// Triangles to draw, in model space.
pub(super) struct Sheet<'a> {
    positions: &'a [Vec3],
    faces: &'a [[u32; 3]],
    vertices: &'a Vertices,
    material: &'a Material,
    normal_matrix: Mat3,
    mirrored: bool,
    /// The card of each vertex, or empty.
    pub cards: &'a [u32],
}

impl<'a> Sheet<'a> {
    pub fn new(model: &'a Model, part: &'a Part, positions: &'a [Vec3], faces: &'a [[u32; 3]]) -> Self {
        let m = Mat3::from(model.rest_palette().joint(model.skeleton().binding(part).first_joint).matrix3);
        let mirrored = m.determinant() < 0.0;
        let cofactors =
            Mat3::from_cols(m.y_axis.cross(m.z_axis), m.z_axis.cross(m.x_axis), m.x_axis.cross(m.y_axis));
        let normal_matrix = if mirrored { -cofactors } else { cofactors };
        Self {
            positions,
            faces,
            vertices: part.mesh.vertices(),
            material: &model.materials()[part.material],
            normal_matrix,
            mirrored,
            cards: &[],
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Pixel {
    nearness: f32,
    /// Lit, in roughly perceptual units.
    pub colour: Vec3,
    /// The card of the nearest surface.
    pub card: u32,
    /// Surfaces over this pixel, counted as far as 2.
    pub layers: u32,
}

/// A square picture of a sphere from one direction.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub sphere: Sphere,
    pub towards_eye: Vec3,
    pub size: usize,
}

impl View {
    pub fn draw(&self, sheets: &[Sheet]) -> Vec<Pixel> {
        let empty = Pixel { nearness: f32::NEG_INFINITY, colour: Vec3::ZERO, card: NO_CARD, layers: 0 };
        let mut pixels = vec![empty; self.size * self.size];
        let right = self.towards_eye.any_orthonormal_vector();
        let up = self.towards_eye.cross(right);
        let half = self.size as f32 * 0.5;
        let to_screen =
            Mat3::from_cols(right, up, self.towards_eye).transpose() * (half / self.sphere.radius);
        let light = (self.towards_eye * 0.6 + right * 0.5 + Vec3::Y).normalize();
        for sheet in sheets {
            for &face in sheet.faces {
                let corners = face
                    .map(|i| to_screen * (sheet.positions[i as usize] - self.sphere.centre) + (half - 0.5));
                self.triangle(sheet, face, corners, light, &mut pixels);
            }
        }
        pixels
    }

    /// Pixel centres lie on whole numbers.
    fn triangle(
        &self,
        sheet: &Sheet,
        face: [u32; 3],
        [a, b, c]: [Vec3; 3],
        light: Vec3,
        pixels: &mut [Pixel],
    ) {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let first = |v: f32| (v + 0.9999).max(0.0) as usize;
        let end = |v: f32| ((v + 1.0).max(0.0) as usize).min(self.size);
        let doubled_area = (b - a).truncate().perp_dot((c - a).truncate());
        let front = (doubled_area > 0.0) != sheet.mirrored;
        let material = sheet.material;
        if first(low.x) >= end(high.x)
            || first(low.y) >= end(high.y)
            || !doubled_area.is_normal()
            || !(front || material.double_sided)
        {
            return;
        }
        // The barycentric weights are linear in x and y.
        let per_x = Vec3::new(b.y - c.y, c.y - a.y, a.y - b.y) / doubled_area;
        let per_y = Vec3::new(c.x - b.x, a.x - c.x, b.x - a.x) / doubled_area;
        let (per_weight, depths) = (per_x.recip(), Vec3::new(a.z, b.z, c.z));
        let map = material.colour_map.as_ref();
        let uvs = face.map(|i| map.map_or(Vec2::ZERO, |map| map.uv(sheet.vertices, i)));
        let shades = face.map(|i| {
            let normal =
                (sheet.normal_matrix * Vec3::from(sheet.vertices.normals[i as usize])).normalize_or_zero();
            let lit = 0.3 + 0.9 * normal.dot(if front { light } else { -light }).max(0.0);
            let paint = sheet.vertices.colours.get(i as usize).map_or(Vec4::ONE, |&colour| colour.into());
            paint * Vec4::from(material.colour) * Vec3::splat(lit).extend(1.0)
        });
        let card = sheet.cards.get(face[0] as usize).copied().unwrap_or(NO_CARD);
        let (table, cutoff) = (&*TO_LINEAR, material.cutoff.unwrap_or(f32::NEG_INFINITY));
        for y in first(low.y)..end(high.y) {
            let at_a = Vec3::X + per_y * (y as f32 - a.y);
            let crossings = a.x - at_a * per_weight;
            let left = Vec3::select(per_x.cmpgt(Vec3::ZERO), crossings, Vec3::splat(low.x)).max_element();
            let right = Vec3::select(per_x.cmplt(Vec3::ZERO), crossings, Vec3::splat(high.x)).min_element();
            for x in first(left)..end(right) {
                let pixel = &mut pixels[y * self.size + x];
                let w = at_a + per_x * (x as f32 - a.x);
                let nearness = w.dot(depths);
                if nearness <= pixel.nearness && pixel.layers >= 2 {
                    continue;
                }
                let texel =
                    map.map_or([255; 4], |map| map.nearest_texel(uvs[0] * w.x + uvs[1] * w.y + uvs[2] * w.z));
                let colour = (shades[0] * w.x + shades[1] * w.y + shades[2] * w.z) * to_linear(table, texel);
                if colour.w < cutoff {
                    continue;
                }
                pixel.layers += 1;
                if nearness > pixel.nearness {
                    (pixel.nearness, pixel.colour, pixel.card) =
                        (nearness, colour.max(Vec4::ZERO).sqrt().truncate(), card);
                }
            }
        }
    }
}
