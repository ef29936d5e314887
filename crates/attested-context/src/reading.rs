//! Finding the tool result in a message, and refusing a message that can be read in two ways.

use encoding::json::Value;

use crate::{Error, error::require};

/// The members that wrap a result: a transcript's, then JSON-RPC's.
const WRAPPERS: [&str; 2] = ["response", "result"];
/// The members of a tool result that a model is given.
const RESULT: [&str; 2] = ["content", "structuredContent"];
/// The members that make a response something else: an error, a resource, a prompt, an older result.
const OTHER_ANSWERS: [&str; 4] = ["error", "contents", "messages", "toolResult"];
/// The other members that decide how a result is read.
const FLAGS: [&str; 3] = ["_meta", "isError", "resultType"];

/// The member `key`, unless it is null: some SDKs write every absent optional member so.
pub(crate) fn present<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    value.get(key).filter(|member| !member.is_null())
}

fn is_result(value: &Value) -> bool {
    RESULT.iter().any(|key| present(value, key).is_some())
}

fn wrapped(value: &Value) -> impl Iterator<Item = &Value> {
    WRAPPERS.iter().filter_map(|key| present(value, key))
}

/// The tool result in `message`: itself, its JSON-RPC `result`, or that of a transcript's `response`.
///
/// Another reader may find another one, unless [`check_one_reading`] passes.
pub fn tool_result<'a>(message: &'a Value) -> &'a Value {
    // What a client would read as a result is one, whatever it wraps.
    let unwrapped = |outer: &'a Value, key| present(outer, key).filter(|_| !is_result(outer));
    WRAPPERS.into_iter().fold(message, |outer, key| unwrapped(outer, key).unwrap_or(outer))
}

/// Whether `result` claims an attestation, well-formed or not.
pub fn is_attested(result: &Value, extension_id: &str) -> bool {
    present(&result["_meta"], extension_id).is_some()
}

/// Refuses a message that holds an attested result, but in which a reader could find another answer.
pub fn check_one_reading(message: &Value, extension_id: &str) -> Result<(), Error> {
    fn holds_attested(value: &Value, extension_id: &str) -> bool {
        is_attested(value, extension_id)
            || wrapped(value).any(|inner| holds_attested(inner, extension_id))
    }
    require(!holds_attested(message, extension_id) || has_one_reading(message), Error::TwoReadings)
}

fn has_one_reading(value: &Value) -> bool {
    let others = OTHER_ANSWERS.iter().filter_map(|key| present(value, key));
    usize::from(is_result(value)) + others.count() + wrapped(value).count() <= 1
        && !has_a_respelled_member(value)
        && wrapped(value).all(has_one_reading)
}

/// Go's decoder matches names in any case, and Python's SDK takes `is_error` for `isError`.
fn has_a_respelled_member(value: &Value) -> bool {
    let loose = |name: &str| name.replace('_', "").to_uppercase();
    let known = [&WRAPPERS[..], &RESULT, &OTHER_ANSWERS, &FLAGS].concat();
    let mut members = value.as_object().into_iter().flat_map(|object| object.iter());
    members.any(|(name, member)| {
        !member.is_null()
            && !known.contains(&name)
            && known.iter().any(|known| loose(known) == loose(name))
    })
}
