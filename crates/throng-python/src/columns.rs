//! Arrays with a row for each instance, and what they do to it.

use numpy::PyReadonlyArray2;
use numpy::ndarray::ArrayView2;
use pyo3::prelude::*;
use throng::glam::{DVec3, EulerRot, Mat3, Quat, Vec3};
use throng::io::Placements;
use throng::{Instance, Playback};

use crate::cross::Dict;

/// Seconds, as a scene file's `next_fade`.
const DEFAULT_FADE: f32 = 0.2;

/// Python makes any other kind of number one of these, and keeps its strides.
#[derive(FromPyObject)]
enum Array<'py> {
    Single(PyReadonlyArray2<'py, f32>),
    Double(PyReadonlyArray2<'py, f64>),
}

enum Column<'a> {
    Absent,
    Single(ArrayView2<'a, f32>),
    Double(ArrayView2<'a, f64>),
}

impl Column<'_> {
    #[inline(always)]
    fn precise<const N: usize>(&self, row: usize) -> Option<[f64; N]> {
        match self {
            Self::Absent => None,
            Self::Single(view) => Some(std::array::from_fn(|at| view[[row, at]].into())),
            Self::Double(view) => Some(std::array::from_fn(|at| view[[row, at]])),
        }
    }

    #[inline(always)]
    fn vector<const N: usize>(&self, row: usize) -> Option<[f32; N]> {
        self.precise(row).map(|values| values.map(|value| value as f32))
    }

    #[inline(always)]
    fn number(&self, row: usize) -> Option<f32> {
        self.vector(row).map(|[value]| value)
    }

    /// A clip's index. One that is negative is none.
    fn clip(&self, row: usize) -> Option<Option<usize>> {
        self.number(row).map(|index| (index >= 0.0).then_some(index as usize))
    }
}

macro_rules! columns {
    ($($name:ident),+) => {
        /// The arrays, borrowed from Python.
        pub struct Arrays<'py> { $($name: Option<Array<'py>>),+ }

        /// Views of them, for any thread.
        pub struct Columns<'a> { $($name: Column<'a>),+ }

        impl<'py> Arrays<'py> {
            pub fn borrow(arrays: &Dict<'py>) -> PyResult<Self> {
                Ok(Self { $($name: arrays.get_item(stringify!($name))?.map(|it| it.extract()).transpose()?),+ })
            }

            pub fn columns(&self) -> Columns<'_> {
                Columns { $($name: match &self.$name {
                    None => Column::Absent,
                    Some(Array::Single(array)) => Column::Single(array.as_array()),
                    Some(Array::Double(array)) => Column::Double(array.as_array()),
                }),+ }
            }
        }
    };
}

columns!(
    position,
    basis,
    scale,
    yaw,
    pitch,
    roll,
    quaternion,
    turn,
    color,
    tint,
    wind_phase,
    fade,
    data,
    hidden,
    clip,
    clip_time,
    speed,
    clip_start,
    loops,
    blend_clip,
    blend_weight,
    next_clip,
    next_start,
    next_fade
);

/// A basis as a rotation and the scales before it. A mirror is in X.
pub fn split(basis: Mat3) -> (Mat3, Vec3) {
    let lengths = Vec3::new(basis.x_axis.length(), basis.y_axis.length(), basis.z_axis.length());
    let scale = lengths.with_x(if basis.determinant() < 0.0 { -lengths.x } else { lengths.x });
    let [x, y, z] = [0, 1, 2].map(|axis| Some(basis.col(axis) / scale[axis]).filter(|it| it.is_finite()));
    // A flat instance's other two axes say how it is turned.
    let rotation = match (x, y, z) {
        (Some(x), Some(y), z) => Mat3::from_cols(x, y, z.unwrap_or(x.cross(y))),
        (None, Some(y), Some(z)) => Mat3::from_cols(y.cross(z), y, z),
        (Some(x), None, Some(z)) => Mat3::from_cols(x, z.cross(x), z),
        _ => Mat3::IDENTITY,
    };
    (rotation, scale)
}

