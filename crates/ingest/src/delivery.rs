//! What a service hands to [`Live`](crate::Live), and how one delivery is stored.

use std::{collections::HashMap, fmt, mem};

use encoding::Uuid;
use serde::Serialize;

use crate::{
    Error, Result,
    join::Joiner,
    logs::{Action, Body, Content, Conversation, ConversationId, Step, Turn},
    passage::Passage,
    print::{Print, Style},
    receipts::Fact,
    scribe::Tally,
    store::{Batch, Posture, astp_context::EpisodeRoot},
};

/// Steps that are stored together or not at all.
#[derive(Clone)]
#[non_exhaustive]
pub struct Delivery {
    steps: Vec<Step>,
    /// Present for events.
    session: Option<String>,
    /// Events that come again under this key, in the same session, are not recorded again. Its hash is
    /// kept for good, so it should be random.
    pub idempotency_key: Option<String>,
    /// Seals the events' episode after them.
    pub seal: Option<Posture>,
}

/// What became of a delivery.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Receipt {
    /// The episode of its last conversation.
    pub episode_id: Option<Uuid>,
    /// The id of each event. A retry gets the same ones.
    pub ids: Vec<Uuid>,
    /// The root, if the events were to be sealed.
    pub episode_root_hash: Option<EpisodeRoot>,
    /// How many of its calls had come before; 1 for events that had.
    pub repeated: u64,
    /// How many entries with content were written.
    pub entries: u64,
    /// How many segments and signals.
    pub messages: u64,
    /// How many gaps.
    pub gaps: u64,
    /// What the person recording should know.
    pub warnings: Vec<String>,
}

impl Delivery {
    /// Calls to a model, each a conversation of its own in `steps`. Only what is new is recorded.
    pub fn calls(steps: Vec<Step>) -> Self {
        Self { steps, session: None, idempotency_key: None, seal: None }
    }

    /// Events, which are all added to the conversation with this session.
    pub fn events(steps: Vec<Step>, session: impl Into<String>) -> Self {
        Self { session: Some(session.into()), ..Self::calls(steps) }
    }

    /// The session of each of its conversations.
    pub(crate) fn sessions(&self) -> Vec<Option<&str>> {
        if self.session.is_some() {
            return vec![self.session.as_deref()];
        }
        let sessions = self.steps.iter().filter_map(|step| match &step.action {
            Action::Begin(conversation) => Some(conversation.session.as_deref()),
            _ => None,
        });
        sessions.collect()
    }

    pub(crate) fn store(mut self, batch: &Batch, joiner: &mut Joiner) -> Result<Receipt> {
        let (passages, mut receipt) = (passages(mem::take(&mut self.steps))?, Receipt::default());
        joiner.scribe.tally = Tally::default();
        // Calls overlap and hosts' clocks differ, and an exporter cannot mend what is refused.
        if self.session.is_some() {
            self.store_events(batch, joiner, passages, &mut receipt)?;
        } else {
            for (call, has_unknown) in passages {
                receipt.episode_id = call.recorded_in(batch)?;
                if receipt.episode_id.is_some() {
                    receipt.repeated += 1;
                    continue;
                }
                let thread = joiner.call(batch, call, None)?.thread;
                receipt.episode_id = joiner.episode_of(thread);
                if let Some(episode_id) = receipt.episode_id.filter(|_| has_unknown) {
                    batch.note_unread_input(episode_id)?;
                }
            }
        }
        joiner.scribe.tally.warn_of_presumed();
        let Tally { entries, gaps, segments, signals, warnings, begun, .. } =
            mem::take(&mut joiner.scribe.tally);
        begun
            .iter()
            .try_for_each(|(episode_id, _)| Fact::Live(*episode_id).remember(batch, &[]))?;
        let (entries, gaps) = (entries.values().sum(), gaps.values().sum());
        Ok(Receipt { entries, gaps, messages: segments + signals, warnings, ..receipt })
    }

