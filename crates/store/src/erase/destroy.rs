//! Carrying out one episode's part of an erasure.

use astp_context::{Digest, Uuid};
use astp_core::protocol::audit::Event;
use ctxseal_db::{EntryRow, EpisodeRow, ErasureRow, NodeRow, Place, Shelf, Track, random};

use super::{Erasure, Plan, reason};
use crate::{
    Batch, Notice, Result, audit,
    read::{entry::Binder, ids::Located},
};

impl Batch<'_> {
    pub(crate) fn carry_out(&self, plan: Plan, erasure: &Erasure) -> Result<()> {
        let (episode, mut erased, mut forgotten) = (&plan.episode, Vec::new(), Vec::new());
        let mut binder = Binder::new(self.db, episode);
        for turn in plan.turns {
            match turn {
                Located::Node(row) if row.erased || row.text_hash.is_none() => {}
                Located::Node(row) => self.erase_message(episode, row, erasure)?,
                Located::Entry(mut row) => {
                    if plan.forgets_sources && row.has_source_to_forget() {
                        self.forget_source(&mut row)?;
                        forgotten.push(row.entry_id);
                    }
                    if row.has_content_to_erase() {
                        erased.push(self.erase_entry(episode, &mut binder, row, erasure)?);
                    }
                }
            }
        }
        if plan.is_whole {
            plan.labels.iter().try_for_each(|label| self.destroy_label(episode.key, label))?;
            // One leaf of the log then stands for all its sources and labels.
            forgotten = vec![episode.episode_id];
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
        Ok(())
    }

    /// Destroys an entry's source, and the title of a gap, which has no content to go with.
    fn forget_source(&self, row: &mut EntryRow) -> Result<()> {
        let (source, title) =
            (row.source.take(), row.title.take_if(|_| row.content_hash.is_none()));
        self.destroy(row.place.episode, Shelf::Source, source)?;
        self.destroy(row.place.episode, Shelf::Title, title)?;
        if source.is_some() && row.content_hash.is_none() && !self.settings()?.strict {
            self.notice_once("gap_changed", Notice::GapChanged);
        }
        self.db.update_entry(row)
    }

    fn erase_entry(
        &self,
        episode: &EpisodeRow,
        binder: &mut Binder,
        mut row: EntryRow,
        erasure: &Erasure,
    ) -> Result<Uuid> {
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
    ) -> Result<()> {
        self.destroy_content(row.kept())?;
        (row.content, row.content_length, row.salt) = (None, None, None);
        row.erased = true;
        self.db.update_node(&row)?;
        let record = self.record_erasure(row.track(), row.place, None, erasure)?;
        let tombstone = record.of_message(episode.episode_id, &row);
        self.append_codicil(episode, &tombstone.append_event(), &erasure.by)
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
            tombstone_id: random::id()?,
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
