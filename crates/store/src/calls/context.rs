//! Reading back what each reply had before it.

use std::collections::{HashMap, HashSet};

use astp_context::{
    ChangeTracker, Changes, Outcome, Places, Reply, Role, SealedCall, SeenBy, Text, Timestamp, Uuid,
};
use ctxseal_db::{Db, EpisodeRow};
use serde::Serialize;

use super::journal::{self, CHAPTER, Event, Record, misfit};
use crate::{
    Error, Result, Store, Turn,
    read::{conversation::conversation, episode::Loaded, ids::Located},
};

/// What a reply had before it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Context {
    /// The reply.
    pub reply_id: Uuid,
    /// Its episode.
    pub episode_id: Uuid,
    /// The model's name.
    pub model: Option<Text>,
    /// The model of its author's previous reply, if that was another.
    pub previous_model: Option<Text>,
    /// How the call was seen.
    pub seen_by: SeenBy,
    /// How the call ended.
    pub outcome: Outcome,
    /// The provider's id of the response.
    pub response_id: Option<Text>,
    /// The turns, in order.
    pub turns: Vec<ContextTurn>,
    /// The turns that its author's previous reply had, and this one did not.
    pub left: Vec<Turn>,
}

/// A turn as it stood in a context. [`Store::content_in_context`] gives its bytes.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ContextTurn {
    /// The turn.
    pub turn: Turn,
    /// What it was to the model.
    pub role: Role,
    /// Which parts of an earlier reply were sent back, if not all.
    pub parts: Option<Vec<u64>>,
    /// Whether the request only named it, as history that the provider holds.
    pub held_by_provider: bool,
    /// How it stands to the previous reply of the same agent.
    pub change: Change,
}

encoding::vocabulary! {
    /// How a turn of a context stands to the previous reply of the same agent.
    Change {
        /// The agent had it for the first time.
        New = "new",
        /// The previous reply had it too.
        Kept = "kept",
        /// It had left, and was there again.
        CameBack = "came_back",
    }
}

/// What a reader of an episode should know besides its turns.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Notes {
    /// For each reply to a call, how its context differs from the one before.
    pub changes: HashMap<Uuid, Changes>,
    /// The calls that failed or have not ended, under the last turn that was recorded by then.
    calls_without_reply: HashMap<Uuid, Vec<CallWithoutReply>>,
}

/// A call that failed, was abandoned, or has not ended.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CallWithoutReply {
    /// The agent that made it.
    pub agent: Text,
    /// The model's name.
    pub model: Option<Text>,
    /// What became of it.
    pub outcome: Outcome,
    /// When the request was sent.
    pub started_at: Option<Timestamp>,
}

impl Notes {
    /// The calls with no reply that were recorded right after this turn.
    pub fn calls_without_reply_after(&self, turn_id: Uuid) -> &[CallWithoutReply] {
        self.calls_without_reply.get(&turn_id).map_or(&[], Vec::as_slice)
    }
}

/// An episode's journal, and the places in it.
pub(crate) struct Calls {
    records: Vec<Record>,
    pub places: Places,
}

impl Calls {
    pub(crate) fn of(db: &Db, episode: &EpisodeRow) -> Result<Self> {
        let records = journal::records(db, episode)?;
        let mut places = Places::default();
        for chapter in records.chunks(CHAPTER as usize) {
            let calls = chapter.iter().filter_map(Record::call);
            let listed = Vec::from_iter(
                calls.flat_map(|call| call.places.iter().map(journal::NotedPlace::listed)),
            );
            places.merge(Places::new(&listed).ok_or_else(misfit)?);
        }
        Ok(Self { records, places })
    }

    /// Checks that the journal is whole, names only the episode's turns, and has each reply's context.
    pub(crate) fn confirm(db: &Db, episode: &EpisodeRow, loaded: &Loaded) -> Result<()> {
        let entries = loaded.episode.entries.iter().map(|entry| entry.entry_id);
        let ids =
            HashSet::<_>::from_iter(entries.chain(loaded.messages.iter().map(|row| row.node_id)));
        let fits = |calls: Self| {
            let turns = calls.records.iter().flat_map(|record| &record.turns);
            let mut runs =
                loaded.messages.iter().flat_map(|row| &row.call).flat_map(|call| &call.context);
            calls.records.len() as u64 == episode.calls
                && turns.map(|turn| turn.id).all(|id| ids.contains(&id))
                && runs.all(|&run| calls.places.end_of(run).is_some())
        };
        match Self::of(db, episode).map(fits) {
            Ok(false) | Err(Error::Damaged(_)) => {
                let id = episode.episode_id;
                Err(Error::Damaged(format!("the journal of episode {id} does not fit its turns")))
            }
            read => read.map(drop),
        }
    }

