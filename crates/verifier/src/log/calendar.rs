//! The date of each leaf of an exported log, from the stamps and cosignatures that lie beside it.

use std::{
    collections::{BTreeSet, HashMap},
    io,
};

use astp_core::anchor::DatedCheckpoint;
use encoding::{Digest, Timestamp, json};
use tlog::rfc6962::Frontier;

use super::stamp::{self, StampStatus, Trust};
use crate::exported_log::Fetch;

/// The dated checkpoints of a log, which are read and checked in step with its leaves.
#[derive(Default)]
pub(super) struct Calendar {
    /// The path of the file that was read last.
    file: String,
    /// By size, the roots and trusted times in that file that the log has yet to reach.
    ahead: HashMap<u64, Vec<(Digest, Option<Timestamp>)>>,
    /// Sizes with the time by which the log had each. Both rise.
    dates: Vec<(u64, Timestamp)>,
    /// How many stamps are trusted.
    pub stamps: u64,
    /// The signers for whom no root vouches.
    pub unknown_authorities: BTreeSet<String>,
    /// The first thing that was found wrong.
    pub fault: Option<String>,
}

impl Calendar {
    /// Takes in what is said of the log as it stands in `tree`, which grows by one leaf for each call.
    pub(super) fn follow(&mut self, tree: &Frontier, fetch: &mut impl Fetch, trust: Trust) {
        if self.fault.is_none()
            && let Err(cause) = self.try_follow(tree, fetch, trust)
        {
            self.fault = Some(format!("{}: {cause}", self.file));
        }
    }

    fn try_follow(
        &mut self,
        tree: &Frontier,
        fetch: &mut impl Fetch,
        trust: Trust,
    ) -> Result<(), String> {
        let size = tree.size();
        if size == 1 || size.is_multiple_of(DatedCheckpoint::SIZES_IN_A_FILE) {
            self.file = DatedCheckpoint::file(size);
            self.ahead.clear();
            match fetch(&self.file) {
                Ok(bytes) => self.read(&String::from_utf8_lossy(&bytes), trust)?,
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error.to_string()),
            }
        }
        for (root, time) in self.ahead.remove(&size).unwrap_or_default() {
            if root != tree.head().root {
                return Err(format!("the one at {size} leaves is of another history of the log"));
            }
            if let Some(time) = time {
                self.add(size, time);
            }
        }
        Ok(())
    }

    fn read(&mut self, lines: &str, trust: Trust) -> Result<(), String> {
        for line in lines.lines() {
            let dated = json::from_str(line).map_err(|error| error.to_string())?;
            let (head, status) = stamp::judge(&dated, trust)?;
            let mut time = None;
            match status {
                StampStatus::Trusted(attestation) => {
                    self.stamps += u64::from(attestation.is_stamp);
                    time = Some(attestation.time);
                }
                StampStatus::UnknownAuthority(name) => {
                    self.unknown_authorities.insert(name);
                }
                StampStatus::UnknownWitnesses => {}
            }
            self.ahead.entry(head.size).or_default().push((head.root, time));
        }
        Ok(())
    }

    /// Notes that the log had `size` leaves by `time`. No size may be smaller than an earlier one.
    pub(super) fn add(&mut self, size: u64, time: Timestamp) {
        while self.dates.pop_if(|(_, later)| *later >= time).is_some() {}
        self.dates.push((size, time));
    }

    /// The earliest time by which the leaf at `index` is known to have existed.
    pub(super) fn date_of(&self, index: u64) -> Option<Timestamp> {
        let covering = self.dates.partition_point(|(size, _)| *size <= index);
        self.dates.get(covering).map(|(_, time)| *time)
    }
}
