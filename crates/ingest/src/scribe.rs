//! Writing conversations and their turns to the store, and counting what was written.

use std::{collections::BTreeMap, path::PathBuf};

use encoding::Uuid;

use crate::{
    Error, Result, files,
    logs::{Body, Content, Conversation, Turn},
    store::{
        self, Batch, EntryType, Label, MessageKind, NewMessage, Prepared, Provision,
        astp_context::Violation,
        astp_links::{LinkType, NewLink},
    },
};

/// The label that holds a log's own name for a conversation.
pub const SESSION: &str = "session";
/// The label that names the person whom the agent served.
pub const SUBJECT: &str = "subject";
/// The label that names the program that ran the agent.
pub const SERVICE: &str = "service";

/// A turn that only has to be written. Getting it ready needs no store, so another thread can do it.
pub(crate) enum Ready {
    Entry(EntryType, Prepared),
    Gap(EntryType, Prepared),
    File(Provision, PathBuf),
    Message(Turn),
}

impl Ready {
    pub(crate) fn new(turn: Turn) -> Result<Self> {
        let Body::Given { provision, content } = turn.body else { return Ok(Self::Message(turn)) };
        Ok(match content {
            Content::Bytes(bytes) => {
                Self::Entry(provision.entry_type, Prepared::captured(provision, bytes)?)
            }
            Content::File(path) => Self::File(provision, path),
            _ => Self::Gap(provision.entry_type, Prepared::incomplete(provision)?),
        })
    }
}

/// The episode with this id, which `author` begins if it is not there, or else a new one.
pub(crate) fn named_or_new(batch: &Batch, episode: Option<Uuid>, author: &str) -> Result<Uuid> {
    Ok(match episode.map(|episode_id| batch.episode(episode_id)) {
        None | Some(Err(store::Error::NotFound(..))) => batch.begin(author, episode)?,
        Some(found) => found?.episode_id,
    })
}

/// What became of the turns so far.
#[derive(Default)]
pub(crate) struct Tally {
    pub entries: BTreeMap<&'static str, u64>,
    pub gaps: BTreeMap<&'static str, u64>,
    pub segments: u64,
    pub signals: u64,
    /// Turns that were on record already.
    pub repeated: u64,
    /// Those among them that were taken for an erased turn by their place alone.
    pub presumed: u64,
    pub warnings: Vec<String>,
    /// Each episode that was begun, and the sealed one that it goes on from.
    pub begun: Vec<(Uuid, Option<Uuid>)>,
}

impl Tally {
    pub(crate) fn warn_of_presumed(&mut self) {
        if self.presumed > 0 {
            self.warnings.push(format!(
                "turns that stand where erased ones did were taken for those, and not recorded: {}",
                self.presumed
            ));
        }
    }
}

/// How conversations are written.
#[derive(Default)]
pub(crate) struct Scribe {
    /// Whether messages are kept, and labels taken from logs.
    pub keeps_messages: bool,
    /// Whether the session is a label even so, because a later run is to find it.
    pub keeps_session: bool,
    /// Whether a message's text is thrown away once it is committed to.
    pub no_retain: bool,
    pub tally: Tally,
}

impl Scribe {
    /// The episode in which a conversation goes on: `latest` while that is open, else a new one that is
    /// linked to it.
    pub(crate) fn open(
        &mut self,
        batch: &Batch,
        latest: Option<Uuid>,
        conversation: &Conversation,
    ) -> Result<Uuid> {
        if let Some(latest) = latest
            && batch.is_open(latest)?
        {
            return Ok(latest);
        }
        let episode_id = batch.begin(&conversation.author, None)?;
        if let Some(sealed) = latest {
            let link = NewLink::new(episode_id, LinkType::ContinuesFrom, sealed);
            batch.add_link(&link, &conversation.author)?;
        }
        self.label(batch, episode_id, conversation)?;
        if let Some(sealed) = latest {
            // Or erasing a person by their label would miss the episodes whose calls did not name them.
            let (mut had, mut before) = (batch.labels(sealed)?, conversation.clone());
            (before.session, before.subject, before.service) =
                (None, had.remove(SUBJECT), had.remove(SERVICE));
            self.label(batch, episode_id, &before)?;
        }
        self.tally.begun.push((episode_id, latest));
        Ok(episode_id)
    }

