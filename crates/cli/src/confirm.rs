//! Asking before something that cannot be undone.

use std::{fmt::Display, io};

use crate::output;

/// Whether the person at the terminal answers yes.
pub(crate) fn ask(question: impl Display) -> bool {
    output::note(format_args!("{question} [y/N]"));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).is_ok()
        && ["y", "yes"].contains(&&*answer.trim().to_lowercase())
}
