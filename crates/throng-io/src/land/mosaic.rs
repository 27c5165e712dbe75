//! Lays tiles of heights out as lattices that meet with no cracks.
//!
//! A vertex stands at each pixel's centre, and a ring of them at the tile's outer edge. Tiles on one grid have the same
//! vertices where they meet, to the last bit. Tiles on different grids cannot, so there each hangs a skirt.

use std::ops::Range;

use glam::{DAffine2, DVec2, DVec3};
use rayon::prelude::*;
use throng_model::Lattice;

use super::georeference::extent;
use super::heights::Heights;
use crate::geography::TangentPlane;

/// Pixels by which two grids may differ, and still be one.
const ALIGNED: f64 = 0.01;
/// Tiles that are within this many of the coarser one's pixels of each other meet.
const NEAR: f64 = 1.5;
/// A skirt hangs by this many pixels, and this share of its tile's relief.
const SKIRT_PIXELS: f64 = 4.0;
const SKIRT_RELIEF: f32 = 0.1;

/// Pixels of a grid, across and down.
type Window = [Range<i64>; 2];

fn holds(window: &Window, pixel: [i64; 2]) -> bool {
    window[0].contains(&pixel[0]) && window[1].contains(&pixel[1])
}

/// A row or a column of vertices.
#[derive(Clone, Copy)]
struct Line {
    /// In pixels of its grid.
    at: f64,
    /// The first and last pixel whose mean it is.
    pixels: [i64; 2],
    /// Metres that it hangs by.
    drop: f32,
}

pub(super) struct Mosaic<'a> {
    tiles: &'a [Heights],
    /// For each tile: the first one on the same grid, and its own pixels on that.
    grids: Vec<(usize, Window)>,
    /// For each tile: those that it meets, each with its least and greatest corner on this one's grid.
    neighbours: Vec<Vec<(usize, [DVec2; 2])>>,
    plane: TangentPlane,
}

impl<'a> Mosaic<'a> {
    /// Degrees are projected about `origin`.
    pub fn new(tiles: &'a [Heights], origin: [f64; 2]) -> Self {
        let between = |from: usize, to: usize| {
            let (from, to) = (&tiles[from].place, &tiles[to].place);
            from.system.is_like(&to.system).then(|| to.to_map.inverse() * from.to_map)
        };
        let on_grid = |tile: usize, first: usize| {
            let (transform, size) =
                (between(tile, first)?, DVec2::from(tiles[tile].size.map(|side| side as f64)));
            let start = transform.translation.round();
            let fits = |corner: DVec2| {
                transform.transform_point2(corner * size).abs_diff_eq(start + corner * size, ALIGNED)
            };
            let window = [0, 1].map(|axis| start[axis] as i64..(start + size)[axis] as i64);
            ([DVec2::ZERO, DVec2::X, DVec2::Y].into_iter().all(fits) && start.abs().max_element() < 1e9)
                .then_some((first, window))
        };
        let mut grids: Vec<(usize, Window)> = Vec::new();
        for (tile, heights) in tiles.iter().enumerate() {
            let shared =
                (0..tile).filter(|&first| grids[first].0 == first).find_map(|first| on_grid(tile, first));
            grids.push(shared.unwrap_or((tile, heights.size.map(|side| 0..side as i64))));
        }
        let meeting = |tile: usize, other: usize| {
            let ((first, window), [least, greatest]) =
                (&grids[tile], extent(between(other, grids[tile].0)?, tiles[other].size));
            let pixel = (greatest - least) / DVec2::from(tiles[other].size.map(|side| side as f64));
            let reach =
                if grids[other].0 == *first { 2.0 * ALIGNED } else { NEAR * pixel.max_element().max(1.0) };
            let is_near = |axis: usize| {
                least[axis] < window[axis].end as f64 + reach
                    && greatest[axis] > window[axis].start as f64 - reach
            };
            (other != tile && is_near(0) && is_near(1)).then_some((other, [least, greatest]))
        };
        let neighbours =
            (0..tiles.len()).map(|tile| (0..tiles.len()).filter_map(|other| meeting(tile, other)).collect());
        Self { tiles, neighbours: neighbours.collect(), grids, plane: TangentPlane::at(origin) }
    }

    /// All the tiles that are joined to this one, and itself, in order.
    pub fn company(&self, tile: usize) -> Vec<usize> {
        let (mut found, mut next) = (vec![tile], 0);
        while let Some(&reached) = found.get(next) {
            let new: Vec<_> =
                self.neighbours[reached].iter().map(|it| it.0).filter(|it| !found.contains(it)).collect();
            (found, next) = ([found, new].concat(), next + 1);
        }
        found.sort_unstable();
        found
    }

    /// The tile and its neighbours on the same grid, in order, with their pixels.
    fn kin(&self, tile: usize) -> Vec<(&Heights, &Window)> {
        let mut kin: Vec<usize> = self.neighbours[tile].iter().map(|it| it.0).chain([tile]).collect();
        kin.retain(|&other| self.grids[other].0 == self.grids[tile].0);
        kin.sort_unstable();
        kin.into_iter().map(|other| (&self.tiles[other], &self.grids[other].1)).collect()
    }

    /// A tile's pixels, less the first rows and columns that other tiles have already.
    fn trimmed(&self, tile: usize) -> Window {
        let (kin, own) = (self.kin(tile), &self.grids[tile].1);
        [0, 1].map(|axis| {
            let is_had = |&line: &i64| {
                let earlier = || {
                    kin.iter()
                        .map(|it| it.1)
                        .filter(|other| other[axis].start < own[axis].start && line < other[axis].end)
                };
                own[1 - axis].clone().all(|along| earlier().any(|other| other[1 - axis].contains(&along)))
            };
            own[axis].start + (own[axis].start..own[axis].end - 1).take_while(is_had).count() as i64
                ..own[axis].end
        })
    }

