//! Carrying out one episode's part of an erasure.

use astp_context::{Digest, Uuid};
use astp_core::protocol::audit::Event;
use ctxseal_db::{EntryRow, EpisodeRow, ErasureRow, NodeRow, Place, Shelf, Track, random};
use encoding::object;

use super::{
    plan::{Plan, has_content, has_source, has_text},
    request::{Erasure, reason},
};
use crate::{
    Batch, Result, audit,
    read::{entry::Binder, ids::Located},
};

impl Batch<'_> {
    pub(crate) fn carry_out(&self, plan: Plan, erasure: &Erasure) -> Result<()> {
        self.note_for_later_calls(&plan)?;
        let episode = &plan.episode;
        let mut binder = Binder::new(self.db, episode);
        let mut erased = Vec::new();
        let mut sources = 0_u64;
        // What goes with no tombstone still needs a leaf, or a restore would bring it back.
        let mut forgotten = Vec::new();
        for turn in plan.turns {
            match turn {
                Located::Node(row) if has_text(&row) => {
                    self.erase_message(episode, row, erasure)?
                }
                Located::Node(_) => {}
                Located::Entry(mut row) => {
                    let had_source = has_source(&row);
                    sources += u64::from(had_source);
                    self.destroy(episode.key, Shelf::Source, row.source.take())?;
                    self.destroy(episode.key, Shelf::Title, row.title.take())?;
                    if has_content(&row) {
                        erased.push(self.erase_entry(&mut binder, row, erasure)?);
                    } else if had_source {
                        self.db.update_entry(&row)?;
                        forgotten.push(row.entry_id);
                    }
                }
            }
        }
        let mut labels = 0_u64;
        if plan.is_whole {
            for label in &plan.labels {
                self.destroy_label(episode.key, label)?;
                labels += 1;
            }
            // One leaf then stands for all its sources and labels.
            forgotten = vec![episode.episode_id];
        }

        // In an open episode this record says why the entries will seal as attested.
        if episode.seal.is_none() && !erased.is_empty() {
            let why = reason(&erasure.authority, &erasure.request);
            let event = Event::new(episode.episode_id, audit::CONTENT_ERASED, why);
            self.append(&event.affecting(&erased), &erasure.by)?;
        }
        if plan.is_whole || sources > 0 {
            let counted = object! {
                "erasure_authority" => &erasure.authority,
                "erasure_request_id" => &erasure.request,
                "labels" => labels,
                "sources" => sources,
            };
            let event = Event::new(episode.episode_id, audit::SOURCE_FORGOTTEN, counted);
            self.append(&event.affecting(&forgotten), &erasure.by)?;
        }
        Ok(())
    }

    fn erase_entry(&self, binder: &mut Binder, mut row: EntryRow, why: &Erasure) -> Result<Uuid> {
        let episode = binder.episode;
        self.destroy_content(row.kept())?;
        row.content = None;
        row.content_length = None;
        row.salt = None;
        row.erased = true;
        // A seal has fixed `verifiable`; before one, the entry will now seal as attested.
        row.verifiable &= episode.seal.is_some();
        self.db.update_entry(&row)?;
        let hash = binder.hash(&row)?;
        let provisional = episode.seal.is_none().then_some(hash.0);
        let record = self.record_erasure(Track::Entries, row.place, provisional, why)?;
        let tombstone = record.of_entry(episode.episode_id, row.entry_id, hash);
        self.append_codicil(episode, &tombstone.append_event(), &why.by)?;
        Ok(row.entry_id)
    }

    fn erase_message(&self, episode: &EpisodeRow, mut row: NodeRow, why: &Erasure) -> Result<()> {
        self.destroy_content(row.kept())?;
        row.content = None;
        row.content_length = None;
        row.salt = None;
        row.erased = true;
        self.db.update_node(&row)?;
        let record = self.record_erasure(row.track(), row.place, None, why)?;
        let tombstone = record.of_message(episode.episode_id, &row);
        self.append_codicil(episode, &tombstone.append_event(), &why.by)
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
            tombstone_id: random::id(),
            entry_hash,
            earlier_tombstone_id: None,
            erased_at: self.now(),
            authority: erasure.authority.clone(),
            request_id: erasure.request.clone(),
            erased_by: erasure.by.clone(),
            master: self.db.erased_under(place.episode)?,
        };
        self.db.insert_erasure(&row)?;
        Ok(row)
    }
}
