//! `evidence`.

use astp_context::Transcript;
use ctxseal_store::{Kind, Posture, Reveal, Selector, Store};
use serde_json::json;

use crate::{
    app::{App, now},
    error::{Error, Result},
    options::one_of,
    output::{self, count},
    output_file::Output,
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
            let sealed = count(seals.len(), "episode", "episodes");
            output::note(format_args!("note: {sealed} sealed"));
        }
        let handover = progress::during("gathering", || store.handover(&selector, &reveal))
            .map_err(|error| offer_to_seal(error.into(), &store, &selector))?;

        let episodes = handover.episodes;
        note_unstamped(&store, &episodes)?;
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
        if shown > 0 {
            output::note("note: the page holds content, which a later erasure cannot reach");
        }
        match self.output.file() {
            Some(path) => app.report(&summary, |report| {
                report.line(format_args!("{}: {for_people}", path.display()))
            }),
            None => Ok(()),
        }
    }
}

fn offer_to_seal(error: Error, store: &Store, selector: &Selector) -> Error {
    if error.code != Some("not_sealed") || selector.is_empty() {
        return error;
    }
    let mut open = selector.clone();
    open.open = true;
    let open = count(store.select(&open).count(), "chosen episode is", "chosen episodes are");
    error.about(format!(
        "{open} still open; add --seal to seal and include them (a conversation that goes on does so \
         in a linked episode)"
    ))
}

/// Says how to have `episodes` dated, if any has no stamp.
fn note_unstamped(store: &Store, episodes: &[Transcript]) -> Result<()> {
    let is_stamped = |episode: &Transcript| {
        episode.record.log.iter().flat_map(|log| &log.stamps).any(|dated| dated.token.is_some())
    };
    if episodes.iter().all(is_stamped) {
        return Ok(());
    }
    let commands = match store.settings()?.timestamp_authority {
        None => "ctxseal config timestamp_authority digicert && ctxseal log stamp",
        Some(_) => "ctxseal log stamp",
    };
    output::note(
        "note: no authority has stamped this. To date it, run this and write the page again:",
    );
    output::note(format_args!("  {commands}"));
    Ok(())
}
