//! JSON laid out for reading. Members keep their order and numbers their digits, as the agent saw them.

use encoding::json;

/// Deeper levels are indented no further, so that the text grows by a bounded factor.
const MAX_INDENT: usize = 12;
/// How many times a string that is itself JSON is opened up.
const MAX_NESTING: usize = 3;

/// `text` indented and with its strings unescaped, if it is a JSON object or array.
pub(super) fn indented(text: &str) -> Option<String> {
    is_structure(text).then(|| {
        let mut out = String::new();
        lay_out(text, 0, MAX_NESTING, &mut out);
        out
    })
}

fn is_structure(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && json::parse(text).is_ok()
}

fn new_line(depth: usize, out: &mut String) {
    out.push('\n');
    out.extend(std::iter::repeat_n("  ", depth.min(MAX_INDENT)));
}

/// `rest` is valid JSON.
fn lay_out(mut rest: &str, mut depth: usize, nesting: usize, out: &mut String) {
    while let Some(first) = rest.chars().next() {
        let token;
        (token, rest) = rest.split_at(if first == '"' { string_length(rest) } else { 1 });
        rest = rest.trim_start();
        match first {
            '"' => string(token, depth, if rest.starts_with(':') { 0 } else { nesting }, out),
            '{' | '[' if rest.starts_with(['}', ']']) => {
                out.extend([token, &rest[..1]]);
                rest = &rest[1..];
            }
            '{' | '[' | ',' => {
                depth += usize::from(first != ',');
                out.push(first);
                new_line(depth, out);
            }
            '}' | ']' => {
                depth -= 1;
                new_line(depth, out);
                out.push(first);
            }
            ':' => out.push_str(": "),
            _ => out.push_str(token.trim()),
        }
    }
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

fn string(token: &str, depth: usize, nesting: usize, out: &mut String) {
    let value = json::parse(token).unwrap_or_default();
    let text = value.as_str().unwrap_or_default();
    if nesting > 0 && is_structure(text) {
        return lay_out(text, depth, nesting - 1, out);
    }
    out.push('"');
    for (number, line) in text.replace("\r\n", "\n").split('\n').enumerate() {
        // The bar keeps a line of a string from passing for a member.
        if number > 0 {
            new_line(depth, out);
            out.push_str("│ ");
        }
        out.push_str(line);
    }
    out.push('"');
}
