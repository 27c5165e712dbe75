//! Which ID each texel of the identities stands for. `labelling.wgsl` has the twin of [`Owners::id_of`].

use super::id_table::IdRange;
use crate::api::{Owner, Renderer};

/// The number of things; then for each, in order of its number, that number, a first, a count, and whether it is listed; then
/// the lists. A listed thing's first is where its instances' IDs are, and any other's is the first of its IDs.
pub(super) struct Owners(pub Vec<u32>);

impl Owners {
    /// For the scene that was drawn last, whose IDs are `ranges`.
    pub fn new(renderer: &Renderer, ranges: &[IdRange]) -> Self {
        let mut owners: Vec<Owner> = renderer.owners().collect();
        owners.sort_unstable_by_key(|owner| owner.thing);
        let (mut words, mut lists) = (vec![owners.len() as u32], Vec::new());
        for &Owner { thing, entries, are_objects } in &owners {
            let mut own = entries.iter().filter_map(|&entry| ranges.get(entry as usize));
            if are_objects {
                let start = lists.len();
                lists.extend(own.map(|range| if range.count > 0 { range.first } else { 0 }));
                words.extend([thing, (1 + 4 * owners.len() + start) as u32, (lists.len() - start) as u32, 1]);
            } else {
                let (first, count) = own.next().map_or((0, 0), |range| (range.first, range.count));
                words.extend([thing, first, count, 0]);
            }
        }
        Self([words, lists].concat())
    }

    pub fn id_of(&self, thing: u32, instance: u32) -> u32 {
        let things = &self.0[1..].as_chunks::<4>().0[..self.0[0] as usize];
        match things.binary_search_by_key(&thing, |it| it[0]).map(|index| things[index]) {
            Ok([_, first, count, is_listed]) if count > 0 => {
                let at = first + instance.min(count - 1);
                if is_listed == 1 { self.0[at as usize] } else { at }
            }
            _ => 0,
        }
    }
}
