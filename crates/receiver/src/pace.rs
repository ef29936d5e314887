//! Letting other processes write. They look for the store's lock every 100 ms, and would never find it
//! free beside a writer that is always busy.

use std::{
    thread,
    time::{Duration, Instant},
};

const LONGEST_STRETCH: Duration = Duration::from_millis(1500);
const PAUSE: Duration = Duration::from_millis(110);

pub(crate) struct Pace {
    /// How much longer the writer has worked than waited, since it last paused.
    stretch: Duration,
    woke: Instant,
}

impl Pace {
    pub(crate) fn new() -> Self {
        Self { stretch: Duration::ZERO, woke: Instant::now() }
    }

    /// Runs `wait`, after a pause if the writer has had too little rest.
    pub(crate) fn rest<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        self.stretch += self.woke.elapsed();
        if self.stretch > LONGEST_STRETCH {
            thread::sleep(PAUSE);
            self.stretch = Duration::ZERO;
        }
        let (began, woken_by) = (Instant::now(), wait());
        (self.stretch, self.woke) = (self.stretch.saturating_sub(began.elapsed()), Instant::now());
        woken_by
    }
}
