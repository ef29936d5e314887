use std::fmt::{self, Display, Write};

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
