//! Recording one call: as a repeat, or as its plan says.

use std::collections::hash_map::Entry;

use astp_context::{Call, Content, Given, Reply, ReplyPart, Role, SeenBy, Text, Timestamp};
use ctxseal_db::EpisodeKey;
use encoding::nfc;

use super::{
    conversation::Conversation,
    directory::Lead,
    earlier::EarlierReplies,
    history::Slot,
    intake::{IntakeWarning, Recorded},
    journal::misfit,
    plan::{Circumstances, Plan, plan_call},
    recording::Recording,
    repeats::{Relation, Unrepeated},
    request::Source,
    route::{self, Routed},
};
use crate::{NewMessage, Result, read::ids::Located};

/// Only its place among equal calls tells whether such a call is on record.
fn is_logged_without_id(call: &Call) -> bool {
    call.id.is_none() && call.seen_by == SeenBy::Log
}

impl Recording<'_> {
    pub(super) fn call(&mut self, routed: Routed, recorded: &mut Recorded) -> Result<()> {
        let call = routed.request.call;
        self.load_earlier_reports(&routed)?;
        let router = self.router();
        let same = router.same_call(&routed);
        let by_session = router.by_session(&routed.session, &routed.whose);
        let erased_in = router.erased_in(&routed.session, None);
        let found = self
            .named
            .or(same.map(|(first, _)| first))
            .or(by_session)
            .or_else(|| router.by_history(&routed));
        let found = found.filter(|_| self.named.is_some() || self.intake.options.episode.is_none());
        if let Some(first) = found.filter(|&first| self.needs_earlier_chapters(first, &routed)) {
            // This numbers the calls anew.
            self.whole(first)?;
            return self.call(routed, recorded);
        }
        let mut relation =
            same.filter(|&(first, _)| Some(first) == found).map(|(_, relation)| relation);
        if let Some(first) = found
            && routed.session.exact.is_some()
            && is_logged_without_id(call)
        {
            relation = relation.or(self.nth_equal(first, &routed)?.map(Relation::Repeats));
        }
        if let (Some(first), Some(Relation::Repeats(number))) = (found, relation) {
            return self.repeat(first, number, &routed, recorded);
        } else if self.was_recorded_by_0_1(call) {
            recorded.is_repeat = true;
            return Ok(());
        }

        if let Some(other) = erased_in.filter(|&other| Some(other) != found)
            && is_logged_without_id(call)
            && let Some(number) = self.nth_equal(other, &routed)?
            && let known = &self.conversations[&other]
            && known.episodes[known.history.calls[number].episode].lost_labels()
        {
            return self.repeat(other, number, &routed, recorded);
        }

        let finishes =
            if let Some(Relation::Finishes(pending)) = relation { Some(pending) } else { None };
        let mut is_held = false;
        let mut sent_before = 0;
        if let Some(first) = found.or(erased_in) {
            is_held = self.is_held(first, &routed.whose, &call.agent)?;
            sent_before = self.router().sent_before(&routed, first);
            let erasure = self.conversation(first)?.history.erasure.as_ref();
            let erased_until = erasure.and_then(|erasure| erasure.calls_until);
            if !is_held
                && finishes.is_none()
                && call.started_at.is_some_and(|at| Some(at) <= erased_until)
            {
                recorded.warn(IntakeWarning::Erased);
                return Ok(());
            }
            if !is_held && self.is_among_earlier_replies(first, call)? {
                recorded.is_repeat = true;
                recorded.repeated = (routed.request.parts.len() + call.replies.len()) as u64;
                return Ok(());
            }
        } else if routed.request.carries_history() && routed.session.exact.is_none() {
            recorded.warn(IntakeWarning::NoSession);
        } else if routed.session.exact.is_some_and(|key| !self.directory.leads(key).is_empty()) {
            recorded.warn(IntakeWarning::SubjectOnOneSide);
        }

        let first = self.open(found, &routed.whose, &call.agent)?;
        if found.is_none() && is_logged_without_id(call) {
            self.intake.unrepeated.insert(first, Unrepeated::default());
        }
        let number = self.conversation(first)?.length();
        self.directory.move_on(Lead { conversation: first, mark: number }, &routed.context);
        for key in routed.identity.recorded() {
            self.directory
                .add(key, Lead { conversation: first, mark: route::mark(call.started_at) });
        }
        let known = Circumstances {
            agent: Text::from(nfc(&call.agent)),
            aged_from: self.aged_from(call.started_at),
            finishes,
            sent_before,
            is_held,
            keys: routed.identity.recorded().collect(),
        };
        let hasher = self.hasher;
        let plan =
            plan_call(hasher, &mut self.conversation(first)?.history, routed.request, known)?;
        self.write_call(first, &plan, &call.replies, recorded)?;
        if call.has_unread_input {
            self.batch.note_unread_input(self.conversation(first)?.latest().id)?;
        }
        self.append(first, plan.record, plan.prints)
    }

    /// Loads all of a conversation that has a report with one of this call's ids before its last chapters.
    pub(super) fn load_earlier_reports(&mut self, routed: &Routed) -> Result<()> {
        for (key, lead) in
            route::reported_in(&self.directory, routed.request.call, &routed.identity)
        {
            let Some(Conversation { is_partial: true, history, .. }) =
                self.conversations.get(&lead.conversation).map(Box::as_ref)
            else {
                continue;
            };
            let is_it =
                |&number: &usize| route::mark(history.calls[number].sealed.started_at) == lead.mark;
            if !history.calls_with_key(key).iter().rev().any(is_it) {
                self.whole(lead.conversation)?;
            }
        }
        Ok(())
    }

    fn needs_earlier_chapters(&self, first: EpisodeKey, routed: &Routed) -> bool {
        let call = routed.request.call;
        let is_new = self.intake.unrepeated.get(&first).is_some_and(Unrepeated::is_empty);
        let may_repeat_any = is_logged_without_id(call) && !is_new;
        self.conversations.get(&first).is_some_and(|known| {
            known.is_partial
                && (may_repeat_any || !routed.request.has_its_replies_in(&known.history))
        })
    }

    /// Whether a call of a log with no ids is one that 0.1.0 recorded in this conversation.
    fn is_among_earlier_replies(&mut self, first: EpisodeKey, call: &Call) -> Result<bool> {
        let known = self.conversations.get(&first).ok_or_else(misfit)?;
        if !is_logged_without_id(call) || known.episodes[0].has_journal {
            return Ok(false);
        }
        let replies = match self.intake.earlier_replies.entry(first) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(EarlierReplies::of(self.batch.db, self.hasher, first)?)
            }
        };
        let may_be_erased = known.history.erasure.is_some() && call.started_at.is_none();
        Ok(replies.take(self.hasher, call, may_be_erased))
    }

    /// In a log with no ids, the call on record that this one is.
    fn nth_equal(&mut self, first: EpisodeKey, routed: &Routed) -> Result<Option<usize>> {
        if self.intake.unrepeated.get(&first).is_some_and(Unrepeated::is_empty) {
            return Ok(None);
        }
        self.whole(first)?;
        let history = &self.conversations[&first].history;
        let unrepeated =
            self.intake.unrepeated.entry(first).or_insert_with(|| Unrepeated::of(history));
        Ok(unrepeated.take(history, &routed.request))
    }

    fn repeat(
        &mut self,
        first: EpisodeKey,
        number: usize,
        routed: &Routed,
        recorded: &mut Recorded,
    ) -> Result<()> {
        let conversation = self.conversation(first)?;
        let episode = &conversation.episodes[conversation.history.calls[number].episode];
        recorded.is_repeat = true;
        recorded.repeated = (routed.request.parts.len() + routed.request.replies.len()) as u64;
        if episode.lost_labels() {
            recorded.warn(IntakeWarning::Erased);
            return Ok(());
        }
        recorded.episode_id = Some(episode.id);
        // Labels that come later for this report must reach the one that was kept.
        for &key in &routed.identity.within {
            self.directory.add(
                key,
                Lead { conversation: first, mark: route::mark(routed.request.call.started_at) },
            );
        }
        self.add_labels(first, &routed.whose).map(drop)
    }

    fn write_call(
        &mut self,
        first: EpisodeKey,
        plan: &Plan,
        replies: &[Reply],
        recorded: &mut Recorded,
    ) -> Result<()> {
        let call = plan.record.call().ok_or_else(misfit)?;
        let episode_id = self.conversation(first)?.latest().id;
        let (entries, messages) = plan.record.added().split_at(plan.entries.len());
        for (noted, source) in entries.iter().zip(&plan.entries) {
            let copy;
            let given = match *source {
                Source::Given(given) => given,
                other => {
                    copy = self.as_given(first, other, noted.role)?;
                    &copy
                }
            };
            let mut provision = given.provision.clone();
            provision.provided_to = call.agent.clone();
            provision.provided_at = noted.at;
            provision.role = Some(noted.role);
            self.provide(episode_id, provision, &given.content, noted, recorded)?;
            match noted.role {
                Role::ErasedHistory => recorded.warn(IntakeWarning::Erased),
                Role::HeldHistory if matches!(source, Source::Gap) => {
                    recorded.warn(IntakeWarning::HeldHistory)
                }
                _ => {}
            }
        }
        for (noted, reply) in messages.iter().zip(replies) {
            let text = reply.message_text();
            let mut message = NewMessage::new(&call.agent, &*text);
            message.call = Some(&call.sealed);
            self.message(episode_id, message, noted, recorded)?;
            recorded.replies.push(noted.id);
        }
        recorded.episode_id = Some(episode_id);
        recorded.repeated = plan.repeated;
        Ok(())
    }

    /// The bytes of a part that is no [`Given`] of the call.
    fn as_given(&self, first: EpisodeKey, source: Source, role: Role) -> Result<Given> {
        match source {
            Source::Given(given) => Ok(given.clone()),
            Source::Gap => Ok(Given::gap(role)),
            Source::Echo(part) => {
                let mut given = Given::text(role, part.content());
                if !matches!(part, ReplyPart::Text(_)) {
                    given.provision.media_type = Some(Text::const_new("application/json"));
                }
                Ok(given)
            }
            Source::Recorded(slot) => self.read_back(first, slot, role),
        }
    }

    /// A turn that the provider holds, from the episode that has it. It is a gap if no copy was kept.
    fn read_back(&self, first: EpisodeKey, slot: Slot, role: Role) -> Result<Given> {
        let db = self.batch.db;
        let noted =
            &self.conversations.get(&first).ok_or_else(misfit)?.history.turns[slot.turn].noted;
        let mut given = Given::gap(role);
        let content = match Located::find(db, noted.id)? {
            Located::Entry(row) => {
                given.provision.entry_type = row.entry_type;
                given.provision.media_type = row.media_type.clone();
                given.provision.source_ref = row.kept().source(db)?;
                given.provision.title = row.kept().title(db)?;
                row.kept().content()
            }
            Located::Node(row) => row.kept().content(),
        };
        if let Some(content) = content {
            let mut bytes = content.bytes(db)?;
            if noted.parts > 1 {
                bytes = Reply::select(&bytes, &[slot.part as u64]).ok_or_else(misfit)?.into();
            }
            given.content = Content::Bytes(bytes);
        }
        Ok(given)
    }

    /// When the age of a new turn starts, if not at its own time.
    fn aged_from(&self, at: Option<Timestamp>) -> Option<Timestamp> {
        (self.intake.options.is_live || at.is_none()).then_some(self.now)
    }
}
