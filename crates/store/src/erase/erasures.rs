//! Going through the erasures of a whole store.

use std::collections::HashMap;

use astp_context::Uuid;
use ctxseal_db::{Db, EpisodeRow, ErasureRequest, ErasureRow, Place, Track};
use encoding::nfc;
use serde::Serialize;

use crate::{
    ErasureNote, Result, Store, TurnKind,
    read::{entry::Binder, ids::Located},
};

/// How many erasures are held at once.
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

/// Has `visit` see each turn on these tracks of an episode, with its erasure if that was of the request.
pub(super) fn each_turn(
    db: &Db,
    episode: &EpisodeRow,
    request_id: Option<&str>,
    tracks: &[Track],
    mut visit: impl FnMut(Located, Option<ErasureRow>) -> Result<()>,
) -> Result<()> {
    let mut page = HashMap::new();
    Located::each(db, episode.key, tracks, |turn| {
        let (track, Place { position, .. }) = turn.place();
        if turn.is_erased() && !page.contains_key(&(track, position)) {
            let rows = db.erasures_within(episode.key, track, position..position + PAGE)?;
            page = rows.into_iter().map(|row| ((track, row.place.position), row)).collect();
        }
        let erasure = page.remove(&(track, position));
        visit(turn, erasure.filter(|row| is_of_request(request_id, &row.request_id)))
    })
}

/// Has `visit` see each turn on these tracks that was erased under the request, oldest episode first.
pub(super) fn each_erased(
    db: &Db,
    request_id: Option<&str>,
    tracks: &[Track],
    mut visit: impl FnMut(&mut Binder, Located, ErasureRow) -> Result<()>,
) -> Result<()> {
    for episode in episodes_of_request(db, request_id)? {
        let episode = episode?;
        let mut binder = Binder::new(db, &episode);
        each_turn(db, &episode, request_id, tracks, |turn, erasure| match erasure {
            Some(erasure) => visit(&mut binder, turn, erasure),
            None => Ok(()),
        })?;
    }
    Ok(())
}

impl Store {
    /// What was erased under one request, or under any, oldest episode first.
    pub fn erasures(&self, request_id: Option<&str>) -> Result<Vec<ErasureSummary>> {
        self.read(|db| {
            let is_pending = db.pending_erasures()?;
            let mut all = Vec::new();
            each_erased(db, request_id, Track::ALL, |binder, turn, row| {
                let is_entry = row.track == Track::Entries;
                all.push(ErasureSummary {
                    id: turn.id(),
                    kind: if is_entry { TurnKind::Entry } else { TurnKind::Message },
                    episode_id: binder.episode.episode_id,
                    pending: is_pending(&row),
                    note: row.into(),
                });
                Ok(())
            })?;
            Ok(all)
        })
    }

    /// The totals of one request to erase, or of each, latest first.
    pub fn erasure_requests(&self, request_id: Option<&str>) -> Result<Vec<ErasureRequest>> {
        let mut requests = self.read(|db| db.erasure_requests())?;
        requests.retain(|request| is_of_request(request_id, &request.request_id));
        Ok(requests)
    }
}
