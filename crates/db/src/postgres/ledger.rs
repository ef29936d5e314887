use std::slice;

use super::{Postgres, columns::columns};
use crate::{
    Result,
    rows::{EpisodeKey, Ledger, LedgerRow, TipRow},
};

columns!(LedgerRow at place {
    intent_id, operation, node_id, committed_at, leaf_hash, pre_state_hash, post_state_hash,
});
columns!(TipRow { episode, leaf_count, peaks });

impl Ledger for Postgres {
    fn insert_operation(&self, row: &LedgerRow) -> Result<()> {
        self.locked(row.place.episode, |locked| locked.ledger_length = row.place.position + 1)?;
        self.defer(0, |unsent| unsent.ledger.push(row.clone()))
    }

    fn ledger_length(&self, episode: EpisodeKey) -> Result<u64> {
        if self.is_writing() {
            return self.locked(episode, |locked| locked.ledger_length);
        }
        self.one(
            "SELECT coalesce(max(position) + 1, 0) FROM ledger WHERE episode = $1",
            &[&episode],
        )
    }

    fn operations(&self, episode: EpisodeKey) -> Result<Vec<LedgerRow>> {
        self.select("ledger WHERE episode = $1 ORDER BY position", &[&episode])
    }

    fn tip(&self, episode: EpisodeKey) -> Result<Option<TipRow>> {
        Ok(self.select("tips WHERE episode = $1", &[&episode])?.pop())
    }

    fn set_tip(&self, tip: &TipRow) -> Result<()> {
        let replace = "ON CONFLICT (episode) DO UPDATE SET leaf_count = excluded.leaf_count, peaks = excluded.peaks";
        self.insert("tips", slice::from_ref(tip), replace).map(drop)
    }

    fn remove_tip(&self, episode: EpisodeKey) -> Result<()> {
        self.execute("DELETE FROM tips WHERE episode = $1", &[&episode])
    }
}
