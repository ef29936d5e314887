//! The options that choose episodes, which mean the same in every command.

use ctxseal_store::{Kind, Label, Period, Selector, Store};

use crate::error::Result;

#[derive(clap::Args)]
#[command(next_help_heading = "Choosing episodes (all must hold)")]
pub(crate) struct Selectors {
    /// This episode; repeat it for several
    #[arg(long = "episode", value_name = "ID")]
    episodes: Vec<String>,
    /// Those with this label
    #[arg(long = "label", value_name = "KEY=VALUE")]
    labels: Vec<Label>,
    /// Those that this agent began or took part in
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Those whose first turn is at or after this time. A date alone is a whole UTC day
    #[arg(long, value_name = "TIME")]
    since: Option<Period>,
    /// Those whose first turn is at or before this time or day
    #[arg(long, value_name = "TIME")]
    until: Option<Period>,
}

impl Selectors {
    pub(crate) fn in_store(&self, store: &Store) -> Result<Selector> {
        let mut selector = Selector::default();
        let episodes = self.episodes.iter().map(|prefix| store.resolve(Kind::Episode, prefix));
        selector.episodes = episodes.collect::<Result<_, _>>()?;
        selector.labels = self.labels.clone();
        selector.agent = self.agent.clone();
        selector.since = self.since;
        selector.until = self.until;
        Ok(selector)
    }
}
