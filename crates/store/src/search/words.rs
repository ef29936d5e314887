//! Where a word or an address ends.

use std::ops::Range;

use super::{fold::joins_the_last, unescape};

/// The longest that an e-mail address can be (RFC 5321).
const ADDRESS_LENGTH: usize = 254;

/// Whether `text[found]` is no part of a longer word, e-mail address or dotted name.
pub(super) fn is_whole(text: &str, found: Range<usize>) -> bool {
    let before = &text[..found.start];
    let after = &text[found.end..];
    let word = &text[found];
    let is_in_an_address =
        word.contains('@') || reaches_an_at(before.chars().rev()) || reaches_an_at(after.chars());
    // Punctuation joins only where more of a word lies beyond it, so a full stop ends an address.
    let (joins_before, joins_after) = match (is_in_an_address, word.contains('.')) {
        (true, _) => (".-+@'%", ".-+@"),
        (false, true) => (".", "."),
        (false, false) => ("", ""),
    };
    let starts_inside = word.starts_with(is_word)
        && (goes_on(before.chars().rev(), joins_before) || unescape::ends_with_entity(before));
    let ends_inside = word.ends_with(is_word)
        && (goes_on(after.chars(), joins_after) || opens_with_a_hidden_character(after));
    !starts_inside && !ends_inside
}

fn goes_on(mut beyond: impl Iterator<Item = char>, joiners: &str) -> bool {
    beyond.next().is_some_and(|next| {
        is_word(next) || joiners.contains(next) && beyond.next().is_some_and(is_word)
    })
}

fn reaches_an_at(beyond: impl Iterator<Item = char>) -> bool {
    let is_of_an_address = |next: &char| is_word(*next) || ".-+@".contains(*next);
    beyond.take(ADDRESS_LENGTH).take_while(is_of_an_address).any(|next| next == '@')
}

/// What `\u00eb`, `&euml;` or `%C3%AB` stands for is seen once it is unescaped, and the word is judged then.
fn opens_with_a_hidden_character(text: &str) -> bool {
    let escape = text.trim_start_matches('\\');
    let digits = escape.strip_prefix('u').map(|digits| digits.chars().take(4));
    let is_digit = |digit: char| digit.is_ascii_hexdigit() || digit == UNKNOWN;
    let is_json =
        escape.len() < text.len() && digits.is_some_and(|mut digits| digits.all(is_digit));
    is_json || unescape::opens_with_markup(text)
}

/// Stands for what could not be decoded or lies beyond a window, either of which may be a letter.
pub(super) const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

/// Scripts that are written without spaces, or that attach particles to names, end a word anywhere.
fn is_word(character: char) -> bool {
    let is_unspaced = matches!(character,
        '\u{e00}'..='\u{109f}'        // Thai, Lao, Tibetan, Myanmar
        | '\u{1780}'..='\u{17ff}'     // Khmer
        | '\u{3005}'..='\u{9fff}'     // kana, Han
        | '\u{ac00}'..='\u{d7af}'     // Hangul
        | '\u{20000}'..='\u{3ffff}'); // more Han
    let is_letter = character.is_alphanumeric() || joins_the_last(character);
    is_letter && !is_unspaced || ['_', UNKNOWN].contains(&character)
}
