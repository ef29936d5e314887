//! JSON's string escapes, undone wherever they stand. The text around them need not be JSON.

/// The characters that JSON can write with a backslash and one letter, and those letters.
pub(super) const ESCAPED: [char; 8] = ['"', '\\', '/', '\u{8}', '\u{c}', '\n', '\r', '\t'];
const LETTERS: &[u8; 8] = b"\"\\/bfnrt";

/// `text` with one level of escapes undone, or `None` if it has none.
pub(super) fn once(text: &str) -> Option<String> {
    let (mut plain, mut copied) = (String::with_capacity(text.len()), 0);
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        if at >= copied
            && let Some((character, length)) = escape(&text[at..])
        {
            plain.push_str(&text[copied..at]);
            plain.push(character);
            copied = at + length;
        }
    }
    (copied > 0).then(|| plain + &text[copied..])
}

/// The character that `text` opens with as an escape, and the length of that escape.
fn escape(text: &str) -> Option<(char, usize)> {
    let Some(first) = code_unit(text) else {
        let letter = text.as_bytes().get(1)?;
        return Some((ESCAPED[LETTERS.iter().position(|known| known == letter)?], 2));
    };
    let units = [first].into_iter().chain(std::iter::once_with(|| code_unit(&text[6..])).flatten());
    let character = char::decode_utf16(units).next()?.ok()?;
    Some((character, 6 * character.len_utf16()))
}

fn code_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix("\\u")?.get(..4).filter(|digits| !digits.starts_with('+'))?;
    u16::from_str_radix(digits, 16).ok()
}
