//! Tables of camera poses, in any spelling that a table of placements may have.

use std::path::Path;

use glam::{DVec3, Mat3, Mat4};
use throng_scene::Camera;

use super::PlacementsReader;
use super::columns::Quantity::{Fov, TargetX, TargetY, TargetZ};
use super::header::Header;
use super::layout::Layout;
use super::rows::{Fault, neutral_values};
use super::text::{Blocks, Records};
use crate::{Error, Limits, read_file};

/// Where a camera stands and which way it looks: one row of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraPose {
    position: DVec3,
    /// From world axes to view axes.
    rotation: Mat3,
    fov: Option<f32>,
}

/// What a table of camera poses held.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CameraPath {
    /// One for each row, and at least one.
    pub poses: Vec<CameraPose>,
    /// Unused columns and doubts.
    pub warnings: Vec<String>,
}

impl CameraPath {
    /// Reads CSV with the columns `x,y,z`; then `target_x,target_y,target_z`, or else `yaw,pitch,roll` or
    /// `qx,qy,qz,qw`, which turn a camera that looks along −Z; and optionally `fov`. Angles are in degrees.
    ///
    /// A bad row is an error, since skipping it would renumber the frames.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(&read_file(&path, &Limits::default())?).map_err(|error| error.in_file(path))
    }

    fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let text = Blocks::new(bytes)?.into_whole_text()?;
        let no_poses = || Error::malformed("the table has no poses");
        let header = Header::find(&text)?.ok_or_else(no_poses)?;
        let reader = PlacementsReader { cameras: true, ..PlacementsReader::new() };
        let layout = Layout::new(&header, &text[header.bytes..], &reader)?;
        let mut records = Records::new(&text[header.bytes..], layout.separator);
        let (mut fields, mut poses) = (Vec::new(), Vec::new());
        while let Some(line) = records.next(&mut fields) {
            if !fields.is_empty() {
                let error =
                    |fault| Error::malformed(layout.explain(fault, &fields)).at_line(header.lines + line + 1);
                poses.push(CameraPose::of_row(&layout, &fields).map_err(error)?);
            }
        }
        if poses.is_empty() { Err(no_poses()) } else { Ok(Self { poses, warnings: layout.warnings }) }
    }
}

impl CameraPose {
    /// Moves and turns `camera`. It keeps its lens, except that the table's field of view replaces a perspective one's.
    pub fn apply(&self, camera: Camera) -> Camera {
        let lens = camera.projection(1.0, true);
        let posed = Camera::from_matrices(Mat4::from_mat3(self.rotation), lens).moved_to(self.position);
        if camera.is_orthographic() {
            return posed.orthographic(2.0 / lens.y_axis.y);
        }
        posed.fov(self.fov.unwrap_or(2.0 * lens.y_axis.y.recip().atan())).near(lens.w_axis.z)
    }

    fn of_row(layout: &Layout, fields: &[&[u8]]) -> Result<Self, Fault> {
        let mut values = neutral_values();
        layout.read(fields, &mut values)?;
        let placed = layout.instance(&values)?;
        let target = [TargetX, TargetY, TargetZ].map(|axis| values[axis as usize]);
        let rotation = match layout.has(TargetX) {
            true => Camera::look_at(placed.position, target).rotation(),
            false => placed.basis.transpose(),
        };
        let fov = layout.has(Fov).then_some(values[Fov as usize]);
        if !rotation.is_finite() {
            return Err(Fault::Other("the target is where the camera is"));
        }
        if fov.is_some_and(|degrees| degrees <= 0.0 || degrees >= 180.0) {
            return Err(Fault::Other("`fov` must be between 0 and 180 degrees"));
        }
        Ok(Self { position: placed.position, rotation, fov: fov.map(|degrees| degrees.to_radians() as f32) })
    }
}
