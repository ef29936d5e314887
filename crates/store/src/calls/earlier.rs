//! What a store of version 0.1.0 knew of calls and sessions.

use astp_context::{Call, Part, Timestamp};
use ctxseal_db::{CallKey, Db, EpisodeKey, EpisodeRow, ErasureNote, Place, Track};
use hashbrown::HashSet;

use super::{
    fingerprint::{Fingerprint, Hasher},
    intake, keys,
};
use crate::{Batch, RECORDER, Result};

/// The ids of those `calls` that 0.1.0 recorded. It kept a hash of each.
pub(super) fn recorded_calls(batch: &Batch, calls: &[&Call]) -> Result<HashSet<String>> {
    let ids = Vec::from_iter(calls.iter().filter_map(|call| call.id.as_ref()));
    let key = |id: &&String| {
        let hash = encoding::sha3([&b"c"[..], &[0; 16], id.as_bytes()].concat()).0;
        std::array::from_fn(|index| hash[index])
    };
    let notes = batch.recall_all(&Vec::from_iter(ids.iter().map(key)))?;
    Ok(ids
        .into_iter()
        .zip(notes)
        .filter(|(_, note)| note.is_some())
        .map(|(id, _)| id.clone())
        .collect())
}

/// The replies that 0.1.0 recorded in one conversation. Only they tell which calls of a log with no ids
/// it had.
#[derive(Debug)]
pub(super) struct EarlierReplies {
    /// Each one's time, and its fingerprint unless the text is erased or was not kept.
    replies: Vec<(Option<Timestamp>, Option<Fingerprint>)>,
    /// How many of them the log has gone past.
    passed: usize,
}

impl EarlierReplies {
    pub(super) fn of(db: &Db, hasher: &Hasher, first: EpisodeKey) -> Result<Self> {
        let mut replies = Vec::new();
        for episode in db.conversations(&[first])? {
            if episode.begun_under >= 3 {
                continue;
            }
            for row in episode.nodes(db, Track::Segments)? {
                if row.author != RECORDER {
                    let text = row.kept().content().map(|content| content.bytes(db)).transpose()?;
                    replies.push((row.written_at, text.map(|text| hasher.bytes(&text))));
                }
            }
        }
        Ok(Self { replies, passed: 0 })
    }

    /// Takes the log's next call, and says whether the reply in its place is its own. After an erasure, one
    /// that cannot be compared counts as that too.
    pub(super) fn take(&mut self, hasher: &Hasher, call: &Call, had_erasure: bool) -> bool {
        let echoes = call.history.iter().filter(|part| matches!(part, Part::Echo(_))).count();
        let index = self.passed.max(echoes);
        let Some(&(written_at, recorded)) = self.replies.get(index) else { return false };
        let Some(reply) = call.replies.first() else { return had_erasure };
        self.passed = index + 1;
        // 0.1.0 wrote a reply with tool calls in another form.
        let has_same_time =
            written_at.is_some() && [call.started_at, call.ended_at].contains(&written_at);
        has_same_time
            || recorded
                .map_or(had_erasure, |print| print == hasher.bytes(reply.message_text().as_bytes()))
    }
}

impl Batch<'_> {
    /// Lets the sessions of a migrated store find their episodes, and know what was erased in them.
    pub(crate) fn adopt_sessions(&self) -> Result<()> {
        const PAGE: usize = 256;
        let db = self.db;
        let hasher = Hasher::new(db.secret()?);
        let episode_ids =
            Vec::from_iter(db.labels_with_key("session")?.into_iter().map(|(id, _)| id));
        for (index, &episode_id) in episode_ids.iter().enumerate() {
            if index % PAGE == 0 {
                self.load(&episode_ids[index..episode_ids.len().min(index + PAGE)])?;
            }
            let episode = EpisodeRow::get(db, episode_id)?.key;
            let Some(key) = keys::session(&hasher, &intake::names(&self.labels(episode_id)?))
            else {
                continue;
            };
            db.insert_call_key(&CallKey {
                place: Place { episode, position: 0 },
                key: key.into_bytes(),
                expires_at: None,
            })?;

            let erased_at = db.erasures(episode)?.iter().map(|row| row.erased_at).max();
            if erased_at.is_some() {
                let (calls_until, turns_until) = (erased_at, erased_at);
                db.note_erased(
                    episode,
                    &ErasureNote { calls_until, turns_until, ..ErasureNote::default() },
                )?;
            }
        }
        Ok(())
    }
}
