//! Other people's text as HTML in which nothing runs and nothing hides.

use std::fmt::{self, Display, Write};

use askama::filters::{Html, HtmlSafe, Safe, escape};
use encoding::{Run, Timestamp, runs};

/// The tag characters that mirror printable ASCII start here.
const TAGS: u32 = 0xe0000;

/// Text that `Display` writes as HTML, with each run of invisible characters marked and spelled out.
pub(super) struct Marked<T>(pub T);

impl<T: Display> HtmlSafe for Marked<T> {}

impl<T: Display> Display for Marked<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        runs(&self.0.to_string()).try_for_each(|run| match run {
            Run::Visible(text) => escaped(text).fmt(f),
            Run::Invisible(text) => {
                write!(f, "<mark dir=\"ltr\">{}</mark>", escaped(&spelled(text)))
            }
        })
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
            .filter(|own| matches!(own, ' '..='~'))
    };
    let characters = Vec::from_iter(invisible.chars());
    let mut spelled = String::new();
    for run in characters.chunk_by(|left, right| hidden(*left).and(hidden(*right)).is_some()) {
        let text: String = run.iter().copied().filter_map(hidden).collect();
        let _a_string_takes_any_text = match &*text {
            "" => write!(spelled, "[U+{:04X}]", u32::from(run[0])),
            _ => write!(spelled, "[hidden text: {text}]"),
        };
    }
    spelled
}

pub(super) fn has_invisible(text: &str) -> bool {
    runs(text).any(|run| matches!(run, Run::Invisible(_)))
}

/// A name from the document, kept from reordering the sentence around it.
pub(super) struct Name<T>(pub T);

impl<T: Display> HtmlSafe for Name<T> {}

impl<T: Display> Display for Name<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "<bdi>{}</bdi>", Marked(&self.0))
    }
}

/// A part of a turn, [`Marked`]. In indented JSON, each name and value keeps its own direction.
pub(super) struct Lines<'a> {
    pub text: &'a str,
    pub is_json: bool,
}

impl HtmlSafe for Lines<'_> {}

impl Display for Lines<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const FRAME: [char; 6] = [' ', '│', '"', ':', ',', '\n'];
        if !self.is_json || !self.text.contains(is_right_to_left) {
            return Marked(self.text).fmt(f);
        }
        for line in self.text.split_inclusive('\n') {
            let (name, value) = line.split_at(line.find("\": ").unwrap_or(0));
            for piece in [name, value] {
                let (before, rest) =
                    piece.split_at(piece.len() - piece.trim_start_matches(FRAME).len());
                match rest.split_at(rest.trim_end_matches(FRAME).len()) {
                    (words, _) if !words.contains(is_right_to_left) => Marked(piece).fmt(f)?,
                    (words, after) => {
                        write!(f, "{}{}{}", escaped(before), Name(words), escaped(after))?
                    }
                }
            }
        }
        Ok(())
    }
}

/// Whether it lies in the blocks that Unicode keeps for right-to-left scripts.
fn is_right_to_left(character: char) -> bool {
    matches!(character,
        '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}'
        | '\u{10800}'..='\u{10fff}' | '\u{1e800}'..='\u{1efff}')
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
