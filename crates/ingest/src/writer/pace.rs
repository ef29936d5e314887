//! Letting other processes write. They look for the store's lock every 100 ms, and would never find it
//! free beside a writer that is always busy.

use std::{
    thread,
    time::{Duration, Instant},
};

const LONGEST_STRETCH: Duration = Duration::from_millis(1500);
const PAUSE: Duration = Duration::from_millis(110);

pub(super) struct Pace {
    /// How much longer the writer has worked than waited, since it last paused.
    stretch: Duration,
    woke: Instant,
}

impl Pace {
    pub(super) fn new() -> Self {
        Self { stretch: Duration::ZERO, woke: Instant::now() }
    }

    /// Runs `wait`, after a pause if the writer has had too little rest.
    pub(super) fn rest<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        self.stretch += self.woke.elapsed();
        if self.stretch > LONGEST_STRETCH {
            thread::sleep(PAUSE);
            self.stretch = Duration::ZERO;
        }
        let began = Instant::now();
        let woken_by = wait();
        self.stretch = self.stretch.saturating_sub(began.elapsed());
        self.woke = Instant::now();
        woken_by
    }
}
