//! Says each thing once in Bevy's log.

use std::sync::{Arc, Mutex, PoisonError};

use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use throng::{Notes, Severity};

/// Shared by the main world and the render world.
#[derive(Resource, Clone, Default)]
pub struct Log(Arc<Mutex<HashSet<(String, String)>>>);

impl Log {
    /// A message whose figures change from frame to frame is still one message.
    fn is_new(&self, subject: &str, message: &str) -> bool {
        let words = message.chars().filter(|letter| letter.is_alphabetic()).collect();
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert((subject.into(), words))
    }

    pub fn warn(&self, subject: &str, message: &str) {
        if self.is_new(subject, message) {
            warn!("{subject}: {message}");
        }
    }

    pub fn notes(&self, notes: &Notes) {
        for note in notes.iter().filter(|note| self.is_new(&note.subject, &note.message)) {
            match note.severity {
                Severity::Warning => warn!("{}: {}", note.subject, note.message),
                Severity::Error => error!("{}: {}", note.subject, note.message),
            }
        }
    }
}