    /// Visits each reply with its changes, in order, for as long as `visit` says to go on.
    fn follow(&self, mut visit: impl FnMut(Uuid, Changes) -> bool) -> Result<()> {
        let mut tracker = ChangeTracker::new(&self.places);
        for record in &self.records {
            let Some(call) = record.call() else { continue };
            for reply in record.added().iter().filter(|turn| turn.role == Role::Assistant) {
                if !visit(reply.id, tracker.next(&call.agent, &call.sealed).ok_or_else(misfit)?) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

/// The episode of a reply, and the call that it answered.
pub(crate) fn call_of(db: &Db, reply_id: Uuid) -> Result<(EpisodeRow, SealedCall)> {
    let Located::Node(row) = Located::find(db, reply_id)? else {
        return Err(Error::NoContext(
            reply_id,
            "is no reply, but something that an agent was given",
        ));
    };
    let call = row.message().ok().and_then(|message| message.call().cloned());
    let unknown =
        "comes from a transcript or from version 0.1.0, so what it had before it is unknown";
    Ok((EpisodeRow::at(db, row.place.episode)?, call.ok_or(Error::NoContext(reply_id, unknown))?))
}

impl Store {
    /// What the model had before it when it wrote this reply.
    pub fn context(&self, reply_id: Uuid) -> Result<Context> {
        self.read(|db| {
            let (episode, call) = call_of(db, reply_id)?;
            let calls = Calls::of(db, &episode)?;
            let mut changes = Changes::default();
            calls.follow(|id, latest| {
                changes = latest;
                id != reply_id
            })?;

            let all = conversation(db, episode.episode_id)?;
            let by_id = HashMap::<_, _>::from_iter(all.iter().map(|turn| (turn.id, turn)));
            let turn = |id: &Uuid| by_id.get(id).copied().cloned().ok_or_else(misfit);
            let mut change_of = HashMap::new();
            change_of.extend(changes.new.iter().map(|id| (id, Change::New)));
            change_of.extend(changes.came_back.iter().map(|id| (id, Change::CameBack)));

            let mut turns = Vec::new();
            for place in calls.places.context(&call.context).ok_or_else(misfit)? {
                turns.push(ContextTurn {
                    turn: turn(&place.turn_id)?,
                    role: place.role,
                    parts: place.parts.clone(),
                    held_by_provider: place.held_by_provider,
                    change: change_of.get(&place.turn_id).copied().unwrap_or(Change::Kept),
                });
            }
            Ok(Context {
                reply_id,
                episode_id: episode.episode_id,
                model: call.model,
                previous_model: changes.previous_model.clone(),
                seen_by: call.seen_by,
                outcome: call.outcome,
                response_id: call.response_id,
                turns,
                left: changes.left.iter().map(turn).collect::<Result<_>>()?,
            })
        })
    }

    /// As [`Self::content`], but of an earlier reply only the parts that were sent back.
    pub fn content_in_context(&self, turn: &ContextTurn) -> Result<Option<Vec<u8>>> {
        let content = if turn.turn.held { self.content(turn.turn.id)? } else { None };
        match (content, &turn.parts) {
            (Some(text), Some(parts)) => {
                Ok(Some(Reply::select(&text, parts).ok_or_else(misfit)?.into()))
            }
            (content, _) => Ok(content),
        }
    }

    /// How the context changed from reply to reply in an episode, and which calls have no reply.
    pub fn notes(&self, episode_id: Uuid) -> Result<Notes> {
        let calls = self.read(|db| Calls::of(db, &EpisodeRow::get(db, episode_id)?))?;
        let mut notes = Notes::default();
        calls.follow(|id, changes| {
            notes.changes.insert(id, changes);
            true
        })?;

        let finished = journal::finished(&calls.records);
        let mut last_turn = None;
        for record in &calls.records {
            last_turn = record.added().last().or(last_turn);
            let (Event::Call(call), Some(after)) = (&record.event, last_turn) else { continue };
            let has_reply = |role| matches!(role, Role::Assistant | Role::MissingReply);
            if !finished.contains(&record.tag)
                && !record.added().iter().any(|turn| has_reply(turn.role))
            {
                notes.calls_without_reply.entry(after.id).or_default().push(CallWithoutReply {
                    agent: call.agent.clone(),
                    model: call.sealed.model.clone(),
                    outcome: call.sealed.outcome,
                    started_at: call.sealed.started_at,
                });
            }
        }
        Ok(notes)
    }
}
