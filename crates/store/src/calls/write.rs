//! Handing a report's turns and its journal record to the batch.

use std::fs::File;

use astp_context::{Content, MessageKind, ParentSpan, Provision, Role, Uuid};
use ctxseal_db::{EpisodeKey, Place};

use super::{
    fingerprint::TurnPrint,
    intake::{IntakeWarning, Recorded, Whose},
    journal::{self, NotedTurn, Record},
    keys,
    recording::{Item, Recording},
};
use crate::{Error, NewMessage, Prepared, Result};

impl Recording<'_> {
    pub(super) fn record(&mut self, item: Item) -> Result<Recorded> {
        let mut recorded = Recorded::default();
        let has_long_label = match &item {
            Item::Call(call) => call.whose.has_long_label,
            Item::Excerpt(_, whose, _) | Item::Parent(_, whose, _) => whose.has_long_label,
        };
        if has_long_label {
            recorded.warn(IntakeWarning::LongLabel);
        }
        match item {
            Item::Call(call) => self.call(*call, &mut recorded)?,
            Item::Excerpt(excerpt, whose, session) => {
                self.excerpt(excerpt, &whose, &session, &mut recorded)?
            }
            Item::Parent(span, whose, key) => self.parent(span, &whose, key, &mut recorded)?,
        }
        self.directory.store_added(self.batch.db)?;
        Ok(recorded)
    }

    /// Passes a span's labels to the conversations beneath it, and has its own parent find those too.
    fn parent(
        &mut self,
        span: &ParentSpan,
        whose: &Whose,
        key: Uuid,
        recorded: &mut Recorded,
    ) -> Result<()> {
        for lead in self.beneath(span, key) {
            let subject = self.conversation(lead.conversation)?.latest().labels.get("subject");
            if subject.zip(whose.labels.get("subject")).is_some_and(|(known, named)| known != named)
            {
                recorded.warn(IntakeWarning::TwoSubjects);
            }
            if self.add_labels(lead.conversation, whose)? {
                recorded.episode_id = Some(self.conversation(lead.conversation)?.latest().id);
            }
            if let Some(parent) = &span.parent {
                self.directory.add(keys::within(self.hasher, parent), lead);
            }
        }
        Ok(())
    }

    pub(super) fn provide(
        &self,
        episode_id: Uuid,
        mut provision: Provision,
        content: &Content,
        noted: &NotedTurn,
        recorded: &mut Recorded,
    ) -> Result<()> {
        provision.retain &= !self.intake.options.no_retain;
        let entry_type = provision.entry_type;
        if *content == Content::Missing {
            *recorded.gaps.entry(entry_type.as_str()).or_default() += 1;
        } else {
            *recorded.entries.entry(entry_type.as_str()).or_default() += 1;
            let role = provision.role.map_or(entry_type.in_words(), Role::in_words);
            *recorded.roles.entry(role).or_default() += 1;
        }
        let mut recorder = self.batch.recorder(episode_id)?;
        let mut entry = match content {
            Content::Bytes(bytes) => Prepared::of(provision, bytes)?,
            Content::Missing => Prepared::incomplete(provision)?,
            Content::File(path) => {
                let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
                let (length, file) = opened.map_err(|error| Error::File(path.clone(), error))?;
                provision.entry_id = Some(noted.id);
                return recorder.provide_stream(provision, length, file).map(drop);
            }
        };
        entry.entry_id = noted.id;
        recorder.provide(&entry.aged_from(noted.aged_from)).map(drop)
    }

    pub(super) fn message(
        &self,
        episode_id: Uuid,
        mut message: NewMessage,
        noted: &NotedTurn,
        recorded: &mut Recorded,
    ) -> Result<()> {
        message.id = Some(noted.id);
        message.at = noted.at;
        message.aged_from = noted.aged_from;
        message.keep = !self.intake.options.no_retain;
        let count = if message.kind == MessageKind::Signal {
            &mut recorded.signals
        } else {
            &mut recorded.messages
        };
        *count += 1;
        self.batch.recorder(episode_id)?.message(&message).map(drop)
    }

    /// Adds a record to the journal of a conversation's latest episode, and to its history.
    pub(super) fn append(
        &mut self,
        first: EpisodeKey,
        record: Record,
        prints: Vec<Option<TurnPrint>>,
    ) -> Result<()> {
        let db = self.batch.db;
        let conversation = self.conversation(first)?;
        let episode = conversation.latest();
        journal::append(
            db,
            Place { episode: episode.key, position: episode.length },
            &record,
            &prints,
        )?;
        let tag = record.tag;
        conversation.history.add(record, prints);
        conversation.advance(tag);
        Ok(())
    }
}
