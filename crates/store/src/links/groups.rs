//! Memberships and declarations.

use astp_links::{
    Bump, Capability, Change, Declaration, Group, Membership, NewMembership, Role, Version,
    Violation,
};
use ctxseal_db::random;
use encoding::Uuid;

use crate::{Result, Store};

/// A step from one version of a declaration to the next.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct NewVersion {
    /// The new version.
    pub to: Version,
    /// The version that the caller believes is stored; whichever is, if absent.
    pub from: Option<Version>,
    /// The new capabilities; the old ones, if absent.
    pub capabilities: Option<Vec<Capability>>,
    /// What changed, if the bump should be held to it.
    pub changes: Vec<Change>,
}

impl NewVersion {
    /// A step to the version `to`, with the same capabilities.
    pub fn new(to: Version) -> Self {
        Self { to, from: None, capabilities: None, changes: Vec::new() }
    }
}

impl Store {
    /// Makes an episode a member of a group. The episode may be sealed.
    pub fn add_member(&mut self, new: NewMembership, by: &str) -> Result<Membership> {
        self.batch_alone(|batch| {
            if batch.db.find_episode(new.episode_id)?.is_none() {
                return Err(Violation::MissingEpisode(new.episode_id.to_string()).into());
            }
            let mut records = batch.db.memberships(Some(new.episode_id))?.into_iter();
            let active = records
                .find(|old| old.group() == new.group && old.superseded_by_record_id.is_none());
            let (record, created) = new.assert(random::id(), active.as_ref(), batch.act(by))?;
            batch.append(&created, by)?;
            batch.db.put_membership(&record).map(|()| record)
        })
    }

    /// Supersedes the record `record_id` by one with another role. Of two callers who name the same
    /// record, one is refused.
    pub fn change_role(
        &mut self,
        record_id: Uuid,
        role: Role,
        reason: Option<&str>,
        by: &str,
    ) -> Result<Membership> {
        self.batch_alone(|batch| {
            let found = batch.db.find_membership(record_id)?;
            let current: Membership =
                found.ok_or_else(|| Violation::UnknownRecord(record_id.to_string()))?;
            let mut prior = current.clone();
            let new =
                NewMembership { episode_id: current.episode_id, group: current.group(), role };
            let (record, events) =
                new.supersede(&mut prior, random::id(), reason, batch.act(by))?;
            batch.db.put_membership(&prior)?;
            for event in &events {
                batch.append(event, by)?;
            }
            batch.db.put_membership(&record).map(|()| record)
        })
    }

    /// Registers a group's first declaration.
    pub fn declare(
        &mut self,
        group: Group,
        version: Version,
        capabilities: Vec<Capability>,
        by: &str,
    ) -> Result<Declaration> {
        self.batch_alone(|batch| {
            let capabilities = capabilities.clone();
            let declaration =
                Declaration::new(random::id(), group, version, capabilities, batch.act(by));
            declaration.register(batch.db.declarations(Some(group))?.last())?;
            batch.db.insert_declaration(&declaration).map(|()| declaration)
        })
    }

    /// Replaces a group's declaration by a later version.
    pub fn bump(
        &mut self,
        group: Group,
        step: NewVersion,
        by: &str,
    ) -> Result<(Declaration, Bump)> {
        self.batch_alone(|batch| {
            let mut prior =
                batch.db.declarations(Some(group))?.pop().ok_or(Violation::Undeclared)?;
            let capabilities =
                step.capabilities.clone().unwrap_or_else(|| prior.capabilities.clone());
            let new = Declaration::new(random::id(), group, step.to, capabilities, batch.act(by));
            let (bump, event) =
                prior.bump(step.from.unwrap_or(prior.declaration_version), &new, &step.changes)?;
            batch.db.update_latest_declaration(&prior)?;
            batch.append(&event, by)?;
            batch.db.insert_declaration(&new).map(|()| (new, bump))
        })
    }

    /// Every membership record of a group, superseded ones too, oldest first.
    pub fn memberships(&self, group: Group) -> Result<Vec<Membership>> {
        self.db.memberships_in(group)
    }

    /// Every declaration of a group, oldest first.
    pub fn declarations(&self, group: Group) -> Result<Vec<Declaration>> {
        self.db.declarations(Some(group))
    }
}
