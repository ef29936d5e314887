use super::{
    Sqlite,
    columns::{columns, value},
};
use crate::{
    Result,
    rows::{EpisodeKey, Ledger, LedgerRow, Place, TipRow},
};

columns!(LedgerRow {
    place in id, intent_id, operation, node_id, committed_at, leaf_hash, pre_state_hash,
    post_state_hash,
});
columns!(TipRow { episode, leaf_count, peaks });

const OF_EPISODE: &str = "ledger WHERE id >= ?1 << 32 AND id < (?1 + 1) << 32";

impl Ledger for Sqlite {
    fn insert_operation(&self, row: &LedgerRow) -> Result<()> {
        self.insert("ledger", row, "").map(drop)
    }

    fn ledger_length(&self, episode: EpisodeKey) -> Result<u64> {
        let sql = format!("SELECT id FROM {OF_EPISODE} ORDER BY id DESC LIMIT 1");
        Ok(self.first(&sql, [episode.0], value::<Place>)?.map_or(0, |last| last.position + 1))
    }

    fn operations(&self, episode: EpisodeKey) -> Result<Vec<LedgerRow>> {
        self.select(&format!("{OF_EPISODE} ORDER BY id"), [episode.0])
    }

    fn tip(&self, episode: EpisodeKey) -> Result<Option<TipRow>> {
        Ok(self.select("tips WHERE episode = ?", [episode.0])?.pop())
    }

    fn set_tip(&self, tip: &TipRow) -> Result<()> {
        let replace =
            "ON CONFLICT DO UPDATE SET leaf_count = excluded.leaf_count, peaks = excluded.peaks";
        self.insert("tips", tip, replace).map(drop)
    }

    fn remove_tip(&self, episode: EpisodeKey) -> Result<()> {
        self.execute("DELETE FROM tips WHERE episode = ?", [episode.0])
    }
}
