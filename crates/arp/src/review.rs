//! Every rule of a set of records, each an envelope or a snapshot row.

use std::collections::HashMap;

use encoding::json::Value;

use crate::{Envelope, Error, Lineage, Row};

/// Whether `record` claims to be an envelope, well-formed or not.
pub fn is_envelope(record: &Value) -> bool {
    record.get("arp").is_some()
}

/// The ref that an envelope or a snapshot row gives itself.
pub fn record_ref(record: &Value) -> Option<&str> {
    record[if is_envelope(record) { "ref" } else { "record_ref" }].as_str()
}

impl Row {
    /// The row of a served envelope, or a row as it stands.
    pub fn of_record(record: Value) -> Result<Self, Error> {
        if is_envelope(&record) {
            Envelope::try_from(record)?.row()
        } else {
            Self::try_from(&record)
        }
    }
}

/// Checks records one at a time, and then how they stand to each other.
#[derive(Debug, Clone, Default)]
pub struct Review {
    first_use: HashMap<Box<str>, usize>,
    lineage: Lineage,
    findings: Findings,
}

/// What a [`Review`] found.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Findings {
    /// How many records there were.
    pub count: usize,
    /// How many content hashes were recomputed. A snapshot row gives no way to.
    pub hashes_recomputed: usize,
    /// How many lineage pointers lead outside the records, and so were not checked.
    pub lineage_not_checked: usize,
    /// Every fault, by the position of its record, from 0.
    pub faults: Vec<(usize, Error)>,
}

impl Review {
    /// Checks the next record.
    pub fn add(&mut self, record: Value) {
        let position = self.findings.count;
        self.findings.count += 1;
        if let Some(record_ref) = record_ref(&record) {
            let first = *self.first_use.entry(record_ref.into()).or_insert(position);
            if first != position {
                let (record_ref, positions) = (record_ref.into(), [first, position]);
                self.findings
                    .faults
                    .push((position, Error::DuplicateRef { record_ref, positions }));
            }
        }
        if let Err(fault) = self.check(record, position) {
            self.findings.faults.push((position, fault));
        }
    }

    fn check(&mut self, record: Value, position: usize) -> Result<(), Error> {
        if !is_envelope(&record) {
            return Row::try_from(&record).map(drop);
        }
        let envelope = Envelope::try_from(record)?;
        self.lineage.add(position, &envelope);
        // A proposal has no ref yet, and so no row.
        match envelope.record_ref() {
            Some(_) => drop(envelope.row()?),
            None => drop(envelope.check()?),
        }
        self.findings.hashes_recomputed += 1;
        Ok(())
    }

    /// Checks lineage, and gives all that was found.
    pub fn finish(self) -> Findings {
        let mut findings = self.findings;
        findings.lineage_not_checked = self.lineage.dangling();
        findings.faults.extend(self.lineage.check());
        findings.faults.sort_by_key(|(position, _)| *position);
        findings
    }
}
