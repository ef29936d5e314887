//! Keeping credentials out of the record. A provider uses them, and no model reads them.

use astp_context::exact_json;
use encoding::json::{self, Value};

use crate::value::*;

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "key", "apikey", "accesskey", "secretkey", "secret", "password", "credential", "auth", "oauth",
    "authorization", "authentication", "bearer", "header", "cookie", "connection", "transport",
];

/// Whether this member of `holder` is a schema or a filter, whose names are the user's and mean no credential.
fn is_schema(holder: &Value, key: &str) -> bool {
    ["properties", "$defs", "definitions", "parameter_definitions", "input_examples", "filters"].contains(&key)
        || key.ends_with("schema")
        || key.ends_with("Schema")
        // A function has a name, and a data source, whose parameters may hold a key, has none.
        || key == "parameters" && holder.get("name").is_some()
}

/// Whether a member, a header or a query's parameter with this name may hold a credential.
pub fn is_credential(name: &str) -> bool {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if follows_lower_case && letter.is_ascii_uppercase() {
            spaced.push(' ');
        }
        follows_lower_case = letter.is_ascii_lowercase();
        spaced.push(letter.to_ascii_lowercase());
    }
    let mut words = spaced.split(|letter: char| !letter.is_ascii_alphabetic());
    spaced.ends_with("token") || words.any(|word| WORDS.contains(&word.trim_end_matches('s')))
}

/// Tool definitions or settings, without their credentials and cache marks.
pub(crate) fn without_secrets(value: &Value) -> Value {
    if let Value::Array(items) = value {
        let kept = items.iter().filter(|item| item.get("cachePoint").is_none());
        return kept.map(without_secrets).collect();
    }
    if value.as_object().is_none() {
        return value.clone();
    }
    let mut kept = Vec::new();
    for (key, member) in members(value) {
        if key == "cache_control" || could_be_content(member) && is_credential(key) {
            continue;
        }
        let member = match member {
            _ if is_schema(value, key) => member.clone(),
            Value::String(url) if key.ends_with("url") || key.ends_with("Url") => bare(url).into(),
            _ => without_secrets(member),
        };
        kept.push((key, member));
    }
    object_of(kept)
}

/// `url` without a query or a password.
fn bare(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    let rest = rest.split('?').next().unwrap_or_default();
    let authority = rest.split('/').next().unwrap_or_default();
    let host_start = authority.rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host_start..])
}

/// What may be kept of a body that no reader knows. JSON loses its credentials. In anything else we
/// cannot tell where one ends, so nothing is kept if it names one.
pub(crate) fn safe_to_keep(body: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(body).ok();
    if let Some(parsed) = text.and_then(|text| json::parse_lenient(text).ok()) {
        let kept = without_secrets(&parsed.value);
        return Some(if kept == parsed.value { body.into() } else { exact_json(&kept).into() });
    }
    // Sound or a picture spells a short word by chance. Without its zeros, UTF-16 reads as ASCII.
    let shortest = if text.is_some() { 0 } else { 6 };
    let text = String::from_utf8_lossy(body).replace('\0', "");
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    for before in text.split(['"', '\'', '\\', ':', '=']).rev().skip(1) {
        let name = &before[before.trim_end_matches(is_in_name).len()..];
        if name.len() >= shortest && is_credential(name) {
            return None;
        }
    }
    Some(body.into())
}
