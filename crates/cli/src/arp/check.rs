//! `arp check`.

use arp::{Findings, Review};
use serde_json::json;

use super::records::for_each;
use crate::{
    app::App,
    error::{Result, Status},
    input::Input,
    output::count,
};

pub(super) fn run(app: &App, file: &Input) -> Result<Status> {
    let mut places = Vec::new();
    let mut review = Review::default();
    for_each(file, |place, record| {
        places.push(place.clone());
        review.add(record);
        Ok(())
    })?;
    let Findings { faults, hashes_recomputed, lineage_not_checked, .. } = review.finish();

    let failures = faults.iter().map(|(position, error)| {
        let place = &places[*position];
        json!({"code": error.code(), "line": place.line, "ref": place.record_ref, "message": error.to_string()})
    });
    let json = json!({
        "ok": faults.is_empty(), "count": places.len(), "hashes_recomputed": hashes_recomputed,
        "lineage_not_checked": lineage_not_checked, "failures": Vec::from_iter(failures),
    });
    app.report(&json, |report| {
        let outcome = if faults.is_empty() { "intact" } else { "FAILED" };
        let records = count(places.len(), "record", "records");
        let hashes = count(hashes_recomputed, "hash", "hashes");
        report.line(format_args!("{file}: {outcome} ({records}, {hashes} recomputed)"));
        for (position, error) in &faults {
            report.field("  FAILED", format_args!("{}: {error}", places[*position]));
        }
        if lineage_not_checked > 0 {
            let pointers = count(lineage_not_checked, "lineage pointer", "lineage pointers");
            report.field("  not checked", format_args!("{pointers} to records outside this file"));
        }
    })?;
    Ok(Status::refused_if(!faults.is_empty()))
}
