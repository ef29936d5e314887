//! Going through the erasures of a whole store.

use std::collections::BTreeMap;

use astp_context::Uuid;
use ctxseal_db::{Db, EpisodeRow, ErasureRow, Track};
use encoding::nfc;
use serde::Serialize;

use crate::{ErasureNote, Result, Store, TurnKind, read::ids::Located};

/// How many turns are held at once.
const PAGE: u64 = 4096;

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

/// Whether the request that something `names` is the one that is `wanted`, or any will do.
pub(super) fn is_of_request(wanted: Option<&str>, names: &str) -> bool {
    wanted.is_none_or(|wanted| nfc(wanted) == nfc(names))
}

/// The episodes that have a tombstone of that request, oldest first.
pub(super) fn episodes_of_request(
    db: &Db,
    request_id: Option<&str>,
) -> Result<impl Iterator<Item = Result<EpisodeRow>>> {
    let keys = db.episodes_erased_under(&|names| is_of_request(request_id, names))?;
    Ok(keys.into_iter().map(|key| EpisodeRow::at(db, key)))
}

/// Has `visit` see each turn of an episode, with its erasure if that was of the request.
pub(super) fn each_turn(
    db: &Db,
    episode: &EpisodeRow,
    request_id: Option<&str>,
    mut visit: impl FnMut(Located, Option<ErasureRow>) -> Result<()>,
) -> Result<()> {
    for &track in Track::ALL {
        for start in (0..db.track_length(episode.key, track)?).step_by(PAGE as usize) {
            let page = start..start + PAGE;
            let mut erasures = BTreeMap::new();
            for row in db.erasures_within(episode.key, track, page.clone())? {
                if is_of_request(request_id, &row.request_id) {
                    erasures.insert(row.place, row);
                }
            }
            let turns: Vec<_> = match track {
                Track::Entries => {
                    db.entries(episode.key, page)?.into_iter().map(Located::Entry).collect()
                }
                _ => db.nodes(episode.key, track, page)?.into_iter().map(Located::Node).collect(),
            };
            for turn in turns {
                let erasure = erasures.remove(&turn.place().1);
                visit(turn, erasure)?;
            }
        }
    }
    Ok(())
}

impl Store {
    /// What was erased under one request, or under any, oldest episode first.
    pub fn erasures(&self, request_id: Option<&str>) -> Result<Vec<ErasureSummary>> {
        self.read(|db| {
            let pending = db.pending_erasures()?;
            let mut all = Vec::new();
            for episode in episodes_of_request(db, request_id)? {
                let episode = episode?;
                each_turn(db, &episode, request_id, |turn, erasure| {
                    let Some(row) = erasure else { return Ok(()) };
                    all.push(ErasureSummary {
                        id: turn.id(),
                        kind: if row.track == Track::Entries {
                            TurnKind::Entry
                        } else {
                            TurnKind::Message
                        },
                        episode_id: episode.episode_id,
                        note: ErasureNote::of(&row),
                        pending: pending.contains(&(row.track, row.place)),
                    });
                    Ok(())
                })?;
            }
            Ok(all)
        })
    }
}
