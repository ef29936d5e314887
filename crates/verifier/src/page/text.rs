//! Other people's text as HTML in which nothing runs and nothing hides.

use std::fmt::{self, Display};

use askama::filters::{Html, HtmlSafe, Safe, escape};
use encoding::{Run, Timestamp};

use super::hidden;

/// The tag characters that mirror printable ASCII start here.
const TAGS: u32 = 0xe0000;

/// Text that `Display` writes as HTML, with what hides or reorders it marked and spelled out.
#[derive(Debug)]
pub struct Marked<T>(pub T);

impl<T: Display> HtmlSafe for Marked<T> {}

impl<T: Display> Display for Marked<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for run in hidden::pieces(&self.0.to_string()) {
            match run {
                Run::Visible(text) => escaped(text).fmt(f)?,
                Run::Invisible(text) => {
                    write!(f, "<mark dir=\"ltr\">{}</mark>", escaped(&spelled(text)))?
                }
            }
        }
        Ok(())
    }
}

fn escaped(text: &str) -> impl Display {
    let Ok(escaped) = escape(text, Html);
    escaped
}

/// Tag characters as the ASCII that they hide, and the rest as code points.
fn spelled(invisible: &str) -> String {
    let hidden = |character: char| {
        char::from_u32(u32::from(character).checked_sub(TAGS)?)
            .filter(|letter| matches!(letter, ' '..='~'))
    };
    let characters = Vec::from_iter(invisible.chars());
    let mut spelled = String::new();
    for run in characters.chunk_by(|left, right| hidden(*left).and(hidden(*right)).is_some()) {
        let text: String = run.iter().copied().filter_map(hidden).collect();
        spelled += &match &*text {
            "" => format!("[U+{:04X}]", u32::from(run[0])),
            _ => format!("[hidden text: {text}]"),
        };
    }
    spelled
}

/// A name from the document, kept from reordering the sentence around it.
#[derive(Debug)]
pub struct Name<T>(pub T);

impl<T: Display> HtmlSafe for Name<T> {}

impl<T: Display> Display for Name<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "<bdi>{}</bdi>", Marked(&self.0))
    }
}

/// `words` with a capital first letter.
pub(super) fn capitalized(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `2026-03-03 10:00:00 UTC`, in an element that keeps it on one line.
pub(super) fn time(time: &Timestamp) -> Safe<String> {
    Safe(format!("<time>{} {} UTC</time>", date(time), &time.to_string()[11..19]))
}

/// `2026-03-03`, likewise.
pub(super) fn day(time: &Timestamp) -> Safe<String> {
    Safe(format!("<time>{}</time>", date(time)))
}

/// `2026-03-03`, as plain text.
pub(super) fn date(time: &Timestamp) -> String {
    format!("{time:.10}")
}