    /// In metres: east, and south.
    fn in_world(&self, grid: usize, pixel: DVec2) -> DVec2 {
        let place = &self.tiles[grid].place;
        let on_map = place.to_map.transform_point2(pixel);
        let metres = if place.system.is_in_degrees {
            self.plane.project(on_map.y, on_map.x).into()
        } else {
            on_map * place.system.unit
        };
        metres * DVec2::new(1.0, -1.0)
    }

    /// Where the origin of a tile's model is. Tiles that meet share it, so that they round alike.
    pub fn position(&self, tile: usize) -> DVec3 {
        let middle = |tile: usize| {
            let (grid, window) = &self.grids[tile];
            self.in_world(*grid, window.clone().map(|pixels| (pixels.start + pixels.end) as f64 / 2.0).into())
        };
        let company = self.company(tile);
        let middle = (company.iter().map(|&tile| middle(tile)).sum::<DVec2>() / company.len() as f64).round();
        DVec3::new(middle.x, 0.0, middle.y)
    }

    /// The skirt that a tile needs at its first or last `edge`, if a tile of another grid lies beyond that.
    fn skirt(&self, tile: usize, axis: usize, edge: Line, outwards: f64) -> Option<Line> {
        let (grid, window) = &self.grids[tile];
        let beyond = |&(other, corners): &(usize, [DVec2; 2])| {
            let [near, far] = if outwards > 0.0 { corners } else { [corners[1], corners[0]] }
                .map(|it| (it[axis] - edge.at) * outwards);
            let pixel = ((far - near) / self.tiles[other].size[axis] as f64).max(1.0);
            let is_abreast = corners[0][1 - axis] < window[1 - axis].end as f64 - 1.0
                && corners[1][1 - axis] > window[1 - axis].start as f64 + 1.0;
            (self.grids[other].0 != *grid && is_abreast && far > NEAR * pixel)
                .then_some((near.max(0.0), pixel))
        };
        let (gap, pixels) =
            self.neighbours[tile].iter().filter_map(beyond).reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))?;
        let metres =
            self.in_world(*grid, DVec2::ZERO).distance(self.in_world(*grid, DVec2::AXES[axis] * pixels));
        let drop = (SKIRT_PIXELS * metres) as f32 + SKIRT_RELIEF * self.tiles[tile].relief();
        Some(Line { at: edge.at + outwards * (gap + ALIGNED), drop, ..edge })
    }

    fn lines(&self, tile: usize, axis: usize, pixels: Range<i64>) -> Vec<Line> {
        let centres =
            pixels.clone().map(|pixel| Line { at: pixel as f64 + 0.5, pixels: [pixel; 2], drop: 0.0 });
        if self.tiles[tile].place.is_of_points && self.neighbours[tile].is_empty() {
            return centres.collect();
        }
        let rim = |at: i64, outwards: f64| {
            let edge = Line { at: at as f64, pixels: [at - 1, at], drop: 0.0 };
            self.skirt(tile, axis, edge, outwards)
                .map_or(vec![edge], |skirt| vec![Line { drop: 0.0, ..skirt }, skirt])
        };
        rim(pixels.start, -1.0).into_iter().rev().chain(centres).chain(rim(pixels.end, 1.0)).collect()
    }

    /// Its UVs run from 0 to 1 across the tile's raster.
    pub fn lattice(&self, tile: usize) -> Lattice {
        let ((grid, own), kin, [across, down]) = (&self.grids[tile], self.kin(tile), self.trimmed(tile));
        let (columns, rows, position) =
            (self.lines(tile, 0, across), self.lines(tile, 1, down), self.position(tile));
        let height = |pixel: [i64; 2]| {
            let known = |&(heights, window): &(&Heights, &Window)| {
                let at = || {
                    (pixel[1] - window[1].start) as usize * heights.size[0]
                        + (pixel[0] - window[0].start) as usize
                };
                holds(window, pixel).then(|| heights.metres[at()]).filter(|metres| !metres.is_nan())
            };
            kin.iter().find_map(known)
        };
        let size = DVec2::from(self.tiles[tile].size.map(|side| side as f64));
        let to_uv = DAffine2::from_scale(size.recip())
            * DAffine2::from_translation(-DVec2::new(own[0].start as f64, own[1].start as f64));
        let vertex = |index: usize| {
            let (column, row) = (columns[index % columns.len()], rows[index / columns.len()]);
            let (mut sum, mut count) = (0.0, 0.0);
            for y in row.pixels[0]..row.pixels[1] + 1 {
                for metres in (column.pixels[0]..column.pixels[1] + 1).filter_map(|x| height([x, y])) {
                    (sum, count) = (sum + metres, count + 1.0);
                }
            }
            let (pixel, metres) = (DVec2::new(column.at, row.at), sum / count - column.drop.max(row.drop));
            let [x, z] =
                (self.in_world(*grid, pixel) - DVec2::new(position.x, position.z)).as_vec2().to_array();
            ([x, metres, z], to_uv.transform_point2(pixel).as_vec2().to_array())
        };
        let (positions, uvs) = (0..columns.len() * rows.len()).into_par_iter().map(vertex).unzip();
        let skirts = [columns[0], columns[columns.len() - 1], rows[0], rows[rows.len() - 1]]
            .map(|line| line.drop > 0.0);
        Lattice { columns: columns.len(), positions, uvs, skirts }
    }
}
