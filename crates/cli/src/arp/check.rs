//! `arp check`.

use std::collections::HashMap;

use anyhow::Result;
use arp::{Envelope, Error, Lineage, Row};
use encoding::json::Value;
use serde_json::json;

use super::records::{Place, for_each};
use crate::{
    app::{App, Status},
    input::Input,
    output::count,
};

pub(super) fn run(app: &App, file: &Input) -> Result<Status> {
    let (mut places, mut faults, mut lineage) = (Vec::new(), Vec::new(), Lineage::default());
    let (mut first_use, mut hashes) = (HashMap::new(), 0);
    for_each(file, |place, value| {
        let position = places.len();
        if let Some(record_ref) = &place.record_ref {
            let first = *first_use.entry(record_ref.clone()).or_insert(position);
            faults.extend((first != position).then(|| {
                (
                    position,
                    Error::DuplicateRef {
                        record_ref: record_ref.clone(),
                        positions: [first, position],
                    },
                )
            }));
        }
        match check(value, position, &mut lineage) {
            Ok(recomputed) => hashes += u64::from(recomputed),
            Err(error) => faults.push((position, error)),
        }
        places.push(Place { line: place.line, record_ref: place.record_ref.clone() });
        Ok(())
    })?;
    faults.extend(lineage.check());
    faults.sort_by_key(|(position, _)| *position);

    let failures = faults.iter().map(|(position, error)| {
        json!({"code": error.code(), "line": places[*position].line, "ref": places[*position].record_ref, "message": error.to_string()})
    });
    let (ok, dangling) = (faults.is_empty(), lineage.dangling());
    let json = json!({"ok": ok, "count": places.len(), "hashes_recomputed": hashes, "lineage_not_checked": dangling, "failures": Vec::from_iter(failures)});
    app.report(&json, |report| {
        let outcome = if ok { "intact" } else { "FAILED" };
        report.line(format_args!(
            "{file}: {outcome} ({}, {} recomputed)",
            count(places.len(), "record", "records"),
            count(hashes, "hash", "hashes")
        ));
        faults.iter().for_each(|(position, error)| {
            report.row(&[&"  FAILED", &format_args!("{}: {error}", places[*position])])
        });
        if dangling > 0 {
            report.row(&[
                &"  not checked",
                &format_args!(
                    "{} to records outside this file",
                    count(dangling, "lineage pointer", "lineage pointers")
                ),
            ]);
        }
    })?;
    Ok(Status::refused_if(!ok))
}

/// Says whether a content hash was recomputed, which a snapshot row gives no way to do.
fn check(value: Value, position: usize, lineage: &mut Lineage) -> Result<bool, Error> {
    if value.get("arp").is_none() {
        return Row::try_from(&value).map(|_| false);
    }
    let envelope = Envelope::try_from(value)?;
    lineage.add(position, &envelope);
    match envelope.record_ref() {
        Some(_) => envelope.row().map(|_| true),
        None => envelope.check().map(|_| true),
    }
}
