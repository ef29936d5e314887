//! What the operator is told. No note holds content or a label.

use std::{
    collections::HashSet,
    sync::{Mutex, PoisonError},
};

/// A sender can vary a warning without end, so only this many are said.
const MAX_WARNINGS: usize = 200;

pub(crate) struct Notes {
    say: Box<dyn Fn(&str) + Send + Sync>,
    said: Mutex<HashSet<String>>,
}

impl Notes {
    pub(crate) fn new(say: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { say: Box::new(say), said: Mutex::default() }
    }

    /// Says `warning` the first time only.
    pub(crate) fn warn_once(&self, warning: &str) {
        let mut said = self.said.lock().unwrap_or_else(PoisonError::into_inner);
        if said.len() < MAX_WARNINGS && !said.contains(warning) {
            said.insert(warning.into());
            (self.say)(warning);
        }
    }
}
