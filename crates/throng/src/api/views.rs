//! What each view keeps from frame to frame, and how calls are told to be of one view, or of one frame.

use std::hash::BuildHasher;
use std::sync::Weak;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::{FxBuildHasher, FxHashMap};
use throng_scene::Camera;

use crate::culling::pyramid::Pyramids;
use crate::gpu::{Clock, Context};
use crate::light::field::Field;
use crate::post::temporal::History;
use crate::recall::Memory;
use crate::target::{Request, Target};

/// Past this many views with no handle, the idle ones are freed early: a window being resized leaves a trail of sizes.
const CROWD: usize = 4;
const CROWDED_FRAMES: usize = 8;

#[derive(Default)]
pub struct View {
    pub pyramids: Pyramids,
    pub history: History,
    pub field: Field,
    /// For its colour pass, and for a prepass of its own, since both may ask for motion in one frame.
    memories: [Memory; 2],
    /// Its handle, with the cuts that have been heeded.
    handle: Option<(Weak<AtomicU64>, u64)>,
    last_call: u64,
}

impl View {
    pub fn memory(&mut self, target: &Target) -> &mut Memory {
        &mut self.memories[usize::from(target.is_depth_alone())]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Handle(usize),
    /// A size, and how many others of that size the encoder had before it.
    Nth([u32; 2], usize),
}

/// A view's name, and whether it is a shadow map.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ViewKey(Name, bool);

struct Prepass {
    camera: Camera,
    size: [u32; 2],
    /// Its own, and then that of the last colour pass to follow it.
    call: u64,
    is_followed: bool,
}

#[derive(Default)]
pub struct Views {
    known: FxHashMap<ViewKey, View>,
    /// The hash of the last encoder, and its views that had no handle: size, whether it is a shadow map, and picture.
    encoder: Option<u64>,
    unnamed: Vec<([u32; 2], bool, Option<u64>)>,
    /// Recent passes of depth alone.
    prepasses: Vec<Prepass>,
}

impl Views {
    /// Counts a call. It starts a frame if it is the first in its encoder, and its view is new or has been drawn in this frame.
    pub fn begin(
        &mut self,
        clock: &mut Clock,
        encoder: &wgpu::CommandEncoder,
        request: &Request<'_>,
    ) -> ViewKey {
        let (target, hash) = (request.target, FxBuildHasher.hash_one(encoder));
        let is_first = self.encoder.replace(hash) != Some(hash);
        if is_first {
            self.unnamed.clear();
        }
        let handle = target.view.as_ref().map(|view| view.cuts());
        let name = handle.as_ref().map_or_else(
            || Name::Nth(target.size, self.number(request)),
            |it| Name::Handle(it.as_ptr().addr()),
        );
        let key = ViewKey(name, target.casters_only);
        let view = self.known.entry(key).or_default();
        clock.tick(is_first && (view.last_call == 0 || view.last_call >= clock.ago(0)));
        view.last_call = clock.call;
        let cuts = handle.as_ref().and_then(Weak::upgrade).map_or(0, |cuts| cuts.load(Relaxed));
        if std::mem::replace(&mut view.handle, handle.map(|handle| (handle, cuts)))
            .is_some_and(|known| known.1 != cuts)
        {
            (view.memories, view.history.age) = Default::default();
        }
        view.history.resize(target.size);
        key
    }

    /// Frames that are rendered into one texture are of one view.
    fn number(&mut self, Request { target, outputs }: &Request<'_>) -> usize {
        let own = (
            target.size,
            target.casters_only,
            outputs.map(|outputs| FxBuildHasher.hash_one(outputs.colour.texture())),
        );
        let place = self
            .unnamed
            .iter()
            .position(|other| own.2.is_some() && *other == own)
            .unwrap_or(self.unnamed.len());
        self.unnamed.extend((place == self.unnamed.len()).then_some(own));
        self.unnamed[..place].iter().filter(|other| (other.0, other.1) == (own.0, own.1)).count()
    }

    pub fn get(&mut self, key: ViewKey) -> &mut View {
        self.known.entry(key).or_default()
    }

    /// Notes a pass of depth alone; or says whether one has come before this pass, from the same camera.
    pub fn follows_prepass(&mut self, clock: &Clock, camera: &Camera, request: &Request<'_>) -> bool {
        let (size, is_prepass) = (request.target.size, request.target.is_depth_alone());
        // A prepass with an encoder of its own may have counted as the frame before.
        self.prepasses.retain(|it| it.call >= clock.ago(usize::from(!it.is_followed)));
        let found = self.prepasses.extract_if(.., |it| (&it.camera, it.size) == (camera, size)).count() > 0;
        if is_prepass || found {
            self.prepasses.push(Prepass {
                camera: *camera,
                size,
                call: clock.call,
                is_followed: !is_prepass,
            });
        }
        found && !is_prepass
    }

    /// Forgets all that views have seen.
    pub fn forget(&mut self) {
        self.known.clear();
    }

    pub fn sweep(&mut self, context: &Context) {
        let clock = &context.clock;
        let is_crowded = self.known.values().filter(|view| view.handle.is_none()).count() > CROWD;
        self.known.retain(|_, view| {
            view.history.rest(context);
            view.field.rest(context);
            match &view.handle {
                Some((handle, _)) => {
                    let is_held = handle.strong_count() > 0;
                    // It stays known, or its return would count as a frame, and age every other view.
                    if view.last_call < clock.oldest_kept() {
                        *view =
                            View { handle: view.handle.take(), last_call: view.last_call, ..View::default() };
                    }
                    is_held
                }
                None => {
                    view.last_call >= if is_crowded { clock.ago(CROWDED_FRAMES) } else { clock.oldest_kept() }
                }
            }
        });
    }
}
