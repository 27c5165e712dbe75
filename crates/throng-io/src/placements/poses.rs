//! Tables of camera poses, in any spelling that a table of placements may have.

use std::path::Path;

use glam::{DVec3, Mat3, Mat4};
use throng_scene::Camera;

use super::columns::Quantity::{Fov, TargetX, TargetY, TargetZ};
use super::layout::Layout;
use super::record::{Record, Records, SAMPLE_ROWS};
use super::rows::{Fault, Reading};
use super::{PlacementsReader, refuse_other_formats};
use crate::{Error, Files, Limits};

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
        Self::parse(&Files::DISK.read(&path, &Limits::default())?).map_err(|error| error.in_file(path))
    }

    fn parse(bytes: &[u8]) -> Result<Self, Error> {
        refuse_other_formats(bytes)?;
        let reader = PlacementsReader { cameras: true, ..PlacementsReader::new() };
        let path = reader.with_rows(bytes, |header, records| {
            let (mut block, mut poses) = (Vec::new(), Vec::new());
            records.read_block(&mut block, SAMPLE_ROWS)?;
            let layout = Layout::new(header, &block, &reader)?;
            while !block.is_empty() {
                for row in &block {
                    match CameraPose::of_row(&layout, row) {
                        Ok(pose) => poses.push(pose),
                        Err(_) if row.is_comment() => {}
                        Err(fault) => {
                            return Err(Error::malformed(layout.explain(fault, row)).at_line(row.number));
                        }
                    }
                }
                records.read_block(&mut block, SAMPLE_ROWS)?;
            }
            Ok(Self { poses, warnings: layout.warnings })
        })?;
        path.filter(|path| !path.poses.is_empty()).ok_or_else(|| Error::malformed("the table has no poses"))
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

    fn of_row(layout: &Layout, row: &Record) -> Result<Self, Fault> {
        let mut reading = Reading::new();
        layout.read(row, &mut reading)?;
        let (placed, values) = (layout.instance(&reading, 0)?, reading.values);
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
