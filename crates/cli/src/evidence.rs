//! `evidence`.

use anyhow::Result;
use ctxseal_store::{Error, Kind, Posture, Reveal, Selector, Store};
use serde_json::json;

use crate::{
    app::{App, now, one_of},
    log,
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
    /// What the page is about, such as whose conversations these are. It is shown as your word
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// First seal those that are still open, with this posture
    #[arg(long, value_name = "POSTURE", value_parser = one_of!(Posture))]
    #[arg(num_args = 0..=1, default_missing_value = "declared_only")]
    seal: Option<Posture>,
    /// Leave out the content of these turns. Each keeps its place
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
        let mut store = app.store()?;
        let resolve = |ids: &[String]| {
            ids.iter().map(|id| store.resolve(Kind::Turn, id)).collect::<Result<_, _>>()
        };
        let mut reveal = Reveal::default();
        reveal.withhold = resolve(&self.withhold)?;
        reveal.only = resolve(&self.only)?;
        let selector = self.selectors.in_store(&store)?;
        if let Some(posture) = self.seal {
            let seals = progress::during("sealing", || store.seal_chosen(&selector, posture))?;
            output::note(format_args!(
                "note: {} sealed",
                count(seals.len(), "episode", "episodes")
            ));
        }
        let handover = progress::during("gathering", || store.handover(&selector, &reveal))
            .map_err(|error| offer_to_seal(error, &store, &selector))?;

        let episodes = handover.episodes;
        log::note_unstamped(&store, &episodes)?;
        let shown: usize = episodes.iter().map(|episode| episode.openings.len()).sum();
        let summary = json!({"episodes": episodes.len(), "turns_shown": shown});
        let for_people = format!(
            "{}, {} shown",
            count(episodes.len(), "episode", "episodes"),
            count(shown, "turn", "turns")
        );
        let name = self.output.file().map_or("evidence.html".into(), |path| path.to_string_lossy());
        let mut evidence = ctxseal_verifier::Evidence::new(episodes, now()?, &name);
        evidence.title = self.title;
        evidence.labels = handover.labels;
        evidence.continues = handover.continues;
        evidence.policy = handover.policy;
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

fn offer_to_seal(error: Error, store: &Store, selector: &Selector) -> anyhow::Error {
    if !matches!(error, Error::NotSealed(_)) || selector.is_empty() {
        return error.into();
    }
    let mut open = selector.clone();
    open.open = true;
    let open = count(store.select(&open).count(), "chosen episode is", "chosen episodes are");
    anyhow::Error::new(error).context(format!(
        "{open} still open; add --seal to seal and include them (a conversation that goes on does so \
         in a linked episode)"
    ))
}
