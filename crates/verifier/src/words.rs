//! Numbers, lists and file names, as verdicts and pages write them.

use std::collections::BTreeSet;

/// `1 entry`, `2 entries`.
pub(crate) fn count(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// Names as `A, B and C`, each once. Of more than three, it names two and counts the rest.
pub(crate) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    match &*Vec::from_iter(BTreeSet::from_iter(names)) {
        [] => String::new(),
        [only] => (*only).into(),
        [first, second, others @ ..] if others.len() > 1 => {
            format!("{first}, {second} and {} others", others.len())
        }
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

/// The last part of a path, as Unix or Windows writes it.
pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

/// A source or a title as it is, or only the file's name if it is a path on the recorder's machine.
pub(crate) fn without_local_folders(name: &str) -> &str {
    let has_drive = matches!(name.as_bytes(), [_, b':', b'\\' | b'/', ..]);
    let is_local = ["/", "~/", "../", "\\\\", "file:"].iter().any(|start| name.starts_with(start));
    if has_drive || is_local { base_name(name) } else { name }
}
