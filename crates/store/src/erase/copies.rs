//! A turn's copies in its conversation, and the note by which later calls know of an erasure.

use std::collections::{BTreeMap, HashSet};

use astp_context::{Role, Timestamp, Uuid};
use ctxseal_db::{CallKey, Db, EpisodeRow, Place, Shelf};

use super::plan::{Chosen, Plan};
use crate::{
    Batch, Result,
    calls::{
        conversation::Conversation,
        fingerprint::{Fingerprint, Hasher},
        history::{Asked, History},
        intake,
        journal::{self, Event, NotedErasure, Record, Stored},
        keys,
    },
    clock::system_time,
    read::ids::Located,
};

/// The copies of the turns of `plan`, which is not carried out yet. Its own turns may be among them.
pub(super) fn of(db: &Db, plan: &Plan) -> Result<Vec<Uuid>> {
    let episode = &plan.episode;
    if plan.is_whole && db.conversations(&[episode.conversation.unwrap_or(episode.key)])?.len() == 1
    {
        return Ok(Vec::new());
    }
    let ids = Vec::from_iter(plan.turns.iter().map(Located::id));
    copies(db, episode, &ids, plan.chosen)
}

fn copies(db: &Db, episode: &EpisodeRow, ids: &[Uuid], chosen: Chosen) -> Result<Vec<Uuid>> {
    let episodes = db.conversations(&[episode.conversation.unwrap_or(episode.key)])?;
    if episodes.iter().all(|episode| episode.calls == 0) {
        return Ok(Vec::new());
    }
    let history = Conversation::of(db, episode)?.history;
    let named = Vec::from_iter(ids.iter().filter_map(|&id| history.turn_with_id(id)));
    let hasher = Hasher::new(db.secret()?);
    let nothing = hasher.bytes(b"");
    let earlier = turns_of_0_1(db, &hasher, episodes)?;
    let bytes_of = |turn: usize| {
        let print = history.turns[turn].print.iter();
        print
            .flat_map(|print| print.parts.iter().map(|part| part.bytes).chain([print.words]))
            .filter(|&bytes| bytes != nothing)
    };
    let is_reply = |turn: usize| history.turns[turn].noted.role == Role::Assistant;

    let mut taken = originals(&history, &named);
    if chosen == Chosen::ById {
        // An entry may be a reply that was handed to another agent.
        let given = HashSet::<_>::from_iter(
            named.iter().filter(|&&turn| !is_reply(turn)).flat_map(|&turn| bytes_of(turn)),
        );
        taken.extend(
            (0..history.turns.len()).filter(|&turn| {
                is_reply(turn) && bytes_of(turn).any(|bytes| given.contains(&bytes))
            }),
        );
    }
    let mut erased_bytes = HashSet::<_>::from_iter(taken.iter().flat_map(|&turn| bytes_of(turn)));
    let ids = HashSet::<_>::from_iter(ids);
    erased_bytes.extend(earlier.iter().filter(|(id, _)| ids.contains(id)).map(|&(_, bytes)| bytes));
    for (turn, known) in history.turns.iter().enumerate().filter(|&(turn, _)| !is_reply(turn)) {
        let original = known.noted.copy_of.and_then(|id| history.turn_with_id(id));
        // Erasing a whole episode leaves an equal question that was asked anew in another.
        let may_be_copy = chosen == Chosen::ById || known.asked == Asked::Never;
        if original.is_some_and(|original| taken.contains(&original))
            || may_be_copy && bytes_of(turn).any(|bytes| erased_bytes.contains(&bytes))
        {
            taken.insert(turn);
        }
    }
    let mut taken = Vec::from_iter(taken);
    taken.sort_unstable();
    let mut taken = Vec::from_iter(taken.into_iter().map(|turn| history.turns[turn].noted.id));
    if chosen == Chosen::ById {
        taken.extend(
            earlier.iter().filter(|(_, bytes)| erased_bytes.contains(bytes)).map(|&(id, _)| id),
        );
    }
    Ok(taken)
}

/// The turns of the episodes that 0.1.0 began, with the fingerprints that no journal has of them.
fn turns_of_0_1(
    db: &Db,
    hasher: &Hasher,
    episodes: Vec<EpisodeRow>,
) -> Result<Vec<(Uuid, Fingerprint)>> {
    let mut turns = Vec::new();
    for episode in episodes.into_iter().filter(|episode| episode.begun_under < 3) {
        for turn in Plan::of_episode(db, episode)?.turns {
            let content = match &turn {
                Located::Entry(row) => row.kept().content(),
                Located::Node(row) => row.kept().content(),
            };
            if let Some(content) = content {
                turns.push((turn.id(), hasher.bytes(&content.bytes(db)?)));
            }
        }
    }
    Ok(turns)
}

