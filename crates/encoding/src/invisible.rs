//! Finding the characters of a text that a model reads and a person does not see.

use crate::is_invisible;

/// A run of a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Run<'a> {
    /// It can be shown as it is. It may hold line feeds and tabs.
    Visible(&'a str),
    /// It would show as nothing, or would change how other text shows.
    Invisible(&'a str),
}

fn is_hidden(character: char) -> bool {
    is_invisible(character) && !matches!(character, '\n' | '\t')
}

/// Whether `run` only shapes its neighbours, as in an emoji or a Persian word.
fn only_shapes(before: Option<char>, run: &str, after: &str) -> bool {
    let follows_a_symbol = before.is_some_and(|before| !before.is_ascii());
    match run {
        "\u{fe0f}" if after.starts_with('\u{20e3}') => true,
        "\u{200c}" | "\u{200d}" | "\u{fe0e}" | "\u{fe0f}" | "\u{fe0f}\u{200d}" => follows_a_symbol,
        _ => false,
    }
}

/// Cuts `text` into what a person sees and what they do not. The CR of a CRLF is left out.
///
/// ```
/// use encoding::Run::{Invisible, Visible};
///
/// let runs = Vec::from_iter(encoding::runs("a\u{200b}\u{e0041}b\r\n"));
/// assert_eq!(runs, [Visible("a"), Invisible("\u{200b}\u{e0041}"), Visible("b"), Visible("\n")]);
/// assert!(encoding::runs("❤\u{fe0f}\u{200d}🔥").all(|run| matches!(run, Visible(_))));
/// ```
pub fn runs(text: &str) -> impl Iterator<Item = Run<'_>> {
    let (mut rest, mut before) = (text, None);
    std::iter::from_fn(move || {
        rest = rest.strip_prefix('\r').filter(|rest| rest.starts_with('\n')).unwrap_or(rest);
        let starts_invisible = is_hidden(rest.chars().next()?);
        let ends = |&(at, character): &(usize, char)| {
            is_hidden(character) != starts_invisible || rest[at..].starts_with("\r\n")
        };
        let run;
        (run, rest) =
            rest.split_at(rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at));
        let hides = starts_invisible && !only_shapes(before, run, rest);
        before = run.chars().next_back();
        Some(if hides { Run::Invisible(run) } else { Run::Visible(run) })
    })
}
