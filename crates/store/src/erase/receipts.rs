//! The erasures of a whole store, as a list and as a receipt.

use astp_context::{ErasureReceipt, Uuid};
use ctxseal_db::{Db, EpisodeRow, ErasureRow};
use encoding::nfc;
use serde::Serialize;

use crate::{
    ErasureNote, Error, Result, Store, TurnKind,
    log::Prover,
    read::{entry::Binder, ids::Located},
};

/// One erased entry or message. It holds nothing of what was erased.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ErasureSummary {
    /// The entry or message.
    pub id: Uuid,
    /// Which of the two it is.
    pub kind: TurnKind,
    /// Its episode.
    pub episode_id: Uuid,
    /// When, why and by whom.
    #[serde(flatten)]
    pub note: ErasureNote,
    /// Whether old files could still yield it. In PostgreSQL that lasts until the master key is
    /// rotated and the old one destroyed. Otherwise it is final.
    pub pending: bool,
}

/// Has `visit` see the erasures of one request, or of all, an episode at a time.
fn by_episode(
    db: &Db,
    request_id: Option<&str>,
    mut visit: impl FnMut(&EpisodeRow, Vec<(&ErasureRow, Located)>) -> Result<()>,
) -> Result<()> {
    let request_id = request_id.map(nfc);
    let is_wanted =
        |row: &ErasureRow| request_id.as_ref().is_none_or(|id| *id == nfc(&row.request_id));
    let mut rows = db.erasures_where(&is_wanted)?;
    rows.sort_by_key(|row| (row.place.episode, row.track, row.place));
    for rows in rows.chunk_by(|one, next| one.place.episode == next.place.episode) {
        let erased = rows.iter().map(|row| Ok((row, Located::at(db, row.track, row.place)?)));
        visit(&EpisodeRow::at(db, rows[0].place.episode)?, erased.collect::<Result<_>>()?)?;
    }
    Ok(())
}

impl Store {
    /// What was erased under one request, or under any, oldest episode first.
    pub fn erasures(&self, request_id: Option<&str>) -> Result<Vec<ErasureSummary>> {
        let mut all = Vec::new();
        self.read(|db| {
            let pending = db.pending_erasures()?;
            by_episode(db, request_id, |episode, erased| {
                all.extend(erased.into_iter().map(|(row, turn)| {
                    let (id, kind) = match turn {
                        Located::Entry(entry) => (entry.entry_id, TurnKind::Entry),
                        Located::Node(message) => (message.node_id, TurnKind::Message),
                    };
                    let pending = pending.contains(&(row.track, row.place));
                    ErasureSummary {
                        id,
                        kind,
                        episode_id: episode.episode_id,
                        note: ErasureNote::of(row),
                        pending,
                    }
                }));
                Ok(())
            })
        })?;
        Ok(all)
    }

    /// One document with the tombstones of those erasures, and the proof that the log holds each.
    pub fn receipt(&self, request_id: Option<&str>) -> Result<ErasureReceipt> {
        self.read_log(|db| {
            let pending = db.pending_erasures()?;
            let (mut receipt, mut prover) = (ErasureReceipt::new(request_id), Prover::new(db)?);
            let mut leaves_of_messages = Vec::new();
            by_episode(db, request_id, |episode, erased| {
                let (episode_id, mut binder) = (episode.episode_id, Binder::new(db, episode));
                let mut codicils = Vec::new();
                let entries_before = receipt.entries.len();
                for (row, turn) in erased {
                    receipt
                        .pending
                        .extend(pending.contains(&(row.track, row.place)).then(|| turn.id()));
                    codicils.push(match turn {
                        Located::Node(message) => receipt
                            .messages
                            .push_mut(row.of_message(episode_id, &message))
                            .codicil(),
                        Located::Entry(entry) => {
                            let hash = match (&episode.seal, row.entry_hash) {
                                (Some(_), _) => binder.hash(&entry)?,
                                (None, Some(provisional)) => provisional.into(),
                                // Under schema 1, only the seal gave an erased entry its tombstone.
                                (None, None) => return Err(Error::NotSealed(episode_id)),
                            };
                            let tombstone = row.of_entry(episode_id, entry.entry_id, hash);
                            receipt.entries.push_mut(tombstone.into()).tombstone.codicil()
                        }
                    });
                }
                let mut leaves = prover.erasures(&codicils)?;
                leaves_of_messages.extend(leaves.drain(receipt.entries.len() - entries_before..));
                receipt.log.erasures.extend(leaves);
                Ok(())
            })?;
            receipt.log.erasures.extend(leaves_of_messages);
            receipt.log.stamps = prover.stamps()?;
            let is_empty = receipt.log.erasures.is_empty();
            if is_empty { Err(Error::NothingErased) } else { Ok(receipt) }
        })
    }
}
