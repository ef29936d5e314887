//! Destroying content and salts, and making sure that the bytes are gone (§4.9.2, G-43).

use std::{collections::BTreeMap, time::Duration};

use astp_context::{Digest, Uuid};
use astp_core::audit::Event;
use encoding::{json::Value, object};
use serde::Serialize;

use crate::{
    Batch, Error, Notice, Result, Store, audit,
    entry::Binder,
    ids::{self, Located},
    rows::{EntryRow, EpisodeRow, ErasureRow, NodeRow, Place, Shelf, Track},
};

/// How long to wait for readers that hold erased bytes in view.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

/// Why entries and messages are erased, and by whom. These words go on the tombstone, and can never be erased.
#[derive(Debug, Clone)]
#[must_use]
pub struct Erasure {
    authority: String,
    request: String,
    by: String,
    forget_source: bool,
    patience: Duration,
}

impl Erasure {
    /// Names the obligation invoked, such as `GDPR-Art17`. [`Self::request`] and [`Self::by`] must follow.
    pub fn under(authority: &str) -> Self {
        Self {
            authority: authority.into(),
            request: String::new(),
            by: String::new(),
            forget_source: false,
            patience: PATIENCE,
        }
    }

    /// Names the request.
    pub fn request(self, request_id: &str) -> Self {
        Self { request: request_id.into(), ..self }
    }

    /// Names who erases.
    pub fn by(self, who: &str) -> Self {
        Self { by: who.into(), ..self }
    }

    /// Whether to destroy each entry's `source_ref` too, and the title of a declared gap.
    pub fn forget_source(self, forget_source: bool) -> Self {
        Self { forget_source, ..self }
    }

    /// How long to wait for readers that hold the old bytes in view. Five seconds by default.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }
}

/// What an erasure changed. What was erased before is in no list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Erased {
    /// The entries whose content, salt and title were destroyed.
    pub erased: Vec<Uuid>,
    /// The messages whose text and salt were destroyed.
    pub messages: Vec<Uuid>,
    /// The entries whose `source_ref` was destroyed.
    pub sources_forgotten: Vec<Uuid>,
}

/// What an audit record says of why something was erased.
pub(crate) fn reason(authority: &str, request_id: &str) -> Value {
    object! { "erasure_authority" => authority, "erasure_request_id" => request_id }
}

impl Store {
    /// Destroys the content and salt of each entry or message, all or none, and leaves every root as it was.
    ///
    /// It succeeds only once the bytes are in no file of the store; see [`Error::ErasureUnfinished`].
    pub fn erase(&mut self, entry_ids: &[Uuid], erasure: &Erasure) -> Result<Erased> {
        if [&erasure.authority, &erasure.request, &erasure.by]
            .iter()
            .any(|word| word.trim().is_empty())
        {
            return Err(Error::BadName("an erasure needs an authority, a request and who erases"));
        }
        let erased = self.batch(|batch| {
            let mut by_episode = BTreeMap::<_, BTreeMap<_, _>>::new();
            for &id in entry_ids {
                let found = Located::find(batch.db, id)?;
                let (track, place) = found.place();
                by_episode.entry(place.episode).or_default().insert((track, place), found);
            }
            let mut erased = Erased::default();
            for (key, turns) in by_episode {
                let episode = EpisodeRow::at(batch.db, key)?;
                batch.erase_in(&episode, turns.into_values(), erasure, &mut erased)?;
            }
            Ok::<_, Error>(erased)
        })?;
        self.db.finish_erasures(erasure.patience).map(|()| erased)
    }

    /// Rebuilds the store without the space that erased values took, and leaves no copy of them.
    /// It needs free space of about twice the store's size meanwhile, in the store's folder.
    pub fn compact(&mut self) -> Result<()> {
        self.db.compact(PATIENCE)
    }
}

