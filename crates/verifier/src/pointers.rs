//! JSON pointers to what no hash covers.

use encoding::json::Value;

pub(crate) fn pointer(parent: &str, name: &str) -> String {
    format!("{parent}/{}", jsonptr::Token::new(name).encoded())
}

pub(crate) fn under(parent: &str, names: &[&str]) -> Vec<String> {
    names.iter().map(|name| pointer(parent, name)).collect()
}

/// The members of the objects at `parents` that are neither `covered` nor parents themselves.
pub(crate) fn members_apart_from(
    value: &Value,
    parents: &[&str],
    covered: &[impl AsRef<str>],
) -> Vec<String> {
    let objects =
        parents.iter().filter_map(|parent| Some((parent, value.pointer(parent)?.as_object()?)));
    objects
        .flat_map(|(parent, object)| object.iter().map(|(name, _)| pointer(parent, name)))
        .filter(|member| {
            !parents.contains(&&**member) && covered.iter().all(|known| known.as_ref() != member)
        })
        .collect()
}
