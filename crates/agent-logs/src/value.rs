//! Small questions that every reader asks of JSON.

use std::{
    hash::{BuildHasher, Hash, RandomState},
    sync::LazyLock,
};

use encoding::json::{self, Object, Value};

/// The `type` of a line, an item or a part, or nothing.
pub(crate) fn kind(value: &Value) -> &str {
    text(&value["type"])
}

/// The `role` of a message, or nothing.
pub(crate) fn role(value: &Value) -> &str {
    text(&value["role"])
}

/// The text of a string, or nothing.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of an array, or none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_default()
}

/// The items of an array, or else the value itself unless it is null.
pub(crate) fn one_or_more(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

/// As [`one_or_more`], for a value that is no longer needed.
pub(crate) fn into_items(value: Value) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        one => vec![one],
    }
}

pub(crate) fn integer(value: &Value) -> Option<i64> {
    if let Value::Number(number) = value { number.as_safe_integer() } else { None }
}

pub(crate) fn is_true(value: &Value) -> bool {
    *value == Value::Bool(true)
}

/// The members of an object, or none.
pub(crate) fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flat_map(Object::iter)
}

/// Whether `value` is more than null, `[]` or `{}`, which SDKs write for what is absent.
pub(crate) fn is_present(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(object) => !object.is_empty(),
        _ => true,
    }
}

/// Whether `value` is present, and more than an empty string.
pub(crate) fn is_filled(value: &Value) -> bool {
    is_present(value) && value.as_str() != Some("")
}

/// Whether `value` could be content. A number or a flag is a setting.
pub(crate) fn could_be_content(value: &Value) -> bool {
    is_filled(value) && !matches!(value, Value::Number(_) | Value::NotFinite(_) | Value::Bool(_))
}

pub(crate) fn has_any(holder: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|key| holder.get(key).is_some())
}

pub(crate) fn has_all(holder: &Value, keys: &[&str]) -> bool {
    keys.iter().all(|key| holder.get(key).is_some())
}

/// The value at a `path` such as `metadata/user_id`, or null.
pub(crate) fn at<'a>(holder: &'a Value, path: &str) -> &'a Value {
    path.split('/').fold(holder, |value, key| &value[key])
}

/// The first value at these paths that is not null, or null.
pub(crate) fn first<'a>(holder: &'a Value, paths: &[&str]) -> &'a Value {
    let mut values = paths.iter().map(|path| at(holder, path));
    values.find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

/// The first name at these paths: a string that is not empty, or a number.
pub(crate) fn name(holder: &Value, paths: &[&str]) -> Option<String> {
    paths.iter().find_map(|path| match at(holder, path) {
        Value::String(name) if !name.is_empty() => Some(name.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    })
}

/// At most the first `length` bytes of `text`.
pub(crate) fn shortened(text: &str, length: usize) -> &str {
    &text[..text.floor_char_boundary(length)]
}

/// Sets the member `key`, making `holder` an object if it is none.
pub(crate) fn set(holder: &mut Value, key: &str, value: impl Into<Value>) {
    match holder {
        Value::Object(object) => object.insert(key, value),
        other => *other = encoding::object! { key => value.into() },
    }
}

/// Takes out the value at `path`.
pub(crate) fn take(holder: &mut Value, path: &str) -> Value {
    let Value::Object(object) = holder else { return Value::Null };
    let taken = match path.split_once('/') {
        Some((key, rest)) => object.get_mut(key).map(|inner| take(inner, rest)),
        None => object.remove(path),
    };
    taken.unwrap_or_default()
}

/// An object of these members. Of two with one key the last counts.
pub(crate) fn object_of<K: Into<String>>(members: impl IntoIterator<Item = (K, Value)>) -> Value {
    let mut members = Vec::from_iter(members.into_iter().map(|(key, value)| (key.into(), value)));
    members.reverse();
    members.sort_by(|left, right| left.0.cmp(&right.0));
    members.dedup_by(|left, right| left.0 == right.0);
    Object::from_members(members).map(Value::from).unwrap_or_default()
}

/// A copy of `holder` with only some of its members.
pub(crate) fn select(holder: &Value, is_kept: impl Fn(&str, &Value) -> bool) -> Value {
    let kept = members(holder).filter(|(key, member)| is_kept(key, member));
    object_of(kept.map(|(key, member)| (key, member.clone())))
}

/// An object of those members that are not null.
pub(crate) fn without_nulls<const N: usize>(members: [(&str, Value); N]) -> Value {
    object_of(members.into_iter().filter(|(_, value)| !value.is_null()))
}

/// The array or object that `value` holds as text, if it does.
pub(crate) fn embedded_json(value: &Value) -> Option<Value> {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['[', '{']))?;
    json::parse_lenient(text).ok().map(|parsed| parsed.value)
}

/// Stands for `value` in memory. Its key is random, so no log can make two of them collide.
pub(crate) fn fingerprint(value: impl Hash) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(value)
}

/// Whether `list` is of numbers alone, as a list of tokens is.
pub(crate) fn is_numbers(list: &[Value]) -> bool {
    list.iter().all(|item| matches!(item, Value::Number(_)))
}
