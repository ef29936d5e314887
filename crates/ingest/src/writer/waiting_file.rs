//! Taking over the `waiting.jsonl` that release 0.1.0 kept in a store's folder.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use super::waiting;
use crate::{
    error::{Error, Result},
    logs::otel::Records,
    store::{Location, Store},
};

/// Moves the file's calls into the store, where `find` and `erase` reach them. With no such file it
/// does nothing.
///
/// An error is a warning: the store can be used, and what was not taken over stays in the file. No
/// erasure counts as finished until the file is gone.
pub fn adopt_waiting_file(store: &mut Store, location: &Location) -> Result<()> {
    let Some(folder) = location.folder() else { return Ok(()) };
    let path = folder.join("waiting.jsonl");
    let what = format!("`find` and `erase` cannot reach what is in {}", path.display());
    adopt(store, &path).map_err(|error| error.at(what))
}

fn adopt(store: &mut Store, path: &Path) -> Result<()> {
    let draft = path.with_extension("jsonl.new");
    if !path.exists() && !draft.exists() {
        return Ok(());
    }
    let mut lines = Lines::read(path)?;
    let has_calls = !lines.calls.is_empty();
    if has_calls {
        // Another process may have taken them meanwhile.
        store.batch(|batch| {
            lines = Lines::read(path)?;
            waiting::adopt(batch, &Vec::from_iter(lines.calls.values().cloned()))
        })?;
    }
    unless_missing(fs::remove_file(draft))?;
    let Some(number) = lines.first_unreadable else {
        unless_missing(fs::remove_file(path))?;
        return Ok(store.finish_erasures()?);
    };
    if has_calls {
        // In place, so that a kill neither loses a line nor leaves a copy of one.
        let mut file = File::options().write(true).open(path)?;
        file.write_all(&lines.rest)?;
        file.sync_all()?;
    }
    Err(Error::from(io::Error::other(format!("line {number} cannot be read; mend or delete it"))))
}

#[derive(Default)]
struct Lines {
    /// By id. A later line replaces an earlier one of its call.
    calls: BTreeMap<String, Records>,
    first_unreadable: Option<usize>,
    /// The file, with spaces in place of all but the unreadable lines.
    rest: Vec<u8>,
}

impl Lines {
    fn read(path: &Path) -> io::Result<Self> {
        let mut lines = Self::default();
        let mut bytes = unless_missing(fs::read(path))?;
        for (index, line) in bytes.split_inclusive_mut(|&byte| byte == b'\n').enumerate() {
            let text = str::from_utf8(line).map(|text| text.trim_start_matches('\u{feff}').trim());
            if let Ok(Ok(call)) = text.map(Records::from_line) {
                lines.calls.insert(call.id().to_owned(), call);
            } else if text != Ok("") && line.ends_with(b"\n") {
                // A line with no end was cut by a crash, and so was never acknowledged.
                lines.first_unreadable.get_or_insert(index + 1);
                continue;
            }
            for byte in line.iter_mut().filter(|byte| **byte != b'\n') {
                *byte = b' ';
            }
        }
        lines.rest = bytes;
        Ok(lines)
    }
}

/// Another process may have been quicker.
fn unless_missing<T: Default>(result: io::Result<T>) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        result => result,
    }
}
