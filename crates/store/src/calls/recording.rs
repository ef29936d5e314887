//! One batch of reports, and loading the conversations that they may concern.

use astp_context::{Call, Excerpt, ParentSpan, Report, Timestamp, Uuid};
use ctxseal_db::EpisodeKey;
use hashbrown::{HashMap, HashSet};

use super::{
    conversation::{self, Conversation, Conversations},
    directory::{Directory, Lead},
    earlier,
    fingerprint::Hasher,
    intake::{Intake, Transcript, Whose},
    journal::misfit,
    keys,
    recent_spans::CLOCK_SKEW,
    request::Request,
    route::{self, CANDIDATES, Routed, Router, SessionKeys},
};
use crate::{Batch, Result, holds::Holds};

/// A report with its keys.
pub(super) enum Item<'a> {
    Call(Box<Routed<'a>>),
    Excerpt(&'a Excerpt, Whose, SessionKeys),
    /// With the key of the calls beneath it.
    Parent(&'a ParentSpan, Whose, Uuid),
}

impl<'a> Item<'a> {
    pub(super) fn new(hasher: &Hasher, report: &'a Report, intake: &Intake) -> Result<Self> {
        let options = &intake.options;
        Ok(match report {
            Report::Call(call) => {
                let whose = Whose::new(&intake.recent_spans.labels_of(call), options);
                Self::Call(Box::new(Routed::new(hasher, Request::new(hasher, call)?, whose)))
            }
            Report::Excerpt(excerpt) => {
                let whose = Whose::new(&excerpt.labels, options);
                let keys = SessionKeys::of(hasher, &whose);
                Self::Excerpt(excerpt, whose, keys)
            }
            Report::Parent(span) => Self::Parent(
                span,
                Whose::new(&span.labels, options),
                keys::within(hasher, &span.id),
            ),
        })
    }

    /// The key of a call's session.
    pub(super) fn session(&self) -> Option<Uuid> {
        if let Self::Call(call) = self { call.session.exact } else { None }
    }
}

pub(super) struct Recording<'a> {
    pub batch: &'a Batch<'a>,
    pub hasher: &'a Hasher,
    pub intake: &'a mut Intake,
    pub directory: Directory,
    /// The conversations that are loaded and locked. They go back to the cache if the batch gets that far.
    pub conversations: Conversations,
    /// The conversation of the episode that the caller named, once that exists.
    pub named: Option<EpisodeKey>,
    pub now: Timestamp,
    /// The conversations that had calls before they got their session.
    pub named_late: Vec<EpisodeKey>,
    recorded_by_0_1: HashSet<String>,
    /// They are read when first needed.
    pub holds: Option<Holds>,
}

/// What a batch must lock and look up.
#[derive(Default)]
struct Wanted {
    locks: Vec<Uuid>,
    /// Keys whose latest conversations are wanted, each as often as a report has it.
    keys: Vec<Uuid>,
    /// Keys whose conversations are chosen by time, or are loaded only if need be.
    timed_keys: Vec<Uuid>,
}

impl<'a> Recording<'a> {
    pub(super) fn load(
        batch: &'a Batch<'a>,
        hasher: &'a Hasher,
        intake: &'a mut Intake,
        items: &[Item],
    ) -> Result<Self> {
        let mut wanted = Wanted::default();
        let mut calls = Vec::new();
        for item in items {
            match item {
                Item::Call(call) => {
                    let history_keys = call.history_keys();
                    match call.session.exact {
                        Some(session) => wanted.locks.push(session),
                        None => wanted.locks.extend(
                            call.identity
                                .id
                                .or(call.identity.response)
                                .iter()
                                .chain(history_keys.first()),
                        ),
                    }
                    wanted.keys.extend(call.session.all().chain(history_keys));
                    wanted.timed_keys.extend(call.identity.sought());
                    calls.push(call.request.call);
                }
                Item::Excerpt(_, _, session) => {
                    wanted.locks.extend(session.exact);
                    wanted.keys.extend(session.all());
                }
                Item::Parent(_, whose, key) => {
                    wanted.timed_keys.push(*key);
                    wanted.timed_keys.extend(SessionKeys::of(hasher, whose).all());
                }
            }
        }
        let mut recording = Self::look_up(batch, hasher, intake, &wanted)?;
        recording.recorded_by_0_1 = earlier::recorded_calls(batch, &calls)?;

        let mut firsts = Vec::new();
        for item in items {
            match item {
                Item::Call(call) => {
                    let leads =
                        route::reported_in(&recording.directory, call.request.call, &call.identity);
                    firsts.extend(leads.iter().map(|(_, lead)| lead.conversation));
                }
                Item::Excerpt(excerpt, ..) => {
                    if let Some(Transcript::Of(first, _)) =
                        recording.intake.transcripts.get(&excerpt.transcript)
                    {
                        firsts.push(*first);
                    }
                }
                Item::Parent(span, _, key) => firsts
                    .extend(recording.beneath(span, *key).iter().map(|lead| lead.conversation)),
            }
        }
        recording.take_up(firsts, &wanted.keys)?;
        Ok(recording)
    }

    pub(super) fn load_session(
        batch: &'a Batch<'a>,
        hasher: &'a Hasher,
        intake: &'a mut Intake,
        session: &SessionKeys,
    ) -> Result<Self> {
        let wanted = Wanted {
            locks: Vec::from_iter(session.exact),
            keys: session.all().collect(),
            ..Wanted::default()
        };
        let mut recording = Self::look_up(batch, hasher, intake, &wanted)?;
        recording.take_up(Vec::new(), &wanted.keys)?;
        Ok(recording)
    }

    fn look_up(
        batch: &'a Batch<'a>,
        hasher: &'a Hasher,
        intake: &'a mut Intake,
        wanted: &Wanted,
    ) -> Result<Self> {
        batch.db.lock_keys(&Vec::from_iter(wanted.locks.iter().map(|key| key.into_bytes())))?;
        let keys = [&wanted.keys[..], &wanted.timed_keys].concat();
        let now = crate::clock::system_time().unwrap_or_else(|| batch.now());
        Ok(Self {
            batch,
            hasher,
            intake,
            directory: Directory::load(batch.db, &keys, now)?,
            conversations: HashMap::new(),
            named: None,
            now,
            named_late: Vec::new(),
            recorded_by_0_1: HashSet::new(),
            holds: None,
        })
    }

    /// Loads these conversations, the latest under each of `keys`, and that of the episode named.
    pub(super) fn take_up(&mut self, mut firsts: Vec<EpisodeKey>, keys: &[Uuid]) -> Result<()> {
        // Strangers who open alike share a key, and each report that has it may use one of them up.
        let mut counts = HashMap::new();
        for &key in keys {
            *counts.entry(key).or_insert(CANDIDATES) += 1;
        }
        for (key, count) in counts {
            firsts.extend(
                self.directory.leads(key).iter().rev().take(count).map(|lead| lead.conversation),
            );
        }
        if let Some(episode_id) = self.intake.options.episode {
            self.named = self.batch.db.find_episode(episode_id)?.map(|row| row.first());
            firsts.extend(self.named);
        }
        firsts.sort_unstable();
        firsts.dedup();
        firsts.retain(|first| !self.conversations.contains_key(first));
        let known = self.intake.cache.take(&firsts);
        self.conversations.extend(conversation::load(self.batch.db, &firsts, known)?);
        Ok(())
    }

    /// Loads the earlier chapters of a conversation too, if it has any.
    pub(super) fn whole(&mut self, first: EpisodeKey) -> Result<&mut Conversation> {
        let db = self.batch.db;
        let conversation = self.conversation(first)?;
        if conversation.is_partial {
            *conversation = Conversation::whole(db, first)?;
        }
        conversation.needs_all = true;
        Ok(conversation)
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.apply_earlier_erasures()?;
        self.directory.store(self.batch.db)?;
        self.intake.cache.put_back(self.conversations);
        Ok(())
    }

    pub(super) fn router(&self) -> Router<'_> {
        Router { directory: &self.directory, conversations: &self.conversations }
    }

    pub(super) fn conversation(&mut self, first: EpisodeKey) -> Result<&mut Conversation> {
        self.conversations.get_mut(&first).map(Box::as_mut).ok_or_else(misfit)
    }

    pub(super) fn was_recorded_by_0_1(&self, call: &Call) -> bool {
        call.id.as_ref().is_some_and(|id| self.recorded_by_0_1.contains(id))
    }

    /// The calls beneath a span. Its id may have been used before, but no call starts before its parent,
    /// unless by another host's clock.
    pub(super) fn beneath(&self, span: &ParentSpan, key: Uuid) -> Vec<Lead> {
        let since = |start: u64| {
            let leads = self.directory.leads(key).iter().copied();
            Vec::from_iter(leads.filter(|lead| lead.mark == 0 || lead.mark >= start))
        };
        let start = route::mark(span.started_at);
        let leads = since(start);
        if leads.is_empty() {
            since(start.saturating_sub(CLOCK_SKEW.as_millis() as u64))
        } else {
            leads
        }
    }
}
