//! Calls whose request is on record, and whose end never came.

use astp_context::{Given, Outcome, Role};
use ctxseal_db::{EpisodeKey, EpisodeRow};

use super::journal::{self, Record};
use crate::{Batch, Prepared, Result};

impl Batch<'_> {
    /// Adds a gap for the reply of each such call in those of these episodes that are still open.
    pub(crate) fn declare_missing_replies(&self, episodes: &[EpisodeKey]) -> Result<()> {
        let mut episodes = self.db.episodes_at(episodes)?;
        episodes.retain(|episode| episode.calls > 0 && episode.status().admits_content());
        let spans = Vec::from_iter(episodes.iter().map(|episode| (episode.key, 0..episode.calls)));
        let mut rows = self.db.calls_within(&spans)?;
        rows.sort_by_key(|row| row.place);
        for rows in rows.chunk_by(|one, next| one.place.episode == next.place.episode) {
            let records = rows.iter().map(journal::parse).collect::<Result<Vec<_>>>()?;
            let finished = journal::finished(&records);
            let unfinished = records.iter().filter(|record| !finished.contains(&record.tag));
            for call in unfinished.filter_map(Record::call) {
                if call.sealed.outcome == Outcome::Pending {
                    let mut provision = Given::gap(Role::MissingReply).provision;
                    provision.provided_to = call.agent.clone();
                    let episode = EpisodeRow::at(self.db, rows[0].place.episode)?;
                    self.recorder(episode.episode_id)?
                        .provide(&Prepared::incomplete(provision)?)?;
                }
            }
        }
        Ok(())
    }
}
