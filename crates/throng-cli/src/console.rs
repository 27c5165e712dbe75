//! What the user sees: results on standard output; notes and progress on standard error.
//!
//! Colour and progress bars appear on a terminal only, and `NO_COLOR` turns colour off.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use clap::builder::styling::AnsiColor;
use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use serde_json::Value;
use throng::{NoteKind, Notes, Progress, Severity};
use throng_viewer::report::note_to_json;

use crate::failure::{Failure, Outcome};

/// Prints each note once, and remembers them all for the report and the exit status.
#[derive(Default)]
pub struct Console {
    notes: Vec<Value>,
    seen: HashSet<(String, String)>,
    errors: bool,
    progress: Option<ProgressBar>,
}

impl Console {
    pub fn note(&mut self, kind: NoteKind, subject: &str, severity: Severity, message: &str) {
        if !self.seen.insert((subject.to_owned(), message.to_owned())) {
            return;
        }
        let error = severity == Severity::Error;
        let (label, colour) = if error { ("error", AnsiColor::Red) } else { ("warning", AnsiColor::Yellow) };
        self.errors |= error;
        self.notes.push(note_to_json(kind, subject, severity, message));
        self.say(label, colour, format_args!("{subject}: {message}"));
    }

    pub fn notes(&mut self, notes: &Notes) {
        for note in notes.iter() {
            self.note(note.kind, &note.subject, note.severity, &note.message);
        }
    }

    /// The notes since the last call, as JSON.
    pub fn take_notes(&mut self) -> Value {
        std::mem::take(&mut self.notes).into()
    }

    pub fn has_errors(&self) -> bool {
        self.errors
    }

    pub fn failure(&self, failure: &Failure) {
        self.say("error", AnsiColor::Red, failure);
    }

    /// Says what was done.
    pub fn status(&self, verb: &str, what: impl Display) {
        self.say(verb, AnsiColor::Green, what);
    }

    /// Shows a bar of `steps` steps, or a spinner for a single one, in place of any other.
    pub fn begin(&mut self, activity: &'static str, steps: u64) {
        self.clear_progress();
        let template = match steps {
            0 | 1 => "{spinner} {msg} ({elapsed})",
            _ => "{msg} [{bar:40}] {pos}/{len}, {eta} left",
        };
        let style = ProgressStyle::with_template(template).expect("a valid template").progress_chars("=> ");
        self.show(activity, steps, style);
    }

    /// Shows a spinner, and a bar beside it once the work that is given the result has begun.
    pub fn begin_building(&mut self, activity: &'static str) -> Progress {
        self.clear_progress();
        let progress = Progress::new();
        let watched = progress.clone();
        let bar = move |_: &ProgressState, text: &mut dyn std::fmt::Write| {
            _ = watched.share().map(|share| text.write_str(&bar_of(share)));
        };
        let style =
            ProgressStyle::with_template("{spinner} {msg}{levels} ({elapsed})").expect("a valid template");
        self.show(activity, 1, style.with_key("levels", bar));
        progress
    }

    fn show(&mut self, activity: &'static str, steps: u64, style: ProgressStyle) {
        let bar = ProgressBar::new(steps).with_style(style).with_message(activity);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(150));
            self.progress = Some(bar);
        }
    }

    pub fn step(&self) {
        self.progress.iter().for_each(|bar| bar.inc(1));
    }

    pub fn clear_progress(&mut self) {
        self.progress.take().into_iter().for_each(|bar| bar.finish_and_clear());
    }

    fn say(&self, label: &str, colour: AnsiColor, message: impl Display) {
        let style = colour.on_default().bold();
        // With standard error closed there is nowhere left to complain.
        let write = || drop(writeln!(anstream::stderr(), "{style}{label}{style:#}: {message}"));
        self.progress.as_ref().map_or_else(write, |bar| bar.suspend(write));
    }
}

fn bar_of(share: f32) -> String {
    format!(" [{:40}] {:.0}%", "=".repeat((share * 40.0) as usize), (share * 100.0).floor())
}

/// Writes a result to standard output. A reader that stops early, such as `head`, is not a failure.
pub fn print(text: impl Display) -> Outcome {
    match writeln!(io::stdout(), "{}", text.to_string().trim_end()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Other(format!("standard output cannot be written: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn print_json(report: &Value) -> Outcome {
    print(format_args!("{report:#}"))
}
