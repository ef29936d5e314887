//! `find`.

use anyhow::Result;

use crate::{app::App, output::count, progress, selectors::Selectors};

/// Find the entries and messages that hold a text
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal find '14 Example Lane'")]
pub(crate) struct Find {
    /// The exact text, case and all
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    text: String,
    #[command(flatten)]
    selectors: Selectors,
}

impl Find {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let store = app.store()?;
        let selector = self.selectors.in_store(&store)?;
        let found = progress::during("searching", || store.search(&self.text, &selector))?;
        app.report(&found, |report| {
            let entries = found.entries.iter().map(|own| ("ENTRY", own.entry_id, own.episode_id));
            let messages =
                found.messages.iter().map(|own| ("MESSAGE", own.message_id, own.episode_id));
            let mut heading = "";
            for (kind, id, episode_id) in entries.chain(messages) {
                if std::mem::replace(&mut heading, kind) != kind {
                    report.row(&[&kind, &"EPISODE"]);
                }
                report.row(&[&id, &episode_id]);
            }
            let entries = count(found.entries.len(), "entry", "entries");
            match found.messages.len() {
                0 => report.line(format_args!("{entries} found")),
                messages => {
                    report.line(format_args!(
                        "{entries} and {} found",
                        count(messages, "message", "messages")
                    ));
                }
            }
        })
    }
}
