//! `erase`.

use std::io::{self, IsTerminal};

use ctxseal_store::{Age, Erased, Erasure, Selector, Store, Uuid};
use serde::Serialize;

use crate::{
    app::App,
    error::{Error, Result, Status},
    input::Input,
    master_keys,
    output::{self, Report, count},
    progress,
    selectors::Selectors,
};

/// A stray word, such as a row's number, must not pass for the start of someone's id.
const SHORTEST_PIPED_ID: usize = 8;

/// Destroy entries and messages, leaving tombstones and every root as it was
///
/// A turn goes with its source, its title and its copies in that conversation. With selectors, every turn
/// and label of those episodes goes. All of it is erased, or none. The authority, request and name go on
/// the tombstones for good, so keep personal data out of them.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  ctxseal erase --label subject=u-17 --dry-run
  ctxseal erase --label subject=u-17 --authority GDPR-Art17 --request dsr-7 --by privacy-desk")]
pub(crate) struct Erase {
    /// The entries and messages, or - to read their ids from standard input
    #[arg(value_name = "ID", conflicts_with_all = ["Selectors", "older_than"])]
    ids: Vec<String>,
    /// The obligation invoked, such as GDPR-Art17
    #[arg(long, required_unless_present = "dry_run")]
    authority: Option<String>,
    /// The request's identifier
    #[arg(long, required_unless_present = "dry_run")]
    request: Option<String>,
    /// Who erases
    #[arg(long, value_name = "WHO", required_unless_present = "dry_run")]
    by: Option<String>,
    /// Turns older than this, such as 180d, or `retention` for that setting. Held episodes are
    /// passed over, and disk space is given back
    #[arg(long, value_name = "AGE")]
    older_than: Option<String>,
    /// List what would go, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    selectors: Selectors,
}

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    erased: Erased,
    dry_run: bool,
}

impl Erase {
    pub(crate) fn run(self, app: &App) -> Result<Status> {
        let mut store = app.store()?;
        let word = |word: &Option<String>| word.clone().unwrap_or_default();
        let erasure = Erasure::under(&word(&self.authority))
            .request(&word(&self.request))
            .by(&word(&self.by))
            .dry_run(self.dry_run);
        let erasure = match self.older_than.as_deref() {
            None => erasure,
            Some("retention") => erasure.older_than(store.retention()?).give_space_back(true),
            Some(age) => erasure.older_than(Age::to_erase_at(age)?).give_space_back(true),
        };
        let erased = if !self.ids.is_empty() {
            let ids = self.resolved_ids(&store)?;
            Some(progress::during("erasing", || store.erase(&ids, &erasure))?)
        } else if io::stdin().is_terminal() && !self.dry_run && !self.yes {
            let selector = self.selector(&store)?;
            let mut spinner = None;
            store.erase_episodes_if(&selector, &erasure, |preview| {
                spinner = is_confirmed(preview).then(|| progress::spinner("erasing"));
                spinner.is_some()
            })?
        } else {
            let selector = self.selector(&store)?;
            Some(progress::during("erasing", || store.erase_episodes(&selector, &erasure))?)
        };
        let Some(erased) = erased else {
            output::note("nothing was erased");
            return Ok(Status::Refused);
        };
        let outcome = Outcome { erased, dry_run: self.dry_run };
        app.report(&outcome, |report| describe(&outcome, report))?;
        if outcome.erased.pending {
            master_keys::note_pending(&store);
        }
        Ok(Status::Done)
    }

    fn selector(&self, store: &Store) -> Result<Selector> {
        self.selectors.in_store(store).map_err(|error| match error.code {
            Some("not_found") => Error::from(ctxseal_store::Error::NoMatch).about(error),
            _ => error,
        })
    }

    fn resolved_ids(&self, store: &Store) -> Result<Vec<Uuid>> {
        let mut ids = Vec::new();
        for word in &self.ids {
            let words =
                if word == "-" { Input::file("-").named(Input::text)? } else { word.clone() };
            // As `jq` prints them without -r, and as a spreadsheet's row has them.
            let words = words.split(|c: char| c.is_whitespace() || "\",".contains(c));
            for prefix in words.filter(|prefix| !prefix.is_empty()) {
                if word == "-" && prefix.len() < SHORTEST_PIPED_ID {
                    return Err(Error::from(format!(
                        "standard input has a word of under {SHORTEST_PIPED_ID} characters, so nothing \
                         was erased; give ids alone, with no row numbers or headings"
                    )));
                }
                ids.push(store.resolve_to_erase(prefix)?);
            }
        }
        if ids.is_empty() {
            return Err("no id was given, so nothing was erased".into());
        }
        Ok(ids)
    }
}

fn is_confirmed(preview: &Erased) -> bool {
    let episodes = count(preview.episodes.len(), "episode", "episodes");
    output::confirm(format_args!("Erase {} in {episodes}, for good?", totals(preview)))
}

/// `2 entries, 1 message`.
pub(crate) fn totals(erased: &Erased) -> String {
    output::entries_and(
        erased.erased.len(),
        &[
            (erased.messages.len(), "message"),
            (erased.sources_forgotten.len(), "source"),
            (erased.labels.len(), "label"),
            (erased.waiting.len(), "waiting call"),
        ],
    )
}

fn describe(Outcome { erased, dry_run, .. }: &Outcome, report: &mut Report) {
    if *dry_run {
        for (kind, ids) in [
            ("entry", &erased.erased),
            ("message", &erased.messages),
            ("source of", &erased.sources_forgotten),
            ("waiting call", &erased.waiting),
        ] {
            for id in ids {
                report.field(kind, id);
            }
        }
        for label in &erased.labels {
            report.field("label", format_args!("{} of {}", label.key, label.episode_id));
        }
    }
    let episodes = count(erased.episodes.len(), "episode", "episodes");
    let verb = if *dry_run { "would erase" } else { "erased" };
    report.field(verb, format_args!("{}, in {episodes}", totals(erased)));
    let mut note = |label, number, one, many, why| {
        if number > 0 {
            report.field(label, format_args!("{}, {why}", count(number, one, many)));
        }
    };
    let same_turns = "of the same turns in their conversation";
    note("among them", erased.copies.len(), "copy", "copies", same_turns);
    note("skipped", erased.gaps_skipped.len(), "gap", "gaps", "with no content to erase");
    note("skipped", erased.held.len(), "episode", "episodes", "held; see `hold list`");
    note("left", erased.labels_kept.len(), "episode's labels", "episodes' labels", "see `label`");
    let may_return = "which would be recorded anew if sent again";
    note("no session id", erased.without_session.len(), "episode", "episodes", may_return);
    let may_be_guessed = "sealed for good, against which a guess can be tested";
    note("left", erased.unsalted_hashes.len(), "unsalted hash", "unsalted hashes", may_be_guessed);
}
