//! Recording the next turns of a transcript.

use astp_context::{Excerpt, Given, LoggedTurn, Role, Timestamp, Uuid};
use ctxseal_db::{EpisodeKey, random};

use super::{
    fingerprint::PartPrint,
    intake::{IntakeWarning, Recorded, Transcript, Whose},
    journal::{Event, NotedTurn, Record, misfit},
    recording::Recording,
    request::Sent,
    route::SessionKeys,
    transcript::{Progress, Standing},
};
use crate::{Label, NewMessage, Result};

impl Recording<'_> {
    pub(super) fn excerpt(
        &mut self,
        excerpt: &Excerpt,
        whose: &Whose,
        session: &SessionKeys,
        recorded: &mut Recorded,
    ) -> Result<()> {
        let transcript = match self.intake.transcripts.remove(&excerpt.transcript) {
            Some(transcript) => transcript,
            None => self.begin_transcript(excerpt, whose, session)?,
        };
        let transcript = match transcript {
            Transcript::Alone(episode_id) => {
                for turn in &excerpt.turns {
                    self.logged_turn(episode_id, turn, recorded)?;
                }
                let present = self.batch.labels(episode_id)?;
                let missing = whose.labels.iter().filter(|(key, _)| !present.contains_key(*key));
                let missing = missing
                    .map(|(key, value)| Label::new(key, value))
                    .collect::<Result<Vec<_>>>()?;
                if !missing.is_empty() {
                    self.batch.label(episode_id, &missing, &[])?;
                }
                recorded.episode_id = Some(episode_id);
                Transcript::Alone(episode_id)
            }
            Transcript::Of(first, mut progress) => {
                self.continue_transcript(first, &mut progress, excerpt, whose, recorded)?;
                Transcript::Of(first, progress)
            }
        };
        self.intake.transcripts.insert(excerpt.transcript, transcript);
        if let Some(episode_id) = recorded.episode_id.filter(|_| excerpt.has_unread_input)
            && self.batch.is_open(episode_id)?
        {
            self.batch.note_unread_input(episode_id)?;
        }
        Ok(())
    }

    fn begin_transcript(
        &mut self,
        excerpt: &Excerpt,
        whose: &Whose,
        session: &SessionKeys,
    ) -> Result<Transcript> {
        let found = match self.intake.options.episode {
            Some(_) => self.named,
            None => self.router().by_session(session, whose),
        };
        let first = match found {
            Some(first) if session.exact.is_some() => first,
            _ => self.open(found, whose, &excerpt.author)?,
        };
        if session.exact.is_some() {
            Ok(Transcript::Of(first, Progress::new(&self.whole(first)?.history)))
        } else {
            Ok(Transcript::Alone(self.conversation(first)?.latest().id))
        }
    }

    /// Records those turns of an excerpt that its session does not have.
    fn continue_transcript(
        &mut self,
        first: EpisodeKey,
        progress: &mut Progress,
        excerpt: &Excerpt,
        whose: &Whose,
        recorded: &mut Recorded,
    ) -> Result<()> {
        self.whole(first)?;
        let is_held = self.is_held(first, whose, &excerpt.author)?;
        let mut indices = Vec::new();
        let mut turns = Vec::new();
        let mut prints = Vec::new();
        for turn in &excerpt.turns {
            let (at, print) = self.logged_print(turn)?;
            let index = progress.index;
            let conversation = self.conversations.get(&first).ok_or_else(misfit)?;
            match progress.next(&conversation.history, at, print.exact, is_held) {
                Standing::Recorded(turn) => {
                    recorded.repeated += 1;
                    let episode_id =
                        conversation.episodes[conversation.history.episode_of(turn)].id;
                    recorded.episode_id =
                        Some(episode_id).filter(|_| turns.is_empty()).or(recorded.episode_id);
                }
                Standing::Erased => recorded.warn(IntakeWarning::Erased),
                Standing::New => {
                    if turns.is_empty() {
                        self.open(Some(first), whose, &excerpt.author)?;
                    }
                    let episode_id = self.conversation(first)?.latest().id;
                    recorded.episode_id = Some(episode_id);
                    turns.push(self.logged_turn(episode_id, turn, recorded)?);
                    prints.push(Some(print.into()));
                    indices.push(index);
                }
            }
        }
        if turns.is_empty() {
            let latest = self.conversation(first)?.latest();
            recorded.episode_id =
                recorded.episode_id.or(Some(latest.id).filter(|_| excerpt.turns.is_empty()));
            if recorded.repeated > 0 {
                self.add_labels(first, whose)?;
            }
            return Ok(());
        }
        self.append(first, Record::new(turns, Event::Excerpt(indices)), prints)
    }

    fn logged_print(&self, turn: &LoggedTurn) -> Result<(Option<Timestamp>, PartPrint)> {
        Ok(match turn {
            LoggedTurn::Given(given) => {
                (given.provision.provided_at, Sent::given(self.hasher, given)?.print)
            }
            LoggedTurn::Written { author, text, at, .. } => {
                (*at, self.hasher.written(author, text.as_bytes()))
            }
        })
    }

    fn logged_turn(
        &self,
        episode_id: Uuid,
        turn: &LoggedTurn,
        recorded: &mut Recorded,
    ) -> Result<NotedTurn> {
        let (id, role, at) = match turn {
            LoggedTurn::Given(Given { provision, .. }) => {
                (provision.entry_id, provision.role.unwrap_or(Role::User), provision.provided_at)
            }
            LoggedTurn::Written { at, .. } => (None, Role::Assistant, *at),
        };
        let id = id.unwrap_or_else(random::id);
        let aged_from = self.intake.options.is_live.then_some(self.now);
        let noted = NotedTurn { id, role, parts: 1, at, aged_from, copy_of: None, may_echo: None };
        match turn {
            LoggedTurn::Given(given) => {
                self.provide(
                    episode_id,
                    given.provision.clone(),
                    &given.content,
                    &noted,
                    recorded,
                )?;
            }
            LoggedTurn::Written { author, text, kind, .. } => {
                let mut message = NewMessage::new(author, text);
                message.kind = *kind;
                self.message(episode_id, message, &noted, recorded)?;
            }
        }
        Ok(noted)
    }
}
