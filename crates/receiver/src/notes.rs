//! What the operator is told. No note holds content or a label.

use std::{
    collections::HashSet,
    sync::{Mutex, PoisonError},
};

/// A warning can vary without end, so only this many of each kind are said.
const MAX_WARNINGS: usize = 200;

pub(crate) struct Notes {
    say: Box<dyn Fn(&str) + Send + Sync>,
    of_the_server: Mutex<HashSet<String>>,
    /// Kept apart, so that no number of them silences a failure.
    of_calls: Mutex<HashSet<String>>,
}

impl Notes {
    pub(crate) fn new(say: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { say: Box::new(say), of_the_server: Mutex::default(), of_calls: Mutex::default() }
    }

    /// Says `warning` the first time only.
    pub(crate) fn warn_once(&self, warning: &str) {
        self.say_once(&self.of_the_server, warning);
    }

    /// The same for a warning about what was sent.
    pub(crate) fn warn_of_call(&self, warning: &str) {
        self.say_once(&self.of_calls, warning);
    }

    fn say_once(&self, said: &Mutex<HashSet<String>>, warning: &str) {
        let mut said = said.lock().unwrap_or_else(PoisonError::into_inner);
        if said.len() < MAX_WARNINGS && !said.contains(warning) {
            said.insert(warning.into());
            (self.say)(warning);
        }
    }
}
