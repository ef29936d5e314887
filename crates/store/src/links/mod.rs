//! Links between episodes. Each write stores a record and its audit events together.

pub(crate) mod discovery;
pub(crate) mod groups;
pub(crate) mod records;

use std::collections::BTreeSet;

use astp_core::protocol::audit::{Event, Record};
use astp_links::{
    Act, End, EscalationReason, Facts, Link, Loaded, NewLink, Tracked, Violation, quarantine_queue,
};
use ctxseal_db::{Db, EpisodeRow, random};
use encoding::Uuid;
use serde::Serialize;

use crate::{Batch, Kind, Result, Store};

/// What a sweep changed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Swept {
    /// The links whose target has been sealed.
    pub frozen: Vec<Uuid>,
    /// The links whose quarantine ran out.
    pub escalated: Vec<Uuid>,
}

pub(crate) fn end(db: &Db, episode_id: Uuid) -> Result<End> {
    Ok(match db.find_episode(episode_id)?.map(|episode| episode.seal) {
        None => End::Missing,
        Some(None) => End::Open,
        Some(Some(seal)) => End::Sealed(seal.episode_root_hash, seal.sealed_at),
    })
}

fn link(db: &Db, link_id: Uuid) -> Result<Tracked> {
    db.find_link(link_id)?.ok_or_else(|| Kind::Link.not_found(link_id))
}

fn queue(db: &Db, episode_id: Uuid) -> Result<Vec<Tracked>> {
    Ok(quarantine_queue(episode_id, db.links(Some(episode_id))?))
}

impl Batch<'_> {
    pub(crate) fn act<'a>(&self, by: &'a str) -> Act<'a> {
        Act { by, at: self.now() }
    }

    /// Has `decide` judge the facts about a link that would have the id `link_id`.
    pub(crate) fn with_facts<T>(
        &self,
        new: &NewLink,
        link_id: Uuid,
        decide: impl FnOnce(Facts) -> Result<T>,
    ) -> Result<T> {
        decide(Facts {
            source: end(self.db, new.source_episode)?,
            target: end(self.db, new.target_episode)?,
            existing: &self.db.link_types(new.source_episode, new.target_episode)?,
            id_is_used: self.db.find_link(link_id)?.is_some(),
        })
    }

    pub(crate) fn insert_link(&self, (link, accepted): (Link, Event)) -> Result<Link> {
        let tracked = Tracked::from(link);
        self.db.put_link(&tracked)?;
        self.append(&accepted, &tracked.link.created_by).map(|_| tracked.link)
    }

    /// Links two episodes on the word of `by`. Either may be sealed.
    pub fn add_link(&self, new: &NewLink, by: &str) -> Result<Link> {
        self.step(|| {
            let link_id = random::id();
            self.with_facts(new, link_id, |facts| {
                self.insert_link(new.assert(link_id, facts, self.act(by))?)
            })
        })
    }

    /// As [`Self::add_link`], from an episode that has no link yet. Between two episodes that are
    /// loaded, it takes no statement.
    pub(crate) fn add_first_link(&self, new: &NewLink, by: &str) -> Result<Link> {
        self.step(|| {
            let source = end(self.db, new.source_episode)?;
            let target = end(self.db, new.target_episode)?;
            let facts = Facts { source, target, existing: &[], id_is_used: false };
            self.insert_link(new.assert(random::id(), facts, self.act(by))?)
        })
    }

    fn update_link(&self, tracked: &Tracked, event: &Event, by: &str) -> Result<()> {
        self.db.put_link(tracked)?;
        self.append(event, by).map(drop)
    }
}

impl Store {
    /// Links two episodes on the word of `by`. Either may be sealed.
    pub fn add_link(&mut self, new: &NewLink, by: &str) -> Result<Link> {
        self.batch_alone(|batch| batch.add_link(new, by))
    }

    /// Takes one step in a link's life: any method of [`Tracked`], whose event is stored with it.
    ///
    /// ```no_run
    /// # use ctxseal_store::{Error, Store, Uuid};
    /// # fn example(store: &mut Store, link_id: Uuid) -> Result<(), Error> {
    /// store.change_link(link_id, "monitor", |link, act| link.observe_unreachable(act))?;
    /// # Ok(()) }
    /// ```
    pub fn change_link<E: Into<Option<Event>>>(
        &mut self,
        link_id: Uuid,
        by: &str,
        change: impl FnOnce(&mut Tracked, Act) -> Result<E, Violation>,
    ) -> Result<Tracked> {
        self.batch(|batch| {
            batch.db.lock(ctxseal_db::Lock::Records)?;
            let mut tracked = link(batch.db, link_id)?;
            let made_with = tracked.link.content_hash;
            if let Some(event) = change(&mut tracked, batch.act(by))?.into() {
                // A step never moves a v2 hash, so this refuses any edit of what the link claims.
                if tracked.link.content_hash != made_with || tracked.link.form().is_none() {
                    return Err(Violation::HashMismatch(link_id).into());
                }
                batch.update_link(&tracked, &event, by)?;
            }
            Ok(tracked)
        })
    }

    /// Freezes the links whose target has been sealed since, and escalates each episode's overdue
    /// quarantines. With a `source`, only that episode's.
    pub fn sweep(&mut self, source: Option<Uuid>, by: &str) -> Result<Swept> {
        self.batch_alone(|batch| {
            let db = batch.db;
            let mut swept = Swept::default();
            let mut quarantined = BTreeSet::new();
            for mut tracked in db.links(source)? {
                if tracked.ttl_deadline.is_some() {
                    quarantined.insert(tracked.link.source_episode);
                }
                let target = end(db, tracked.link.target_episode)?;
                if let Some(event) = tracked.freeze_if_due(target, batch.act(by)) {
                    batch.update_link(&tracked, &event, by)?;
                    swept.frozen.push(tracked.link.link_id);
                }
            }
            for episode_id in quarantined {
                for mut tracked in queue(db, episode_id)? {
                    match tracked.escalate(EscalationReason::TtlExceeded, batch.act(by)) {
                        Err(Violation::NotDue) => break,
                        event => batch.update_link(&tracked, &event?, by)?,
                    }
                    swept.escalated.push(tracked.link.link_id);
                }
            }
            Ok(swept)
        })
    }

    /// One link, and the whole audit chain of its source, as of one moment.
    pub fn link(&self, link_id: Uuid) -> Result<(Tracked, Vec<Record>)> {
        self.read(|db| {
            let tracked = link(db, link_id)?;
            let chain = db.chain(&tracked.link.source_episode.to_string())?;
            Ok((tracked, chain))
        })
    }

    /// The links from one episode, or from all, oldest first.
    pub fn links(&self, source: Option<Uuid>) -> Result<Vec<Tracked>> {
        self.db.links(source)
    }

    /// An episode's links that await resolution, soonest deadline first.
    pub fn quarantine_queue(&self, episode_id: Uuid) -> Result<Vec<Tracked>> {
        queue(&self.db, episode_id)
    }

    /// The episodes to load when `episode_id` resumes; see [`astp_links::resume`].
    pub fn resume(&self, episode_id: Uuid) -> Result<Vec<Loaded>> {
        self.read(|db| {
            EpisodeRow::get(db, episode_id)?;
            astp_links::resume(episode_id, |source| {
                Ok(db.links(Some(source))?.into_iter().map(|tracked| tracked.link).collect())
            })
        })
    }
}
