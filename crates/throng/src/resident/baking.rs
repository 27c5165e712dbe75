//! Chooses the strips of impostors that a frame bakes.

use throng_scene::{NoteKind, Notes};

use super::impostors::Strip;
use super::scene::Resident;
use super::upload::Upload;
use crate::layout::tables::ROW_TEXELS;

/// A frame that does not wait bakes about this many triangles and rows of texels for each thing that wants some. So one
/// newcomer causes no hitch, and many are not kept long.
const BAKED_TRIANGLES: u64 = 1 << 19;
const BAKED_ROWS: u32 = ROW_TEXELS / 4;
const MOST_SHARES: usize = 4;

impl Resident {
    /// Takes the strips of these things' impostors to bake, in order, and all of them if the frame `waits`. Things whose
    /// impostors are still not whole then end their chains with meshes, as do the `held` ones.
    pub fn bake(
        &mut self,
        upload: &mut Upload<'_>,
        [wanted, held]: [&[usize]; 2],
        waits: bool,
        notes: &mut Notes,
    ) -> Vec<Strip> {
        let (impostors, mut strips, mut spent) = (&mut self.stores.impostors, Vec::new(), (0, 0));
        let granted =
            |&index: &usize| self.things[index].as_ref().and_then(|thing| Some((index, thing, thing.grant?)));
        if waits {
            impostors.atlas.expected =
                wanted.iter().filter_map(granted).map(|(.., grant)| grant.size.rows()).sum();
        }
        let (mut pending, mut shares) = (held.len(), wanted.len().min(MOST_SHARES) as u32);
        'things: for (index, thing, grant) in wanted.iter().filter_map(granted) {
            while impostors.baked(grant).is_none()
                && (waits || (spent.0 < u64::from(shares) * BAKED_TRIANGLES && spent.1 < shares * BAKED_ROWS))
            {
                if !waits && !impostors.is_ready_for(upload, grant) {
                    shares = 0;
                    break;
                }
                match impostors.next_strip(upload, index, grant) {
                    Ok(strip) => strips.extend(strip),
                    Err(refusal) => {
                        let message =
                            format!("far copies are drawn as meshes, not as its impostor: {}", refusal.cause);
                        notes.warn_of(NoteKind::NoImpostor, &thing.stated.key, message);
                        continue 'things;
                    }
                }
                let views = grant.size.views_in_row().min(grant.size.views.pow(2));
                spent = (
                    spent.0
                        + u64::from(views)
                            * thing.stated.model.levels()[thing.baked_level()].triangles() as u64,
                    spent.1 + grant.size.view_size,
                );
            }
            pending += usize::from(impostors.baked(grant).is_none());
        }
        if pending > 0 {
            let message = "some are still being baked, so their far copies are drawn as meshes";
            notes.warn_of(NoteKind::ImpostorPending, "impostors", message);
        }
        for &index in wanted.iter().chain(held) {
            if let Some(thing) = &mut self.things[index] {
                thing.is_waiting = thing.grant.is_some_and(|grant| impostors.baked(grant).is_none());
                thing.tabled = None;
            }
        }
        self.write_tables(upload, notes);
        strips
    }
}
