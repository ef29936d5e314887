//! JSON laid out for reading. Members keep their order and numbers their digits, as the agent saw them.

use encoding::json;

use super::{
    hidden,
    text::{Marked, Name},
};

/// Deeper levels are indented no further, so that the text grows by a bounded factor.
const MAX_INDENT: usize = 12;
/// How many times a string that is itself JSON is opened up.
const MAX_NESTING: usize = 3;

pub(super) fn is_structure(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && json::parse(text).is_ok()
}

/// The first `limit` bytes of a JSON object or array as indented HTML.
pub(super) fn html(text: &str, limit: usize) -> String {
    let mut out = String::new();
    lay_out(text, limit, Level { depth: 0, nesting: MAX_NESTING }, &mut out);
    out
}

/// What `text` says: each of its strings if it is JSON, and else itself.
pub(super) fn strings(text: &str) -> Vec<String> {
    let mut strings = Vec::new();
    add_strings(text.into(), MAX_NESTING + 1, &mut strings);
    strings
}

fn add_strings(text: String, nesting: usize, strings: &mut Vec<String>) {
    if nesting == 0 || !is_structure(&text) {
        return strings.push(text);
    }
    for token in tokens(&text).filter(|token| token.starts_with('"')) {
        add_strings(unquoted(token), nesting - 1, strings);
    }
}

/// What a string says, or any other value as it is written.
pub(super) fn unquoted(text: &str) -> String {
    json::from_str(text).unwrap_or_else(|_| text.into())
}

/// Each string of valid JSON, and each other character but for white space.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let length = if rest.chars().next()? == '"' { string_length(rest) } else { 1 };
        let token;
        (token, rest) = rest.split_at(length);
        Some(token)
    })
}

/// The length of the string that `text` starts with, quotes included.
fn string_length(text: &str) -> usize {
    let mut is_escaped = true;
    let is_the_end = |byte: u8| {
        let is_the_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_the_end
    };
    text.bytes().position(is_the_end).map_or(text.len(), |end| end + 1)
}

#[derive(Clone, Copy)]
struct Level {
    depth: usize,
    /// How many more strings within strings may be opened up.
    nesting: usize,
}

impl Level {
    fn new_line(self, out: &mut String) {
        out.push('\n');
        out.extend(std::iter::repeat_n("  ", self.depth.min(MAX_INDENT)));
    }
}

fn lay_out(text: &str, mut room: usize, mut level: Level, out: &mut String) {
    let mut tokens = tokens(text).peekable();
    while let Some(token) = tokens.next().filter(|_| room > 0) {
        let next = tokens.peek().copied();
        match token {
            "{" | "[" if matches!(next, Some("}" | "]")) => {
                out.push_str(token);
                out.extend(tokens.next());
            }
            "{" | "[" | "," => {
                level.depth += usize::from(token != ",");
                out.push_str(token);
                level.new_line(out);
            }
            "}" | "]" => {
                level.depth -= 1;
                level.new_line(out);
                out.push_str(token);
            }
            ":" => out.push_str(": "),
            _ if !token.starts_with('"') => out.push_str(token),
            _ if next == Some(":") => string(token, room, Level { nesting: 0, ..level }, out),
            _ => string(token, room, level, out),
        }
        room = room.saturating_sub(token.len());
    }
}

fn string(token: &str, room: usize, level: Level, out: &mut String) {
    let whole = unquoted(token);
    if level.nesting > 0 && is_structure(&whole) {
        out.push_str("<i>text that holds</i> ");
        return lay_out(&whole, room, Level { nesting: level.nesting - 1, ..level }, out);
    }
    // Its escapes, and the bar before each further line, keep a string from passing for a member.
    let text = &whole[..whole.floor_char_boundary(room)];
    let text = text.replace('\\', r"\\").replace('"', "\\\"").replace("\r\n", "\n");
    out.push('"');
    for (number, line) in text.split('\n').enumerate() {
        if number > 0 {
            level.new_line(out);
            out.push_str("│ ");
        }
        if line.contains(hidden::sets_direction) {
            out.push_str(&Name(line).to_string());
        } else {
            out.push_str(&Marked(line).to_string());
        }
    }
    out.push(if whole.len() > room { '…' } else { '"' });
}
