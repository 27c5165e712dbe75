//! From records to instances.

use glam::{EulerRot, Quat, Vec4};
use throng_model::linear_from_srgb;
use throng_scene::Instance;

use super::columns::{QUANTITIES, Quantity::*};
use super::json_point;
use super::layout::Layout;
use super::number::{DecimalMark, parse_plain};
use super::record::{Record, excerpt};

/// Why a row is bad. Most are only counted, so the words are made later.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    TooWide,
    Missing(usize),
    NotANumber(usize),
    NotAPoint(usize),
    NoHeight,
    Other(&'static str),
}

/// The numbers of one row.
pub(super) struct Reading {
    pub values: [f64; QUANTITIES],
    /// Its places in the table's own system: one, unless a cell holds several.
    pub places: Vec<[f64; 3]>,
    /// A column that was empty and took its default.
    pub defaulted: Option<usize>,
    /// Why it took the stated height.
    pub lacks_height: Option<Fault>,
}

impl Reading {
    pub fn new() -> Self {
        let mut values = [0.0; QUANTITIES];
        [Scale, Sx, Sy, Sz, Height].into_iter().for_each(|quantity| values[quantity as usize] = 1.0);
        Self { values, places: Vec::new(), defaulted: None, lacks_height: None }
    }
}

impl Layout {
    pub fn read(&self, row: &Record, reading: &mut Reading) -> Result<(), Fault> {
        if row.cells.len() > self.width && row.width() > self.width {
            return Err(Fault::TooWide);
        }
        (reading.defaulted, reading.lacks_height) = (None, None);
        let values = &mut reading.values;
        for (number, column) in self.columns.iter().enumerate() {
            let cell = row.get(column.index);
            let value = match parse_plain(cell, self.mark) {
                Some(value) => Ok(value * column.factor),
                None if cell.is_empty() => {
                    reading.defaulted = reading.defaulted.or(column.default.map(|_| number));
                    column.default.ok_or(Fault::Missing(number))
                }
                None => {
                    let mark =
                        if self.either_mark && cell.contains(',') { DecimalMark::Comma } else { self.mark };
                    column.read(cell, mark).ok_or(Fault::NotANumber(number))
                }
            };
            if !matches!(column.quantity, Height | Size) {
                values[column.quantity as usize] = value?;
                continue;
            }
            let [times, power] = self.size;
            let height =
                value.map(|value| if column.quantity == Size { times * value.powf(power) } else { value });
            match height.and_then(|height| if height > 0.0 { Ok(height) } else { Err(Fault::NoHeight) }) {
                Ok(height) => values[Height as usize] = height,
                Err(fault) => {
                    (values[Height as usize], reading.lacks_height) =
                        (self.default_height.ok_or(fault)?, Some(fault));
                }
            }
        }
        self.read_places(row, &reading.values, &mut reading.places).map_err(Fault::NotAPoint)
    }

    /// The instance at one of a row's places.
    pub fn instance(&self, reading: &Reading, place: usize) -> Result<Instance, Fault> {
        let value = |quantity| reading.values[quantity as usize];
        let mut instance = Instance::at(self.in_world(reading.places[place]).map_err(Fault::Other)?);
        let height = value(Height);
        let scale = [Sx, Sy, Sz].map(|axis| (value(axis) * value(Scale) * height) as f32);
        // One zero makes it flat, and two leave nothing.
        if scale.iter().filter(|factor| factor.is_normal()).count() < 2
            || !scale.iter().all(|it| it.is_finite())
        {
            return Err(Fault::Other("its scale is zero or out of range"));
        }
        instance = instance.stretch(scale);

        if self.has(Qw) {
            let parts = Vec4::from_array([Qx, Qy, Qz, Qw].map(|part| value(part) as f32));
            let unit = parts.try_normalize().ok_or(Fault::Other("its quaternion has no length"))?;
            instance = instance.rotate(Quat::from_vec4(unit));
        } else if self.has(Pitch) || self.has(Roll) {
            let [yaw, pitch, roll] = [Yaw, Pitch, Roll].map(|angle| value(angle).to_radians() as f32);
            instance = instance.rotate(Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll));
        } else if self.has(Yaw) {
            instance = instance.yaw(value(Yaw).to_radians() as f32);
        }

        if self.has(Red) {
            instance = instance.colour([Red, Green, Blue].map(|channel| match value(channel) {
                empty if empty.is_nan() => 1.0,
                byte if self.byte_colours => linear_from_srgb(byte as f32 / 255.0),
                linear => linear as f32,
            }));
        }
        Ok(instance.tint(value(Tint) as f32).wind_phase(value(Phase) as f32))
    }

    pub fn explain(&self, fault: Fault, row: &Record) -> String {
        let name = |column: usize| excerpt(&self.columns[column].heading.text);
        match fault {
            Fault::TooWide => {
                let hint = if self.separator == Some(b',') {
                    "; decimal commas need semicolons or quotes"
                } else {
                    ""
                };
                format!("{} cells under {} headings{hint}", row.width(), self.width)
            }
            Fault::Missing(column) => format!("{} is empty", name(column)),
            Fault::NotANumber(column) => {
                format!("{} is {}, not a number", name(column), excerpt(row.get(self.columns[column].index)))
            }
            Fault::NotAPoint(index) => match (row.get(index), json_point::shape_of(row.get(index))) {
                ("", _) => "it has no position".to_owned(),
                (_, Some(shape)) => format!("it is a {shape}, not a point"),
                (cell, None) => format!("{} is not a point", excerpt(cell)),
            },
            Fault::NoHeight => "its height is not above zero".to_owned(),
            Fault::Other(reason) => reason.to_owned(),
        }
    }

    /// Whether a stated height would mend it.
    pub fn is_of_height(&self, fault: Fault) -> bool {
        match fault {
            Fault::Missing(column) | Fault::NotANumber(column) => {
                matches!(self.columns[column].quantity, Height | Size)
            }
            other => matches!(other, Fault::NoHeight),
        }
    }
}