impl Columns<'_> {
    /// Its wind phase is that of row `number` of a table, unless one is stated.
    #[inline]
    pub fn instance(&self, row: usize, number: usize) -> Instance {
        let mut instance = Instance::default().wind_phase(Placements::wind_phase(number));
        if let Some(basis) = self.basis(row, || (Mat3::IDENTITY, Vec3::ONE)) {
            instance.basis = basis;
        }
        self.set_the_rest(row, &mut instance);
        instance
    }

    /// Whatever has no column stays as it was.
    pub fn edit(&self, row: usize, instance: &mut Instance) {
        let old = instance.basis;
        let mut was_split = false;
        let basis = self.basis(row, || {
            was_split = true;
            split(old)
        });
        // Splitting rounds, and that must not count as a change to upload.
        let is_rounding = |new: &Mat3| {
            (0..3).all(|axis| {
                new.col(axis).distance(old.col(axis)) <= 4.0 * f32::EPSILON * old.col(axis).length()
            })
        };
        instance.basis = basis.filter(|new| !(was_split && is_rounding(new))).unwrap_or(old);
        self.set_the_rest(row, instance);
    }

    /// `kept` gives the rotation and the scale, for when only the other is stated.
    #[inline(always)]
    fn basis(&self, row: usize, kept: impl FnOnce() -> (Mat3, Vec3)) -> Option<Mat3> {
        let matrix =
            |column: &Column| column.vector(row).map(|rows| Mat3::from_cols_array(&rows).transpose());
        let turned = |rotation: Quat| Instance::default().rotate(rotation).basis;
        let rotation = match (self.yaw.number(row), self.pitch.number(row), self.roll.number(row)) {
            (None, None, None) => {
                self.quaternion.vector(row).map(Quat::from_array).map(turned).or(matrix(&self.turn))
            }
            (Some(yaw), None, None) => Some(Mat3::from_rotation_y(yaw)),
            (yaw, pitch, roll) => {
                let [yaw, pitch, roll] = [yaw, pitch, roll].map(Option::unwrap_or_default);
                Some(turned(Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll)))
            }
        };
        let (rotation, scale) = match (rotation, self.scale.vector(row).map(Vec3::from)) {
            (None, None) => return matrix(&self.basis),
            (Some(rotation), Some(scale)) => (rotation, scale),
            (Some(rotation), None) => (rotation, kept().1),
            (None, Some(scale)) => (kept().0, scale),
        };
        Some(rotation.mul_diagonal_scale(scale))
    }

    #[inline(always)]
    fn set_the_rest(&self, row: usize, instance: &mut Instance) {
        instance.position = self.position.precise(row).map_or(instance.position, DVec3::from);
        instance.colour = self.color.vector(row).unwrap_or(instance.colour);
        instance.data = self.data.vector(row).unwrap_or(instance.data);
        instance.hidden = self.hidden.precise(row).map_or(instance.hidden, |[mask]| mask as u32);
        let own = &mut instance.parameters;
        own.tint = self.tint.number(row).unwrap_or(own.tint);
        own.wind_phase = self.wind_phase.number(row).unwrap_or(own.wind_phase);
        own.fade = self.fade.number(row).unwrap_or(own.fade);
        self.set_playback(row, &mut instance.playback);
    }

    #[inline(always)]
    fn set_playback(&self, row: usize, playback: &mut Playback) {
        let precise = |column: &Column| column.precise(row).map(|[seconds]| seconds);
        if let Some(clip) = self.clip.clip(row) {
            *playback = clip.map_or(Playback::NONE, Playback::of);
        }
        if let Some(seconds) = self.clip_time.number(row) {
            *playback = playback.at(seconds);
        }
        if let Some(speed) = self.speed.number(row) {
            *playback = playback.speed(speed);
        }
        if let Some(start) = precise(&self.clip_start) {
            *playback = playback.starting(start);
        }
        if let Some(Some(clip)) = self.blend_clip.clip(row) {
            *playback = playback.blend(clip, self.blend_weight.number(row).unwrap_or(0.5));
        }
        if let Some(Some(clip)) = self.next_clip.clip(row) {
            let (start, fade) = (precise(&self.next_start), self.next_fade.number(row));
            *playback =
                playback.fade_to(Playback::of(clip), start.unwrap_or(0.0), fade.unwrap_or(DEFAULT_FADE));
        }
        if self.loops.number(row) == Some(0.0) {
            *playback = playback.once();
        }
    }
}