    fn store_events(
        self,
        batch: &Batch,
        joiner: &mut Joiner,
        passages: Vec<(Passage, bool)>,
        receipt: &mut Receipt,
    ) -> Result<()> {
        let mut passages = passages.into_iter().map(|(passage, _)| passage);
        let mut events = passages
            .next()
            .unwrap_or_else(|| Passage::new(Conversation::new(ConversationId(0), "")));
        if passages.next().is_some() {
            return Err(Error::SecondConversation);
        }
        events.conversation.session = self.session;
        let thread = joiner.thread_of(batch, &events.conversation, None, true)?;
        let key = self.idempotency_key.as_deref();
        if let Some((episode_id, ids)) =
            key.map(|key| earlier(batch, joiner, thread, key)).transpose()?.flatten()
        {
            check_same(batch, joiner, episode_id, &ids, &events.turns)?;
            (receipt.episode_id, receipt.ids, receipt.repeated) = (Some(episode_id), ids, 1);
        } else {
            receipt.ids = joiner.append(batch, thread, events)?;
            receipt.episode_id = joiner.episode_of(thread);
            if let Some((episode_id, key)) = receipt.episode_id.zip(key) {
                Fact::Events(episode_id, key).remember(batch, &receipt.ids)?;
            }
        }
        if let Some((episode_id, posture)) = receipt.episode_id.zip(self.seal) {
            receipt.episode_root_hash = Some(seal(batch, episode_id, posture)?.0);
            let sealed_as = batch.episode(episode_id)?.seal.map(|seal| seal.capture_posture);
            let other = sealed_as.filter(|own| *own != posture);
            let warning = |own| format!("the episode is sealed as {own}, and not as {posture}");
            joiner.scribe.tally.warnings.extend(other.map(warning));
        }
        Ok(())
    }
}

impl fmt::Debug for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Delivery").field("steps", &self.steps.len()).finish_non_exhaustive()
    }
}

/// Seals an episode unless it is sealed already, and returns its root and whether it was open. One that
/// had an unknown item cannot claim to hold every input.
pub(crate) fn seal(
    batch: &Batch,
    episode_id: Uuid,
    mut posture: Posture,
) -> Result<(EpisodeRoot, bool)> {
    if let Some(seal) = batch.episode(episode_id)?.seal {
        return Ok((seal.episode_root_hash, false));
    }
    if !batch.may_claim(episode_id, posture)? {
        posture = Posture::DeclaredOnly;
    }
    Ok((batch.seal(episode_id, posture)?.episode_root_hash, true))
}

/// Each conversation of `steps`, and whether it has an unknown item.
fn passages(steps: Vec<Step>) -> Result<Vec<(Passage, bool)>> {
    let mut passages = Vec::new();
    for step in steps {
        match (step.action, passages.last_mut()) {
            (Action::Begin(conversation), _) => passages.push((Passage::new(conversation), false)),
            (Action::Turn(Turn { body: Body::Given { content: Content::File(_), .. }, .. }), _) => {
                return Err(Error::NamesFile);
            }
            (Action::Turn(turn), Some((passage, _))) => passage.turns.push(turn),
            (Action::Warning(warning), Some((passage, _))) => passage.warn(warning),
            (Action::Unknown(warning), Some((passage, has_unknown))) => {
                *has_unknown = true;
                passage.warnings.push((usize::MAX, warning));
            }
            (Action::Resume(id), Some((passage, _))) if id == passage.conversation.id => {}
            _ => return Err(Error::StrayStep),
        }
    }
    Ok(passages)
}

/// The episode and the ids of the events that came to a thread under `key`.
fn earlier(
    batch: &Batch,
    joiner: &mut Joiner,
    thread: Print,
    key: &str,
) -> Result<Option<(Uuid, Vec<Uuid>)>> {
    let session = joiner.threads.get(thread).0.expected.who.session;
    for episode_id in joiner.threads.episodes_of(session) {
        if let Some(ids) = Fact::Events(episode_id, key).recall(batch)? {
            return Ok(Some((episode_id, ids)));
        }
    }
    Ok(None)
}

/// A key that is used for other events would lose them in silence.
fn check_same(
    batch: &Batch,
    joiner: &Joiner,
    episode_id: Uuid,
    ids: &[Uuid],
    turns: &[Turn],
) -> Result<()> {
    let stored = batch.conversation(episode_id)?;
    let stored: HashMap<_, _> = stored.iter().map(|turn| (turn.id, turn)).collect();
    let turns = joiner.sought(turns, Style::Calls)?;
    let differs = ids.iter().zip(&turns).any(|(id, turn)| {
        stored.get(id).is_some_and(|stored| stored.matches(&turn.bytes) == Some(false))
    });
    if differs || ids.len() != turns.len() { Err(Error::KeyReused) } else { Ok(()) }
}
