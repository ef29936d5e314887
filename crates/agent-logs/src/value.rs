//! Small questions that every reader asks of JSON.

use encoding::json::Value;

use crate::Error;

/// The `type` of a line, an item or a part, or nothing.
pub(crate) fn kind(value: &Value) -> &str {
    value["type"].as_str().unwrap_or_default()
}

/// The `role` of a message, or nothing.
pub(crate) fn role(value: &Value) -> &str {
    value["role"].as_str().unwrap_or_default()
}

/// The items of an array, or none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_default()
}

pub(crate) fn integer(value: &Value) -> Option<i64> {
    if let Value::Number(number) = value { number.as_safe_integer() } else { None }
}

/// The members of an object, or none.
pub(crate) fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flat_map(|object| object.iter())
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

pub(crate) fn has_any(holder: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|key| holder.get(key).is_some())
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
    match path.split_once('/') {
        Some((key, rest)) => object.get_mut(key).map(|inner| take(inner, rest)),
        None => object.remove(path),
    }
    .unwrap_or_default()
}

/// Reads each item of the array `items`.
pub(crate) fn each(
    items: &Value,
    mut read: impl FnMut(&Value) -> Result<(), Error>,
) -> Result<(), Error> {
    let items = items.as_array().ok_or_else(|| Error::shape("expected an array"))?;
    items
        .iter()
        .enumerate()
        .try_for_each(|(index, item)| read(item).map_err(|error| error.within(index)))
}
