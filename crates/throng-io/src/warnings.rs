//! What was odd about a model that still loaded.

/// Past this many, a further warning tells nobody anything.
const MOST: usize = 50;

/// Warnings in the order found, each once.
#[derive(Debug, Default)]
pub(crate) struct Warnings(Vec<String>);

impl Warnings {
    pub fn add(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if self.0.len() < MOST && !self.0.contains(&warning) {
            self.0.push(warning);
        } else if self.0.len() == MOST && !self.0.contains(&warning) {
            self.0.push(format!("only the first {MOST} warnings are listed"));
        }
    }

    pub fn into_vec(self) -> Vec<String> {
        self.0
    }
}
