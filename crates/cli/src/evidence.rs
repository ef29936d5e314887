//! `evidence`.

use anyhow::Result;
use ctxseal_store::{Kind, Reveal};
use serde_json::json;

use crate::{
    app::{App, now},
    output::{self, Output, count},
    progress,
    selectors::Selectors,
};

/// Write one web page that shows sealed conversations and carries their proof
///
/// Its reader checks it with verify.html or `ctxseal verify`. A later erasure cannot reach this copy.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal evidence --label ticket=4711 --withhold 9c41 -o evidence.html"
)]
pub(crate) struct Evidence {
    /// Leave out the content of these entries or messages. Each keeps its place
    #[arg(long, value_name = "ID", num_args = 1..)]
    withhold: Vec<String>,
    /// Leave out the content of all but these. Alone, it also chooses their episodes
    #[arg(long, value_name = "ID", num_args = 1..)]
    only: Vec<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    selectors: Selectors,
}

impl Evidence {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        self.output.check()?;
        let store = app.store()?;
        let resolve = |ids: &[String]| {
            ids.iter().map(|id| store.resolve(Kind::Turn, id)).collect::<Result<_, _>>()
        };
        let mut reveal = Reveal::default();
        (reveal.withhold, reveal.only) = (resolve(&self.withhold)?, resolve(&self.only)?);
        let selector = self.selectors.in_store(&store)?;
        let episodes = progress::during("gathering", || store.transcripts(&selector, &reveal))?;

        let shown: usize = episodes.iter().map(|episode| episode.openings.len()).sum();
        let summary = json!({"episodes": episodes.len(), "turns_shown": shown});
        let for_people = format!(
            "{}, {} shown",
            count(episodes.len(), "episode", "episodes"),
            count(shown, "turn", "turns")
        );
        let name = self.output.file().and_then(|path| path.file_name());
        let name = name.map_or("evidence.html".into(), |name| name.to_string_lossy());
        let evidence = ctxseal_verifier::Evidence::new(episodes, now()?, &name)
            .under_policy(store.own_policy()?);
        let page = progress::during("drawing", || evidence.page());
        self.output.write(true, |out| Ok(out.write_all(page.as_bytes())?))?;
        output::note("note: the page holds content, which a later erasure cannot reach");
        match self.output.file() {
            Some(path) => app.report(&summary, |report| {
                report.line(format_args!("{}: {for_people}", path.display()))
            }),
            None => Ok(()),
        }
    }
}
