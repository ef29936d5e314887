//! The framing of server-sent events.

use std::{borrow::Cow, ops::RangeInclusive};

use encoding::json;

/// The data of each event. The last may have been cut off.
pub(crate) fn data(stream: &str) -> Vec<Cow<'_, str>> {
    let mut events: Vec<Cow<str>> = Vec::new();
    let mut follows_data = false;
    for line in stream.lines() {
        let Some(data) = line.strip_prefix("data:").map(str::trim) else {
            follows_data &= !line.is_empty() && !line.starts_with("event:");
            continue;
        };
        match events.last_mut() {
            _ if matches!(data, "" | "[DONE]") => continue,
            // An event may have several lines of data, but logs also drop the blank line between events.
            Some(last) if follows_data && !(data.starts_with('{') && is_whole(last)) => {
                *last.to_mut() += data
            }
            _ => events.push(data.into()),
        }
        follows_data = true;
    }
    for index in 1..events.len() {
        if let [.., earlier, later] = &mut events[..=index] {
            rejoin_character(earlier, later);
        }
    }
    events
}

fn is_whole(data: &str) -> bool {
    data.ends_with('}') && json::parse_lenient(data).is_ok()
}

/// A server that counts in UTF-16 may end one event's text with half of a character, and open the next
/// with the other half. The first half is moved to the second.
fn rejoin_character(earlier: &mut Cow<str>, later: &mut Cow<str>) {
    let ends_a_string = |at: &usize| earlier[at + 6..].starts_with('"');
    let Some(high) = escapes(earlier, 0xD800..=0xDBFF).find(ends_a_string) else { return };
    let Some(low) = escapes(later, 0xDC00..=0xDFFF).find(|at| later[..*at].ends_with('"')) else {
        return;
    };
    let half = String::from_iter(earlier.to_mut().drain(high..high + 6));
    later.to_mut().insert_str(low, &half);
}

/// Where `json` has a `\uXXXX` in this range.
fn escapes(json: &str, units: RangeInclusive<u16>) -> impl Iterator<Item = usize> {
    let is_in_range = move |at: &usize| {
        let unit = json.get(at + 2..at + 6).and_then(|digits| u16::from_str_radix(digits, 16).ok());
        let backslashes = json[..*at].bytes().rev().take_while(|byte| *byte == b'\\').count();
        unit.is_some_and(|unit| units.contains(&unit)) && backslashes % 2 == 0
    };
    json.match_indices("\\u").map(|(at, _)| at).filter(is_in_range)
}
