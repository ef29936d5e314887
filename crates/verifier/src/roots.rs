//! Roots as people copy them from a letter, a terminal or a page.

use encoding::{Digest, Escaped, is_invisible};

/// How many hexadecimal digits a root has.
const LENGTH: usize = 64;

/// Why a text is not one or more roots.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RootError {
    /// A character that is no part of a root.
    #[error(
        "line {line}, character {column}: a root has only the digits 0 to 9 and the letters a to f, \
         not “{}”", Escaped(.found)
    )]
    #[non_exhaustive]
    Character {
        /// Its line, from 1.
        line: usize,
        /// Its place in that line, from 1.
        column: usize,
        /// The character.
        found: char,
    },
    /// A root with too few or too many characters.
    #[error(
        "line {line}, character {column}: the root that starts here has {found} characters, \
         and needs {LENGTH}"
    )]
    #[non_exhaustive]
    Length {
        /// The line on which it starts, from 1.
        line: usize,
        /// Where in that line, from 1.
        column: usize,
        /// How many characters it has.
        found: usize,
    },
}

/// Digits with nothing between them, and where they start.
struct Group {
    digits: String,
    line: usize,
    column: usize,
}

impl Group {
    fn wrong_length(&self) -> RootError {
        RootError::Length { line: self.line, column: self.column, found: self.digits.len() }
    }
}

/// Reads one or more roots. Each may come in groups, over lines, in quotes or after `--root`.
///
/// ```
/// let text = format!("“{}”,\n--root {}", "AB12 ".repeat(16), "7".repeat(64));
/// assert_eq!(ctxseal_verifier::parse_roots(&text)?.len(), 2);
/// # Ok::<(), ctxseal_verifier::RootError>(())
/// ```
pub fn parse_roots(text: &str) -> Result<Vec<Digest>, RootError> {
    let mut roots = Vec::new();
    let mut unfinished: Option<Group> = None;
    for group in groups(text)? {
        let root = match unfinished.take() {
            // The next root has begun, so this one is short.
            Some(start) if start.digits.len() + group.digits.len() > LENGTH + LENGTH / 2 => {
                return Err(start.wrong_length());
            }
            Some(start) => Group { digits: start.digits + &group.digits, ..start },
            None => group,
        };
        match root.digits.parse() {
            Ok(digest) => roots.push(digest),
            Err(_) if root.digits.len() > LENGTH => return Err(root.wrong_length()),
            Err(_) => unfinished = Some(root),
        }
    }
    match unfinished {
        Some(root) => Err(root.wrong_length()),
        None if roots.is_empty() => Err(RootError::Length { line: 1, column: 1, found: 0 }),
        None => Ok(roots),
    }
}

fn groups(text: &str) -> Result<Vec<Group>, RootError> {
    let mut groups = Vec::<Group>::new();
    let text = text.replace("root", "    ").replace("Root", "    ");
    for (line, characters) in (1..).zip(text.lines()) {
        let mut is_in_group = false;
        for (column, found) in (1..).zip(characters.chars()) {
            match groups.last_mut() {
                _ if is_separator(found) => {}
                _ if !found.is_ascii_hexdigit() => {
                    return Err(RootError::Character { line, column, found });
                }
                Some(group) if is_in_group => group.digits.push(found),
                _ => groups.push(Group { digits: found.into(), line, column }),
            }
            is_in_group = found.is_ascii_hexdigit();
        }
    }
    Ok(groups)
}

fn is_separator(character: char) -> bool {
    character.is_whitespace()
        || is_invisible(character)
        || ",;:.-\\>[]()\"'`‘’“”„«»".contains(character)
}
