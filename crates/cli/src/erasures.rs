//! `erasures`.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::{
    app::App,
    master_keys,
    output::{Output, count},
    progress,
};

/// List what was erased, or write a receipt for it
///
/// A receipt holds the tombstones and the proof that the log has them, and nothing of what was erased.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal erasures --request dsr-7 -o receipt.json")]
#[command(mut_arg("output", |arg| arg.help("Write a receipt to this file, or with - to standard output")))]
pub(crate) struct Erasures {
    /// Only those under this request
    #[arg(long)]
    request: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Erasures {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let (store, request) = (app.store()?, self.request.as_deref());
        if self.output.is_given() {
            let receipt = progress::during("proving", || store.receipt(request))?;
            self.output.document(false, &receipt)?;
            if self.output.file().is_none() {
                return Ok(());
            }
        }
        let erasures = store.erasures(request)?;
        if erasures.iter().any(|own| own.pending) {
            master_keys::note_pending(&store);
        }
        app.report(&BTreeMap::from([("erasures", &erasures)]), |report| {
            if !erasures.is_empty() && !self.output.is_given() {
                report.row(&[
                    &"ERASED AT",
                    &"REQUEST",
                    &"AUTHORITY",
                    &"BY",
                    &"KIND",
                    &"ID",
                    &"EPISODE",
                    &"STATE",
                ]);
                for own in &erasures {
                    let (request, authority) =
                        (&own.note.erasure_request_id, &own.note.erasure_authority);
                    let (at, by) = (&own.note.erased_at, &own.note.erased_by);
                    let (kind, id, episode) = (&own.kind, &own.id, &own.episode_id);
                    let state = if own.pending { "pending" } else { "final" };
                    report.row(&[at, request, authority, by, kind, id, episode, &state]);
                }
            }
            report.line(count(erasures.len(), "erasure", "erasures"));
        })
    }
}
