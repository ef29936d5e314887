//! Signs of life on standard error, at a terminal only. Each clears itself when dropped.

use std::{
    io::{self, IsTerminal},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use ctxseal_store::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Less than this is over before a bar could be read.
const WORTH_A_BAR: u64 = 4 << 20;

/// A bar over the bytes of inputs with these `lengths`.
pub(crate) fn over(
    lengths: impl IntoIterator<Item = Option<u64>>,
    doing: &'static str,
) -> ProgressBar {
    match lengths.into_iter().sum() {
        Some(..WORTH_A_BAR) => ProgressBar::hidden(),
        Some(total) => shown(
            ProgressBar::new(total),
            "{msg} [{bar:30}] {bytes} of {total_bytes}, {eta} left",
            doing,
        ),
        None => shown(ProgressBar::no_length(), "{spinner} {msg} {bytes}", doing),
    }
}

/// A bar for each part of a store's migration.
pub(crate) fn migrating(progress: Progress) {
    static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);
    let mut bar = BAR.lock().unwrap_or_else(PoisonError::into_inner);
    if progress.done == progress.total {
        *bar = None;
        return;
    }
    let template = "migrating the store [{bar:30}] {pos} of {len} {msg}, {eta} left";
    bar.get_or_insert_with(|| shown(ProgressBar::new(progress.total), template, progress.what))
        .set_position(progress.done);
}

/// Runs `work`, whose length is unknown, beside a spinner.
pub(crate) fn during<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    let _spinner = spinner(doing);
    work()
}

pub(crate) fn spinner(doing: &'static str) -> ProgressBar {
    shown(ProgressBar::no_length(), "{spinner} {msg} {elapsed}", doing)
}

fn shown(bar: ProgressBar, template: &str, doing: &'static str) -> ProgressBar {
    if !io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template(template)
        .expect("the templates above are valid")
        .progress_chars("=> ");
    let bar = bar.with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
