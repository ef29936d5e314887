//! `find`.

use std::fmt::Display;

use ctxseal_store::{Found, Match, Matches, Query};
use encoding::Visible;

use crate::{
    app::App,
    error::Result,
    output::{Report, count, entries_and},
    progress,
    selectors::Selectors,
};

/// Find a text in entries, messages, sources, titles, labels and waiting calls
///
/// It is found in any Unicode normal form, in UTF-16, and behind the escapes of JSON, HTML and URLs.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal find -i --word --show jane@example.com")]
pub(crate) struct Find {
    /// The text
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    text: String,
    /// Ignore case and accents
    #[arg(short, long)]
    ignore_case: bool,
    /// Match only whole words and whole addresses
    #[arg(short, long)]
    word: bool,
    /// Print each match in its line
    #[arg(long)]
    show: bool,
    #[command(flatten)]
    selectors: Selectors,
}

impl Find {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let store = app.store()?;
        let selector = self.selectors.in_store(&store)?;
        let query = Query::new(&self.text).ignore_case(self.ignore_case).whole_word(self.word);
        let query = query.lines(self.show);
        let found = progress::during("searching", || store.search(&query, &selector))?;
        app.report(&found, |report| describe(&found, report))
    }
}

fn describe(found: &Matches, report: &mut Report) {
    let entry = |place: &Found| (place.entry_id, place.episode_id);
    table(report, "ENTRY", &found.entries, entry);
    table(report, "MESSAGE", &found.messages, |place| (place.message_id, place.episode_id));
    table(report, "SOURCE OF ENTRY", &found.sources, entry);
    table(report, "TITLE OF ENTRY", &found.titles, entry);
    table(report, "LABEL", &found.labels, |place| (place.key.clone(), place.episode_id));
    table(report, "WAITING CALL", &found.waiting, |place| (place.waiting_id, "none yet"));

    let others = [
        (found.messages.len(), "message"),
        (found.sources.len(), "source"),
        (found.titles.len(), "title"),
        (found.labels.len(), "label"),
        (found.waiting.len(), "waiting call"),
    ];
    report.line(format_args!("{} found", entries_and(found.entries.len(), &others)));
    for (number, why) in [
        (found.unsearched.not_text, "not text, such as an image"),
        (found.unsearched.not_kept, "kept only as a hash"),
    ] {
        if number > 0 {
            report.line(format_args!("could not search {}: {why}", count(number, "turn", "turns")));
        }
    }
}

fn table<Place, Name: Display, Episode: Display>(
    report: &mut Report,
    heading: &str,
    matches: &[Match<Place>],
    cells: impl Fn(&Place) -> (Name, Episode),
) {
    if !matches.is_empty() {
        report.field(heading, "EPISODE");
    }
    for found in matches {
        let (name, episode_id) = cells(&found.place);
        report.field(name, episode_id);
        for line in &found.lines {
            report.line(format_args!("    {}", Visible(line)));
        }
    }
}