impl Batch<'_> {
    fn erase_in(
        &self,
        episode: &EpisodeRow,
        turns: impl Iterator<Item = Located>,
        erasure: &Erasure,
        all: &mut Erased,
    ) -> Result<()> {
        let (mut erased, mut forgotten) = (Vec::new(), Vec::new());
        let mut binder = Binder::new(self.db, episode);
        for turn in turns {
            match turn {
                Located::Node(row) if row.erased => {}
                Located::Node(row) => all.messages.push(self.erase_message(episode, row, erasure)?),
                Located::Entry(mut row) => {
                    if erasure.forget_source && self.forget_source(&mut row)? {
                        forgotten.push(row.entry_id);
                    }
                    let only_its_source = erasure.forget_source && row.content_hash.is_none();
                    if !row.erased && !only_its_source {
                        erased.push(self.erase_entry(episode, &mut binder, row, erasure)?);
                    }
                }
            }
        }

        // In an open episode this record also says why the entries will seal as attested.
        let while_open = if episode.seal.is_some() { &[] } else { &erased[..] };
        for (event, entries) in
            [(audit::CONTENT_ERASED, while_open), (audit::SOURCE_FORGOTTEN, &forgotten)]
        {
            if !entries.is_empty() {
                let why = reason(&erasure.authority, &erasure.request);
                let event = Event::new(episode.episode_id, event, why).affecting(entries);
                self.append(&event, &erasure.by)?;
            }
        }
        all.erased.extend(erased);
        all.sources_forgotten.extend(forgotten);
        Ok(())
    }

    /// Destroys an entry's source, and the title of a gap, which has no content to go with.
    /// Says whether there was either.
    fn forget_source(&self, row: &mut EntryRow) -> Result<bool> {
        let (source, title) =
            (row.source.take(), row.title.take_if(|_| row.content_hash.is_none()));
        self.destroy(row.place.episode, Shelf::Source, source)?;
        self.destroy(row.place.episode, Shelf::Title, title)?;
        if source.is_some() && row.content_hash.is_none() && !self.settings()?.strict {
            self.notice_once("gap_changed", Notice::GapChanged);
        }
        self.db.update_entry(row)?;
        Ok(source.or(title).is_some())
    }

    fn erase_entry(
        &self,
        episode: &EpisodeRow,
        binder: &mut Binder,
        mut row: EntryRow,
        erasure: &Erasure,
    ) -> Result<Uuid> {
        row.unbound(episode.episode_id).erase()?;
        self.destroy_content(row.kept())?;
        (row.content, row.content_length, row.salt, row.title) = (None, None, None, None);
        row.erased = true;
        // A seal has fixed `verifiable`; before one, the entry will now seal as attested.
        row.verifiable &= episode.seal.is_some();
        self.db.update_entry(&row)?;
        let hash = binder.hash(&row)?;
        let provisional = episode.seal.is_none().then_some(hash.0);
        let record = self.record_erasure(Track::Entries, row.place, provisional, erasure)?;
        let tombstone = record.of_entry(episode.episode_id, row.entry_id, hash);
        self.append_codicil(episode, &tombstone.append_event(), &erasure.by)?;
        Ok(row.entry_id)
    }

    fn erase_message(
        &self,
        episode: &EpisodeRow,
        mut row: NodeRow,
        erasure: &Erasure,
    ) -> Result<Uuid> {
        // A plain hash cannot be erased.
        row.message()?;
        self.destroy_content(row.kept())?;
        (row.content, row.content_length, row.salt) = (None, None, None);
        row.erased = true;
        self.db.update_node(&row)?;
        let record = self.record_erasure(row.track(), row.place, None, erasure)?;
        let tombstone = record.of_message(episode.episode_id, &row);
        self.append_codicil(episode, &tombstone.append_event(), &erasure.by)?;
        Ok(row.node_id)
    }

    fn record_erasure(
        &self,
        track: Track,
        place: Place,
        entry_hash: Option<Digest>,
        erasure: &Erasure,
    ) -> Result<ErasureRow> {
        let row = ErasureRow {
            place,
            track,
            tombstone_id: ids::random()?,
            entry_hash,
            earlier_tombstone_id: None,
            erased_at: self.now(),
            authority: erasure.authority.clone(),
            request_id: erasure.request.clone(),
            erased_by: erasure.by.clone(),
        };
        self.db.insert_erasure(&row).map(|()| row)
    }
}
