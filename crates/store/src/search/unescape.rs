//! The escapes of JSON, HTML and URLs, undone wherever they stand. The text around them may be anything.

use percent_encoding::percent_decode_str;

/// The characters that JSON can write with a backslash and one letter, and those letters.
pub(super) const ESCAPED: [char; 8] = ['"', '\\', '/', '\u{8}', '\u{c}', '\n', '\r', '\t'];
const LETTERS: &[u8; 8] = b"\"\\/bfnrt";
/// No HTML entity is longer than `&CounterClockwiseContourIntegral;`.
const ENTITY_LENGTH: usize = 33;

/// Writes what the escape at the start of a text stands for, and gives its length.
type Undo = fn(&str, &mut String) -> Option<usize>;

/// Each kind of escape, by its first byte.
const KINDS: [(u8, Undo); 3] = [(b'\\', json), (b'&', entity), (b'%', percent)];

/// `text` with one level of one kind of escape undone, or `None` if it has none. One kind at a time
/// leaves alone a `%41` that is meant as it stands, until the text around it has been searched.
pub(super) fn once(text: &str) -> Option<String> {
    KINDS.into_iter().find_map(|(first, undo)| undo_all(text, first, undo))
}

/// Whether an escape in `text` could stand for a letter or a digit.
pub(super) fn may_hide_letters(text: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), b"\\u").is_some()
        || memchr::memchr2_iter(b'&', b'%', text.as_bytes())
            .any(|at| opens_with_markup(&text[at..]))
}

/// Whether `text` opens with an escape of HTML or of a URL.
pub(super) fn opens_with_markup(text: &str) -> bool {
    entity(text, &mut String::new()).is_some() || percent_byte(text).is_some()
}

/// Whether `text` ends with an HTML entity.
pub(super) fn ends_with_entity(text: &str) -> bool {
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(ENTITY_LENGTH))..];
    tail.rfind('&')
        .is_some_and(|at| entity(&tail[at..], &mut String::new()) == Some(tail.len() - at))
}

fn undo_all(text: &str, first: u8, undo: Undo) -> Option<String> {
    let mut plain = String::new();
    let mut meaning = String::new();
    let mut copied = 0;
    for at in memchr::memchr_iter(first, text.as_bytes()) {
        if at >= copied
            && let Some(length) = undo(&text[at..], &mut meaning)
        {
            plain.push_str(&text[copied..at]);
            plain.push_str(&meaning);
            meaning.clear();
            copied = at + length;
        }
    }
    (copied > 0).then(|| plain + &text[copied..])
}

/// `\n`, `\u00eb`, or a pair of those for one character.
fn json(text: &str, meaning: &mut String) -> Option<usize> {
    let Some(first) = code_unit(text) else {
        let letter = text.as_bytes().get(1)?;
        meaning.push(ESCAPED[LETTERS.iter().position(|known| known == letter)?]);
        return Some(2);
    };
    let units = [first].into_iter().chain(code_unit(&text[6..]));
    let character = char::decode_utf16(units).next()?.ok()?;
    meaning.push(character);
    Some(6 * character.len_utf16())
}

fn code_unit(text: &str) -> Option<u16> {
    hexadecimal(text.strip_prefix("\\u")?.get(..4)?)
}

fn hexadecimal(digits: &str) -> Option<u16> {
    u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// `&euml;`, `&#235;` or `&#xEB;`.
fn entity(text: &str, meaning: &mut String) -> Option<usize> {
    let name = text.strip_prefix('&')?.bytes().take(ENTITY_LENGTH);
    let length = name.take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'#').count() + 2;
    let entity = text.get(..length).filter(|entity| entity.ends_with(';'))?;
    let decoded = html_escape::decode_html_entities(entity);
    if decoded == entity {
        return None;
    }
    meaning.push_str(&decoded);
    Some(length)
}

/// A run such as `%C3%AB`. Bytes that are not UTF-8 are Latin-1, as older programs write them.
fn percent(text: &str, meaning: &mut String) -> Option<usize> {
    let mut length = 0;
    while percent_byte(&text[length..]).is_some() {
        length += 3;
    }
    let bytes = Vec::from_iter(percent_decode_str(&text[..length]));
    for chunk in bytes.utf8_chunks() {
        meaning.push_str(chunk.valid());
        meaning.extend(chunk.invalid().iter().copied().map(char::from));
    }
    (length > 0).then_some(length)
}

fn percent_byte(text: &str) -> Option<u16> {
    hexadecimal(text.strip_prefix('%')?.get(..2)?)
}
