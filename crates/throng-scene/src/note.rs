//! What could not be given, keyed by what was asked for.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::note_kind::NoteKind;

/// How much of what was asked for is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    /// It is drawn, with a caveat.
    Warning,
    /// It is not in the picture.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// One thing that was wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Note {
    /// What was asked for: a key, a file's path, or a part of the scene such as `camera`.
    pub subject: String,
    /// What it is about.
    pub kind: NoteKind,
    /// Whether it is in the picture all the same.
    pub severity: Severity,
    /// The cause, and what to do about it.
    pub message: String,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.severity, self.subject, self.message)
    }
}

/// A map from what was asked for to what was wrong with it, in order of subject.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notes(BTreeMap<String, Vec<Note>>);

impl Notes {
    /// Adds a warning of no particular kind, unless the same one is there already.
    pub fn warn(&mut self, subject: impl fmt::Display, message: impl Into<String>) {
        self.warn_of(NoteKind::Other, subject, message);
    }

    /// Adds an error of no particular kind, unless the same one is there already.
    pub fn error(&mut self, subject: impl fmt::Display, message: impl Into<String>) {
        self.error_of(NoteKind::Other, subject, message);
    }

    /// Adds a warning, unless the same one is there already.
    pub fn warn_of(&mut self, kind: NoteKind, subject: impl fmt::Display, message: impl Into<String>) {
        let (subject, message) = (subject.to_string(), message.into());
        self.add(Note { subject, kind, severity: Severity::Warning, message });
    }

    /// Adds an error, unless the same one is there already.
    pub fn error_of(&mut self, kind: NoteKind, subject: impl fmt::Display, message: impl Into<String>) {
        let (subject, message) = (subject.to_string(), message.into());
        self.add(Note { subject, kind, severity: Severity::Error, message });
    }

    fn add(&mut self, note: Note) {
        let notes = self.0.entry(note.subject.clone()).or_default();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// The notes about one subject.
    pub fn get(&self, subject: impl fmt::Display) -> &[Note] {
        self.0.get(&subject.to_string()).map_or(&[], Vec::as_slice)
    }

    /// Every note.
    pub fn iter(&self) -> impl Iterator<Item = &Note> {
        self.0.values().flatten()
    }

    /// Whether everything was drawn as asked.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether something asked for is missing from the picture.
    pub fn has_errors(&self) -> bool {
        self.iter().any(|note| note.severity == Severity::Error)
    }

    /// Adds all of `other`'s notes.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        if !other.is_empty() {
            other.iter().for_each(|note| self.add(note.clone()));
        }
    }
}

impl fmt::Display for Notes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
