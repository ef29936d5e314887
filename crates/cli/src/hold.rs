//! `hold`.

use ctxseal_store::Store;
use serde::Serialize;
use serde_json::json;

use crate::{
    app::App,
    error::Result,
    master_keys,
    output::{Report, count},
    selectors::Selectors,
};

/// Keep episodes from being erased
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctxseal hold add case-31 --label subject=u-17")]
pub(crate) enum Hold {
    /// Place a hold on the episodes that the selectors match, now or later
    #[command(after_help = "Example:\n  ctxseal hold add case-31 --since 2026-03-01 --by legal")]
    Add {
        #[command(flatten)]
        order: Order,
        #[command(flatten)]
        selectors: Selectors,
    },
    /// Release a hold
    #[command(after_help = "Example:\n  ctxseal hold release case-31 --by legal")]
    Release(Order),
    /// List the holds in force
    #[command(after_help = "Example:\n  ctxseal hold list")]
    List,
}

#[derive(clap::Args)]
pub(crate) struct Order {
    /// The hold's name. It is audited for good, so keep personal data out of it
    name: String,
    /// Who orders this
    #[arg(long, value_name = "WHO", default_value = "operator")]
    by: String,
}

/// A hold, and how many episodes it covers now.
#[derive(Serialize)]
struct Covering {
    #[serde(flatten)]
    hold: ctxseal_store::Hold,
    episodes: u64,
}

impl Hold {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let mut store = app.store()?;
        match self {
            Self::Add { order, selectors } => {
                let hold =
                    store.place_hold(&order.name, &selectors.in_store(&store)?, &order.by)?;
                let placed = [Covering::of(&store, hold)?];
                app.report(&placed[0], |report| describe(&placed, report))
            }
            Self::Release(Order { name, by }) => {
                store.release_hold(&name, &by)?;
                master_keys::note_pending(&store);
                app.report(&json!({"released": name}), |report| report.field("released", name))
            }
            Self::List => {
                let holds = store.holds()?.into_iter().map(|hold| Covering::of(&store, hold));
                let holds = holds.collect::<Result<Vec<_>>>()?;
                app.report(&json!({"holds": holds}), |report| describe(&holds, report))
            }
        }
    }
}

impl Covering {
    fn of(store: &Store, hold: ctxseal_store::Hold) -> Result<Self> {
        let episodes =
            store.select(&hold.selector).try_fold(0, |seen, next| next.map(|_| seen + 1))?;
        Ok(Self { hold, episodes })
    }
}

fn describe(holds: &[Covering], report: &mut Report) {
    if holds.is_empty() {
        return report.line("no hold is in force");
    }
    report.heading(&["HOLD", "PLACED", "BY", "COVERS", "SELECTORS"]);
    for Covering { hold, episodes } in holds {
        let covers = count(*episodes, "episode", "episodes");
        let chosen = &hold.selector;
        let mut flags = Vec::from_iter(chosen.episodes.iter().map(|id| format!("--episode {id}")));
        flags.extend(chosen.labels.iter().map(|label| format!("--label {label}")));
        flags.extend(chosen.agent.iter().map(|agent| format!("--agent {agent}")));
        flags.extend(chosen.since.map(|since| format!("--since {since}")));
        flags.extend(chosen.until.map(|until| format!("--until {until}")));
        report.row(&[&hold.name, &hold.placed_at, &hold.placed_by, &covers, &flags.join(" ")]);
    }
}
