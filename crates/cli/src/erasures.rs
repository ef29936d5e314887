//! `erasures`.

use std::collections::BTreeMap;

use ctxseal_store::{ErasureSummary, ReceiptTotals, Store};

use crate::{
    app::App,
    error::Result,
    master_keys,
    output::{Report, count},
    output_file::Output,
    progress,
};

/// List what was erased, or write a receipt for it
///
/// A receipt holds the tombstones and the proof that the log has them, and nothing of what was erased.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal erasures --request dsr-7 -o receipt.html")]
#[command(mut_arg("output", |arg| arg.help("Write a receipt: a page if the name ends in .html, else JSON")))]
pub(crate) struct Erasures {
    /// Only those under this request
    #[arg(long)]
    request: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Erasures {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let store = app.store()?;
        if !self.output.is_given() {
            let erasures = store.erasures(self.request.as_deref())?;
            if erasures.iter().any(|erasure| erasure.pending) {
                master_keys::note_pending(&store);
            }
            return app.report(&BTreeMap::from([("erasures", &erasures)]), |report| {
                list(&erasures, report)
            });
        }
        let totals = progress::during("proving", || self.write_receipt(&store))?;
        if totals.pending > 0 {
            master_keys::note_pending(&store);
        }
        if self.output.file().is_none() {
            return Ok(());
        }
        app.report(&totals, |report| report.line(count(totals.erased, "erasure", "erasures")))
    }

    fn write_receipt(&self, store: &Store) -> Result<ReceiptTotals> {
        let request = self.request.as_deref();
        let ending = self.output.file().and_then(|path| path.extension()).unwrap_or_default();
        if !ending.eq_ignore_ascii_case("html") && !ending.eq_ignore_ascii_case("htm") {
            return self.output.json_from(false, |out| Ok(store.write_receipt(request, out)?));
        }
        let (json, totals) = store.receipt_to_draw(request)?;
        let page = ctxseal_verifier::receipt_page(&json)?;
        self.output.write(false, |out| Ok(out.write_all(page.as_bytes())?))?;
        Ok(totals)
    }
}

fn list(erasures: &[ErasureSummary], report: &mut Report) {
    if !erasures.is_empty() {
        report.heading(&[
            "ERASED AT",
            "REQUEST",
            "AUTHORITY",
            "BY",
            "KIND",
            "ID",
            "EPISODE",
            "STATE",
        ]);
    }
    for ErasureSummary { id, kind, episode_id, note, pending, .. } in erasures {
        report.row(&[
            &note.erased_at,
            &note.erasure_request_id,
            &note.erasure_authority,
            &note.erased_by,
            kind,
            id,
            episode_id,
            &if *pending { "pending" } else { "final" },
        ]);
    }
    report.line(count(erasures.len(), "erasure", "erasures"));
}
