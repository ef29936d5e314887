//! The episode that takes a report: beginning or continuing it, and giving it labels.

use astp_links::{LinkType, NewLink};
use ctxseal_db::{EpisodeKey, EpisodeRow, random};

use super::{
    conversation::Episode,
    directory::Lead,
    intake::{self, IntakeOptions, Whose},
    journal::misfit,
    keys,
    recording::Recording,
};
use crate::{Error, Label, Labels, Result, holds::Holds};

impl Recording<'_> {
    /// Whether a hold asks that an erased conversation be recorded in full.
    pub(super) fn is_held(
        &mut self,
        first: EpisodeKey,
        whose: &Whose,
        agent: &str,
    ) -> Result<bool> {
        let conversation = self.conversations.get(&first).ok_or_else(misfit)?;
        if conversation.history.erasure.is_none() {
            return Ok(false);
        }
        let db = self.batch.db;
        let holds = match &mut self.holds {
            Some(holds) => holds,
            unread => unread.insert(Holds::of(db)?),
        };
        let latest = EpisodeRow::at(db, conversation.latest().key)?;
        Ok(holds.would_cover(&as_labels(&whose.labels)?, agent, self.now)
            || !holds.on(db, &latest)?.is_empty())
    }

    /// Makes sure that a conversation's latest episode is open, or begins a conversation.
    pub(super) fn open(
        &mut self,
        found: Option<EpisodeKey>,
        whose: &Whose,
        agent: &str,
    ) -> Result<EpisodeKey> {
        let IntakeOptions { episode: named, ref author, is_live, .. } = self.intake.options;
        let author = author.as_deref().unwrap_or(agent).to_owned();
        let latest =
            found.and_then(|first| self.conversations.get(&first)).map(|known| known.latest());
        let first = match (found, latest) {
            (_, Some(latest)) if named.is_some_and(|named| named != latest.id) => {
                return Err(Error::Sealed(named.unwrap_or_default()));
            }
            (Some(first), Some(latest))
                if named.is_some()
                    || latest.is_open && latest.has_journal && !latest.lost_labels() =>
            {
                first
            }
            _ => {
                let id = named.unwrap_or_else(random::id);
                let mut episode = Episode::new(self.batch.begin_in(&author, id, found)?, id);
                episode.labels = whose.labels.clone();
                if let Some(sealed) = latest.filter(|latest| !latest.lost_labels()) {
                    self.batch.add_first_link(
                        &NewLink::new(id, LinkType::ContinuesFrom, sealed.id),
                        &author,
                    )?;
                    // Or erasing a person by their label would miss the episodes whose calls do not name them.
                    for (key, value) in &sealed.labels {
                        episode.labels.entry(key.clone()).or_insert_with(|| value.clone());
                    }
                }
                for label in as_labels(&episode.labels)? {
                    self.batch.db.insert_label(episode.key, &label)?;
                }
                if found.is_none() {
                    self.inherit_erasure(&mut episode, whose)?;
                }
                let first = found.unwrap_or(episode.key);
                self.conversations.entry(first).or_default().push(episode);
                self.named = named.and(Some(first));
                first
            }
        };
        self.add_labels(first, whose)?;
        if is_live {
            let now = Some(self.now);
            self.batch.db.update_episode(self.conversations[&first].latest().key, |row| {
                row.active_at = now
            })?;
        }
        Ok(first)
    }

    /// Gives a conversation's episodes the labels that they lack, and lets its session find it. Says
    /// whether they lacked any.
    pub(super) fn add_labels(&mut self, first: EpisodeKey, whose: &Whose) -> Result<bool> {
        let conversation = self.conversations.get_mut(&first).ok_or_else(misfit)?;
        let is_named = |key: &str| matches!(key, "session" | "subject" | "service");
        let last = conversation.episodes.len() - 1;
        let mut has_grown = false;
        for (index, episode) in conversation.episodes.iter_mut().enumerate().rev() {
            // What came before an erasure of labels is no longer this person's.
            if episode.lost_labels() {
                break;
            }
            for (key, value) in
                whose.labels.iter().filter(|(key, _)| index == last || is_named(key))
            {
                if !episode.labels.contains_key(key) {
                    self.batch.db.insert_label(episode.key, &Label::new(key, value)?)?;
                    episode.labels.insert(key.clone(), value.clone());
                    has_grown = true;
                    if key == "session" && index == last && episode.length > 0 {
                        self.named_late.push(first);
                    }
                }
            }
        }

        let lead = Lead { conversation: first, mark: 0 };
        let labelled = intake::names(&conversation.latest().labels);
        let agrees = whose.agrees_with(&conversation.latest().labels);
        for (names, applies) in [
            (&whose.names, agrees || conversation.history.calls.is_empty()),
            (&labelled, has_grown),
        ] {
            if applies && let Some(key) = keys::session(self.hasher, names) {
                self.directory.add(key, lead);
            }
        }
        Ok(has_grown)
    }
}

fn as_labels(labels: &Labels) -> Result<Vec<Label>> {
    labels.iter().map(|(key, value)| Label::new(key, value)).collect()
}