/// These turns, and those that they are copies of.
fn originals(history: &History, turns: &[usize]) -> HashSet<usize> {
    let mut all = HashSet::new();
    for &turn in turns {
        let mut next = Some(turn);
        while let Some(turn) = next.filter(|&turn| all.insert(turn)) {
            next = history.turns[turn].noted.copy_of.and_then(|id| history.turn_with_id(id));
        }
    }
    all
}

/// These turns, and their copies in their conversations: all that erasing them would take.
pub(crate) fn with_copies(db: &Db, ids: &[Uuid]) -> Result<HashSet<Uuid>> {
    let mut by_episode = BTreeMap::<_, Vec<_>>::new();
    for &id in ids {
        by_episode.entry(Located::find(db, id)?.place().1.episode).or_default().push(id);
    }
    let mut all = HashSet::from_iter(ids.iter().copied());
    for (episode, ids) in by_episode {
        all.extend(copies(db, &EpisodeRow::at(db, episode)?, &ids, Chosen::ById)?);
    }
    Ok(all)
}

impl Batch<'_> {
    /// Destroys the fingerprints of the turns of `plan`, and notes the erasure for later calls. Its
    /// labels must not be destroyed yet.
    pub(super) fn note_for_later_calls(&self, plan: &Plan) -> Result<()> {
        let episode = EpisodeRow::at(self.db, plan.episode.key)?;
        let names = intake::names(
            &plan.labels.iter().map(|label| (label.key().into(), label.value().into())).collect(),
        );
        if episode.calls == 0 && names.session.is_none() {
            return Ok(());
        }
        let now = system_time();
        let mut erasure = NotedErasure { took_labels: plan.is_whole, ..NotedErasure::default() };
        self.forget_fingerprints(&episode, plan, &mut erasure)?;
        if plan.chosen == Chosen::BySelector {
            erasure.calls_until = now;
            erasure.turns_until = now;
        } else if episode.begun_under < 3 {
            // It has no journal by which to know its turns again, so only their times tell.
            erasure.turns_until = plan.turns.iter().filter_map(time_of).max();
            erasure.calls_until = erasure.turns_until;
        }
        journal::append(
            self.db,
            episode.key,
            &Record::new(Vec::new(), Event::Erasure(erasure))?,
            &[],
        )?;

        let hasher = Hasher::new(self.db.secret()?);
        let erased_key = keys::erased_session(&hasher, &names, names.subject.is_some());
        for key in keys::session(&hasher, &names).into_iter().chain(erased_key) {
            let place = Place { episode: episode.conversation.unwrap_or(episode.key), position: 0 };
            self.db.insert_call_key(&CallKey { place, key: key.into_bytes(), expires_at: None })?;
        }
        Ok(())
    }

    /// Also tells `erasure` what later calls must know of the turns that lose theirs.
    fn forget_fingerprints(
        &self,
        episode: &EpisodeRow,
        plan: &Plan,
        erasure: &mut NotedErasure,
    ) -> Result<()> {
        let now = system_time();
        let ids = HashSet::<_>::from_iter(plan.turns.iter().map(Located::id));
        let mut journals = journal::read(self.db, &[(episode.key, 0..episode.calls)])?;
        for Stored { mut row, record, mut prints } in
            journals.remove(&episode.key).unwrap_or_default()
        {
            let mut has_changed = false;
            for (turn, print) in record.turns.iter().zip(&mut prints) {
                if !ids.contains(&turn.id) || print.take().is_none() {
                    continue;
                }
                has_changed = true;
                // An earlier call that arrives late may have it as its question, or as its reply.
                if let Some(call) =
                    record.call().filter(|_| turn.copy_of.is_none() && !turn.role.is_setup())
                {
                    erasure.calls_until = erasure.calls_until.max(call.sealed.started_at.min(now));
                }
                if plan.chosen == Chosen::ById
                    && turn.role.is_setup()
                    && !erasure.setup.contains(&turn.role)
                {
                    erasure.setup.push(turn.role);
                }
            }
            if has_changed {
                self.destroy(episode.key, Shelf::Salt, row.fingerprints)?;
                row.fingerprints = journal::keep(self.db, episode.key, &record.turns, &prints)?;
                self.db.update_call(&row)?;
            }
        }
        Ok(())
    }
}

fn time_of(turn: &Located) -> Option<Timestamp> {
    match turn {
        Located::Entry(entry) => Some(entry.provided_at),
        Located::Node(message) => message.written_at,
    }
}
