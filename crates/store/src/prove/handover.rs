//! Whole episodes with their content, for an evidence page.

use std::collections::{BTreeMap, HashSet};

use astp_context::{Opening, Transcript, Uuid};
use astp_links::LinkType;
use ctxseal_db::{Db, EpisodeRow};

use super::{export::full_proof, intact};
use crate::{
    Error, Kind, Result, Selector, Store,
    erase::copies::with_copies,
    read::{episode::Loaded, ids::Located},
};

/// What a page still has room for.
#[derive(Clone, Copy)]
struct Room {
    turns: u64,
    bytes: u64,
}

/// The most that a browser opens with ease.
const ONE_PAGE: Room = Room { turns: 50_000, bytes: 32 << 20 };
const TOO_MANY_TURNS: &str = "these episodes have more than the 50,000 turns that one page takes; \
    narrow them with --episode, --label, --since or --until, or use `prove` for single turns";
const TOO_MUCH_CONTENT: &str = "these episodes hold more than the 32 MiB of content that one page takes; \
    narrow them with --episode, --label, --since or --until, or leave turns out with --withhold or --only";

/// Which turns to reveal. The default is all that the store holds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reveal {
    /// Not these entries and messages, nor their copies.
    pub withhold: HashSet<Uuid>,
    /// None but these, unless it is empty.
    pub only: HashSet<Uuid>,
}

impl Reveal {
    fn withholds(&self, id: Uuid) -> bool {
        self.withhold.contains(&id) || !(self.only.is_empty() || self.only.contains(&id))
    }
}

/// All that an evidence page is made from.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Handover {
    /// The chosen episodes, in the order of their times.
    pub episodes: Vec<Transcript>,
    /// For each of them that continues another of them, that other.
    pub continues: BTreeMap<Uuid, Uuid>,
    /// The labels that they were chosen by, as `KEY=VALUE`.
    pub labels: Vec<String>,
    /// The store's log policy, if it has one.
    pub policy: Option<String>,
}

impl Store {
    /// The chosen episodes, all of which must be sealed, with what their page says about them. An empty
    /// `selector` chooses those that hold the turns of [`Reveal::only`].
    pub fn handover(&self, selector: &Selector, reveal: &Reveal) -> Result<Handover> {
        self.handover_within(ONE_PAGE, selector, reveal)
    }

    fn handover_within(
        &self,
        room: Room,
        selector: &Selector,
        reveal: &Reveal,
    ) -> Result<Handover> {
        let mut episodes = Vec::new();
        let mut continues = BTreeMap::new();
        self.read_log(|db| {
            let rows = chosen(db, selector, reveal, room.turns)?;
            let ids = HashSet::<_>::from_iter(rows.iter().map(|row| row.episode_id));
            let named = Vec::from_iter(reveal.withhold.iter().copied());
            let reveal = Reveal { withhold: with_copies(db, &named)?, only: reveal.only.clone() };
            let mut bytes_left = room.bytes;
            let mut can_sign = true;
            for row in &rows {
                let proof =
                    &mut episodes.push_mut(transcript(db, row, &reveal, &mut bytes_left)?).record;
                if can_sign {
                    proof.log = self.logged(row, proof.codicils.as_deref().unwrap_or_default())?;
                    can_sign = proof.log.is_some();
                }
                for link in db.links(Some(row.episode_id))?.into_iter().map(|tracked| tracked.link)
                {
                    if link.link_type == LinkType::ContinuesFrom
                        && ids.contains(&link.target_episode)
                    {
                        continues.insert(row.episode_id, link.target_episode);
                    }
                }
            }
            Ok(())
        })?;
        for transcript in &episodes {
            intact(&transcript.check())?;
        }
        let labels = selector.labels.iter().map(ToString::to_string).collect();
        Ok(Handover { episodes, continues, labels, policy: self.public_policy()? })
    }
}

fn chosen(
    db: &Db,
    selector: &Selector,
    reveal: &Reveal,
    max_turns: u64,
) -> Result<Vec<EpisodeRow>> {
    let episode_of =
        |id| Ok(EpisodeRow::at(db, Located::find(db, id)?.place().1.episode)?.episode_id);
    let mut selector = selector.clone();
    if selector.is_empty() {
        selector.episodes = reveal.only.iter().copied().map(episode_of).collect::<Result<_>>()?;
    }
    selector.require_a_condition()?;
    let mut rows = Vec::new();
    let mut turns = 0;
    for row in selector.rows(db)? {
        let counts = rows.push_mut(row?).counts(db)?;
        turns += counts.entries + counts.segments + counts.signals;
        if turns > max_turns {
            return Err(Error::BadValue(TOO_MANY_TURNS));
        }
    }
    if rows.is_empty() {
        return Err(Error::BadValue(
            "no episode matches; `list` with the same options shows what does",
        ));
    }
    // An id from elsewhere is a slip, by which the turn that was meant would be revealed.
    let episodes: HashSet<_> = rows.iter().map(|row| row.episode_id).collect();
    for &id in reveal.withhold.iter().chain(&reveal.only) {
        if !episodes.contains(&episode_of(id)?) {
            return Err(Kind::Turn.not_found(format_args!("{id} in the episodes chosen")));
        }
    }
    rows.sort_by_key(EpisodeRow::time);
    Ok(rows)
}

fn transcript(
    db: &Db,
    row: &EpisodeRow,
    reveal: &Reveal,
    bytes_left: &mut u64,
) -> Result<Transcript> {
    let loaded = Loaded::of(db, row)?;
    let entries =
        loaded.episode.entries.iter().map(|entry| entry.entry_id).zip(loaded.kept.iter().copied());
    let turns = entries.chain(loaded.messages.iter().map(|node| (node.node_id, node.kept())));
    let mut openings = Vec::new();
    for (id, kept) in turns.filter(|(id, _)| !reveal.withholds(*id)) {
        let Some(content) = kept.content() else { continue };
        *bytes_left = bytes_left
            .checked_sub(content.length.into())
            .ok_or(Error::BadValue(TOO_MUCH_CONTENT))?;
        openings.push(Opening { id, salt: kept.salt(db)?, content: content.bytes(db)? });
    }
    Ok(Transcript::new(full_proof(db, row, loaded)?, openings, |id| reveal.withholds(id)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{EntryType, Posture, Provision};

    #[test]
    fn a_page_takes_what_it_has_room_for_and_withheld_content_needs_none() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::open(folder.path()).unwrap();
        let episode = store.begin("agent").unwrap();
        let entry =
            store.provide(episode, Provision::new(EntryType::External, "agent"), "four").unwrap();
        store.message(episode, "agent", "two").unwrap();
        store.seal(episode, Posture::None).unwrap();

        let selector = Selector { episodes: vec![episode], ..Selector::default() };
        let refusal = |turns, bytes, withhold: &[Uuid]| {
            let reveal =
                Reveal { withhold: withhold.iter().copied().collect(), ..Reveal::default() };
            store
                .handover_within(Room { turns, bytes }, &selector, &reveal)
                .err()
                .map(|error| error.to_string())
        };
        assert_eq!(refusal(2, 7, &[]), None);
        assert_eq!(refusal(1, 7, &[]).as_deref(), Some(TOO_MANY_TURNS));
        assert_eq!(refusal(2, 6, &[]).as_deref(), Some(TOO_MUCH_CONTENT));
        assert_eq!(refusal(2, 3, &[entry]), None);
    }
}
