use std::fmt::{self, Display, Write};

use crate::{Run, runs};

/// Whether `character` steers a terminal, or reorders or breaks a line.
pub fn is_steering(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Shows a user's text with its [steering](is_steering) characters as escapes.
///
/// ```
/// assert_eq!(encoding::Escaped("a\x1b[2J").to_string(), r"a\u{1b}[2J");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = self.0.to_string();
        text.chars().try_for_each(|c| {
            if is_steering(c) { c.escape_default().fmt(f) } else { f.write_char(c) }
        })
    }
}

/// Whether `character` [steers](is_steering), or is drawn as nothing: Unicode's default-ignorable code
/// points, and its annotation marks. A model reads these where a person sees no text.
pub fn is_invisible(character: char) -> bool {
    is_steering(character)
        || matches!(character,
            '\u{ad}' | '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{206f}' | '\u{3164}'
            | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}'
            | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

/// Shows text for a person to read, with its invisible [runs] as escapes.
///
/// ```
/// assert_eq!(encoding::Visible("a\u{200b}b\n\u{e0041}").to_string(), "a\\u{200b}b\n\\u{e0041}");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Visible<'a>(pub &'a str);

impl Display for Visible<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        runs(self.0).try_for_each(|run| match run {
            Run::Visible(text) => f.write_str(text),
            Run::Invisible(text) => text.escape_default().fmt(f),
        })
    }
}