    /// Gives an episode those of the log's labels that it lacks.
    pub(crate) fn label(
        &mut self,
        batch: &Batch,
        episode_id: Uuid,
        conversation: &Conversation,
    ) -> Result<()> {
        let from_log = [
            (
                SESSION,
                conversation.session.as_ref().filter(|_| self.keeps_messages || self.keeps_session),
            ),
            (SUBJECT, conversation.subject.as_ref().filter(|_| self.keeps_messages)),
            (SERVICE, conversation.service.as_ref().filter(|_| self.keeps_messages)),
        ];
        if from_log.iter().all(|(_, value)| value.is_none()) {
            return Ok(());
        }
        let (present, mut labels) = (batch.labels(episode_id)?, Vec::new());
        for (key, value) in from_log.into_iter().filter(|(key, _)| !present.contains_key(*key)) {
            match value.map(|value| Label::new(key, value)).transpose() {
                Ok(label) => labels.extend(label),
                Err(error) => {
                    self.tally.warnings.push(format!("episode {episode_id} has no {key}: {error}"))
                }
            }
        }
        Ok(batch.label(episode_id, &labels, &[])?)
    }

    /// Writes a turn of a call that overlapped another, or came late. Where a strict store finds that its
    /// time contradicts its place, it gets the time of recording, since it cannot be put anywhere else.
    pub(crate) fn write_late(
        &mut self,
        batch: &Batch,
        episode_id: Uuid,
        mut turn: Turn,
    ) -> Result<Uuid> {
        match batch.attempt(|| self.write(batch, episode_id, Ready::new(turn.clone())?)) {
            Err(Error::Store(store::Error::Violation(Violation::OutOfTime(_)))) => turn.time = None,
            written => return written,
        }
        if let Body::Given { provision, .. } = &mut turn.body {
            provision.provided_at = None;
        }
        self.write(batch, episode_id, Ready::new(turn)?)
    }

    /// Writes a turn, and returns its id.
    pub(crate) fn write(&mut self, batch: &Batch, episode_id: Uuid, turn: Ready) -> Result<Uuid> {
        let (mut recorder, tally) = (batch.recorder(episode_id)?, &mut self.tally);
        let (id, count) = match turn {
            Ready::Entry(kind, entry) => {
                (recorder.provide(&entry)?, tally.entries.entry(kind.as_str()).or_default())
            }
            Ready::Gap(kind, entry) => {
                (recorder.provide(&entry)?, tally.gaps.entry(kind.as_str()).or_default())
            }
            Ready::File(provision, path) => {
                let kind = provision.entry_type.as_str();
                (
                    files::provide(&mut recorder, provision, &path)?,
                    tally.entries.entry(kind).or_default(),
                )
            }
            Ready::Message(turn) => {
                let mut message = message(&turn)?;
                message.keep = self.keeps_messages && !self.no_retain;
                let is_signal = message.kind == MessageKind::Signal;
                (
                    recorder.message(&message)?,
                    if is_signal { &mut tally.signals } else { &mut tally.segments },
                )
            }
        };
        *count += 1;
        Ok(id)
    }
}

fn message(turn: &Turn) -> Result<NewMessage<'_>> {
    let (author, text, kind) = match &turn.body {
        Body::Written { author, content, ephemeral: false } => {
            (&**author, content, MessageKind::Segment)
        }
        Body::Written { author, content, .. } => (&**author, content, MessageKind::Ephemeral),
        Body::Signal(text) => ("", text, MessageKind::Signal),
        _ => return Err(Error::StrayStep),
    };
    let mut message = NewMessage::new(author, text);
    (message.kind, message.at) = (kind, turn.time);
    Ok(message)
}
