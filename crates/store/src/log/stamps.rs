//! The stamped and cosigned checkpoints that the store keeps: checking, exporting and taking them back.

use std::{io, ops::Range, path::Path};

use astp_core::anchor::DatedCheckpoint;
use ctxseal_db::{Db, StampRow};
use encoding::json;
use tlog::Checkpoint;

use super::{
    files::{read_log_file, write_log_file},
    stamping::Stamped,
    tree::Tree,
};
use crate::{Error, Result, Store};

const WIDTH: u64 = DatedCheckpoint::SIZES_IN_A_FILE;

/// The sizes of checkpoint that each file is for, in a log of `size`.
fn files(size: u64) -> impl DoubleEndedIterator<Item = Range<u64>> {
    (0..=size / WIDTH).map(move |number| number * WIDTH..(size + 1).min((number + 1) * WIDTH))
}

pub(super) fn dated(row: StampRow) -> DatedCheckpoint {
    DatedCheckpoint { checkpoint: row.note, token: row.token, consistency: Vec::new() }
}

/// Its checkpoint, if the log extends that and any token is of it; else what is wrong.
pub(super) fn verify(db: &Db, dated: &DatedCheckpoint) -> Result<Result<Checkpoint, String>> {
    let checkpoint = match dated.checkpoint.parse() {
        Ok(checkpoint) => checkpoint,
        Err(error) => return Ok(Err(format!("{error}"))),
    };
    if let Err(divergence) = Tree(db).extends(&checkpoint)? {
        return Ok(Err(divergence.to_string()));
    }
    Ok(match dated.token.as_ref().map(|token| Stamped::of(&checkpoint, token)) {
        Some(Err(error)) => Err(error.to_string()),
        _ => Ok(checkpoint),
    })
}

/// What is wrong with the first that is unsound, if any is.
pub(crate) fn first_fault(db: &Db) -> Result<Option<String>> {
    // One that lies past the end shows a log that was cut short.
    let size = db.log_size()?.max(db.last_stamp()?.map_or(0, |row| row.size));
    for sizes in files(size) {
        for row in db.stamps(sizes)? {
            let size = row.size;
            if let Err(cause) = verify(db, &dated(row))? {
                return Ok(Some(format!("the time stamp at {size} leaves: {cause}")));
            }
        }
    }
    Ok(None)
}

/// Writes those of the first `size` leaves into the exported log in `folder`.
pub(super) fn export(store: &Store, size: u64, folder: &Path) -> Result<()> {
    let lines = |sizes: &Range<u64>| -> Result<Vec<u8>> {
        let mut lines = Vec::new();
        for row in store.read(|db| db.stamps(sizes.clone()))? {
            serde_json::to_writer(&mut lines, &dated(row)).map_err(io::Error::other)?;
            lines.push(b'\n');
        }
        Ok(lines)
    };
    // Stamps come in the order of their sizes, but for one that was under way during an export. So the
    // files before the last two that are up to date are too.
    let mut up_to_date = 0;
    let mut to_write = Vec::new();
    for sizes in files(size).rev() {
        let path = DatedCheckpoint::file(sizes.start);
        if up_to_date >= 2 && folder.join(&path).try_exists()? {
            continue;
        }
        let lines = lines(&sizes)?;
        if read_log_file(folder, &path).is_ok_and(|written| written == lines) {
            up_to_date += 1;
        } else if !lines.is_empty() {
            to_write.push((path, sizes));
        }
    }
    for (path, sizes) in to_write.iter().rev() {
        write_log_file(folder, path, &lines(sizes)?)?;
    }
    Ok(())
}

/// Takes in those of the exported log in `folder`, whose first `size` leaves the store has.
pub(crate) fn take_over(db: &Db, size: u64, folder: &Path) -> Result<()> {
    for sizes in files(size) {
        let path = DatedCheckpoint::file(sizes.start);
        let refuse = |cause: String| {
            let file = folder.join(&path).display().to_string();
            Error::LogConflict(format!("{file}: {cause}; remove it to do without its stamps"))
        };
        let bytes = match read_log_file(folder, &path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            read => read.map_err(|error| refuse(error.to_string()))?,
        };
        for line in String::from_utf8_lossy(&bytes).lines() {
            let dated: DatedCheckpoint =
                json::from_str(line).map_err(|error| refuse(error.to_string()))?;
            // An export that was stopped may have written its stamps and not yet its checkpoint.
            if dated.checkpoint.parse().is_ok_and(|later: Checkpoint| later.head().size > size) {
                continue;
            }
            let size = verify(db, &dated)?.map_err(refuse)?.head().size;
            let DatedCheckpoint { checkpoint: note, token, .. } = dated;
            db.insert_stamp(&StampRow { is_cosigned: token.is_none(), size, note, token })?;
        }
    }
    Ok(())
}
