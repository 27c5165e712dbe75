//! Choosing among the sets of coordinates that one table has.

use std::cmp::Reverse;

use super::Layout;
use crate::Error;
use crate::placements::columns::Heading;
use crate::placements::columns::Quantity::{self, *};
use crate::placements::header::Header;
use crate::placements::record::{Record, excerpt};
use crate::placements::{PlacementsReader, Up};

/// More than any real table has. Each is tried on the first rows.
const MOST_SETS: usize = 8;

/// The role and index of each of its columns.
type Set = Vec<(&'static str, usize)>;

fn sets_of(header: &Header) -> Vec<Set> {
    let all = |quantity: Quantity| -> Vec<usize> {
        (0..header.headings.len())
            .filter(|&index| header.headings[index].quantity == Some(quantity))
            .collect()
    };
    let second = if all(Y).is_empty() { ("z", Z) } else { ("y", Y) };
    let pairs = [
        [("x", X), second],
        [("easting", Easting), ("northing", Northing)],
        [("latitude", Latitude), ("longitude", Longitude)],
    ];
    let mut sets: Vec<Set> = Vec::new();
    for [(first, firsts), (second, seconds)] in pairs.map(|pair| pair.map(|(role, it)| (role, all(it)))) {
        let roles = |a: &[usize], b: &[usize]| -> Set {
            a.iter().map(|&index| (first, index)).chain(b.iter().map(|&index| (second, index))).collect()
        };
        if firsts.len() == seconds.len() {
            sets.extend(firsts.chunks(1).zip(seconds.chunks(1)).map(|(a, b)| roles(a, b)));
        } else if !firsts.is_empty() && !seconds.is_empty() {
            // Nothing says which goes with which, and laying it out will say so.
            sets.push(roles(&firsts, &seconds));
        }
    }
    sets.extend(all(Point).into_iter().map(|index| vec![("point", index)]));
    // A feature's geometry comes before its properties.
    sets.sort_by_key(|set| !(header.separator.is_none() && set[0].1 == 0));
    sets.truncate(MOST_SETS);
    sets
}

/// The header, with no coordinates but those of `set`.
fn with_only(header: &Header, set: &Set) -> Header {
    let column = |quantity| {
        (0..header.headings.len()).filter(move |&at| header.headings[at].quantity == Some(quantity))
    };
    // Of several `z` columns, each goes with the `x` of its rank.
    let rank =
        column(X).position(|index| index == set[0].1).filter(|_| column(Z).count() == column(X).count());
    let own_z = rank.and_then(|rank| column(Z).nth(rank));
    let mut header = header.clone();
    for (index, heading) in header.headings.iter_mut().enumerate() {
        let is_rival = match heading.quantity {
            Some(Z) => own_z.is_some_and(|own| own != index),
            Some(X | Y | Easting | Northing | Latitude | Longitude | Point) => {
                set.iter().all(|it| it.1 != index)
            }
            _ => false,
        };
        heading.quantity = heading.quantity.filter(|_| !is_rival);
    }
    header
}

/// Lays the table out by each set, and takes the likeliest. Ties go to the first.
pub(super) fn choose(
    header: &Header,
    sample: &[Record],
    lay_out: impl Fn(&Header) -> Result<Layout, Error>,
    reader: &PlacementsReader,
) -> Result<Layout, Error> {
    let (mut tried, mut failure) = (Vec::new(), None);
    let is_chosen = |set: &Set| set.iter().any(|it| header.headings[it.1].is_chosen);
    for set in sets_of(header) {
        let own = with_only(header, &set);
        match lay_out(&own) {
            Ok(layout) => tried.push((in_degrees_if_sure(layout, own, sample, &lay_out, reader), set)),
            Err(error) if is_chosen(&set) => return Err(error),
            Err(error) => _ = failure.get_or_insert(error),
        }
    }
    let positions = |layout: &Layout| -> Vec<[f64; 3]> {
        let is_given = |place: &[f64; 3]| *place != [0.0; 3];
        layout
            .places(sample)
            .into_iter()
            .filter(is_given)
            .filter_map(|place| layout.in_world(place).ok())
            .collect()
    };
    let most = tried.iter().map(|(layout, _)| positions(layout).len()).max().unwrap_or(0);
    let is_anchored = reader.origin.is_some() || reader.world_epsg.is_some();
    let merit = |(layout, set): &(Layout, Set)| {
        let bearings = layout.bearings;
        let is_filled = 2 * positions(layout).len() >= most;
        let is_misread = !bearings.is_in_degrees && layout.looks_like_degrees(sample);
        (is_chosen(set), is_filled, bearings.is_on_land, is_anchored && bearings.is_anchored, !is_misread)
    };
    tried.sort_by_cached_key(|it| Reverse(merit(it)));
    let mut tried = tried.into_iter();
    let no_position = || header.error(format!("no position columns among {}", header.list()));
    let (mut layout, set) = tried.next().ok_or_else(|| failure.unwrap_or_else(no_position))?;

    let own = positions(&layout);
    let differs = |other: &[[f64; 3]]| {
        let is_near = |(a, b): (&[f64; 3], &[f64; 3])| (a[0] - b[0]).hypot(a[2] - b[2]) < 0.5;
        !other.is_empty() && (other.len() != own.len() || !own.iter().zip(other).all(is_near))
    };
    let rivals: Vec<Set> = tried.filter(|(other, _)| differs(&positions(other))).map(|it| it.1).collect();
    if let Some(rival) = rivals.first().filter(|_| !is_chosen(&set)) {
        let name = |index: usize| &header.headings[index].text;
        let names = |set: &Set| set.iter().map(|it| excerpt(name(it.1))).collect::<Vec<_>>().join(", ");
        let roles: Vec<_> =
            rival.iter().map(|&(role, index)| format!("{role} = {:?}", name(index))).collect();
        layout.warnings.push(format!(
            "positions were taken from {}, and not from {}; to choose, set columns = {{ {} }}, or list the others in `ignore`",
            names(&set),
            rivals.iter().map(names).collect::<Vec<_>>().join(" or "),
            roles.join(", ")
        ));
    }
    Ok(layout)
}

/// `x` and `y` that look like degrees are taken so, if that puts them by the origin or on the land.
fn in_degrees_if_sure(
    layout: Layout,
    mut header: Header,
    sample: &[Record],
    lay_out: impl Fn(&Header) -> Result<Layout, Error>,
    reader: &PlacementsReader,
) -> Layout {
    let is_settled = layout.bearings.is_anchored || layout.bearings.is_on_land || reader.up == Some(Up::Y);
    if is_settled || !layout.looks_like_degrees(sample) {
        return layout;
    }
    let is_open = |it: &&mut Heading| matches!(it.quantity, Some(X | Y)) && it.unit.is_empty();
    header.headings.iter_mut().filter(is_open).for_each(|heading| heading.unit = "deg".into());
    let is_by_origin =
        |[east, north]: [f64; 2]| reader.origin.is_some_and(|at| (at[0] - north).hypot(at[1] - east) < 1.0);
    let is_sure =
        |other: &Layout| other.bearings.is_on_land || other.bearings.middle.is_some_and(is_by_origin);
    lay_out(&header).ok().filter(is_sure).unwrap_or(layout)
}
