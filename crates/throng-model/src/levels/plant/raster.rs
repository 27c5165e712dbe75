//! A small orthographic rasteriser, for fitting leaves to how the plant looks.

use glam::{Affine3A, Mat3, Vec2, Vec3, Vec4};

use crate::levels::scan::{Span, doubled_area};
use crate::levels::topology::mix;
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
    /// Moves the positions, where they are those of another copy of the mesh.
    pub shift: Affine3A,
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
            shift: Affine3A::IDENTITY,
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
            let place = Affine3A::from_mat3_translation(to_screen, Vec3::splat(half - 0.5))
                * (Affine3A::from_translation(-self.sphere.centre) * sheet.shift);
            for &face in sheet.faces {
                let corners = face.map(|i| place.transform_point3(sheet.positions[i as usize]));
                self.triangle(sheet, face, corners, light, &mut pixels);
            }
        }
        pixels
    }

    fn triangle(&self, sheet: &Sheet, face: [u32; 3], corners: [Vec3; 3], light: Vec3, pixels: &mut [Pixel]) {
        let (material, front) = (sheet.material, (doubled_area(corners) > 0.0) != sheet.mirrored);
        let Some(span) = Span::of(corners, [self.size; 2]).filter(|_| front || material.double_sided) else {
            return;
        };
        let depths = Vec3::from(corners.map(|corner| corner.z));
        let map = material.colour_map.as_ref();
        let uvs = face.map(|i| map.map_or(Vec2::ZERO, |map| map.uv(sheet.vertices, i)));
        let shades = face.map(|i| {
            let normal =
                (sheet.normal_matrix * Vec3::from(sheet.vertices.normals[i as usize])).normalize_or_zero();
            let lit =
                0.3 + 0.9 * normal.dot(if front || material.keep_normals { light } else { -light }).max(0.0);
            let paint = sheet
                .vertices
                .colours
                .get(i as usize)
                .filter(|_| material.vertex_colours)
                .map_or(Vec4::ONE, |&colour| colour.into());
            paint * Vec4::from(material.colour) * Vec3::splat(lit).extend(1.0)
        });
        let card = sheet.cards.get(face[0] as usize).copied().unwrap_or(NO_CARD);
        let (table, cutoff) = (&*TO_LINEAR, material.cutoff.unwrap_or(f32::NEG_INFINITY));
        span.fill(corners, |x, y, w| {
            let (pixel, nearness) = (&mut pixels[y * self.size + x], w.dot(depths));
            if nearness <= pixel.nearness && pixel.layers >= 2 {
                return;
            }
            let texel = map.map_or([255; 4], |map| map.nearest_texel(mix(uvs, w)));
            let colour = mix(shades, w) * to_linear(table, texel);
            if colour.w < cutoff {
                return;
            }
            pixel.layers += 1;
            if nearness > pixel.nearness {
                (pixel.nearness, pixel.colour, pixel.card) =
                    (nearness, colour.max(Vec4::ZERO).sqrt().truncate(), card);
            }
        });
    }
}
