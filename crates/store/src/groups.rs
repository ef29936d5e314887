//! Memberships and declarations.

use astp_links::{
    Bump, Capability, Change, Declaration, Group, Membership, NewMembership, Role, Version,
    Violation,
};
use encoding::Uuid;
use rusqlite::{Connection, params};

use crate::{
    Batch, Result, Store,
    columns::{self, Json},
    episode::EpisodeRow,
    ids,
};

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

fn names(group: Group<'_>) -> [Json<&str>; 2] {
    [Json(group.system), Json(group.id)]
}

fn declarations(db: &Connection, group: Group) -> Result<Vec<Declaration>> {
    columns::all(
        db,
        "SELECT record FROM declarations WHERE group_system = ? AND group_id = ? ORDER BY id",
        names(group),
        columns::document,
    )
}

impl Batch<'_> {
    fn insert_membership(&self, record: Membership) -> Result<Membership> {
        columns::execute(&self.db, "INSERT INTO memberships (record) VALUES (?)", [Json(&record)])
            .map(|_| record)
    }

    fn insert_declaration(&self, declaration: Declaration) -> Result<Declaration> {
        columns::execute(
            &self.db,
            "INSERT INTO declarations (record) VALUES (?)",
            [Json(&declaration)],
        )
        .map(|_| declaration)
    }
}

impl Store {
    /// Makes an episode a member of a group. The episode may be sealed.
    pub fn add_member(&mut self, new: NewMembership, by: &str) -> Result<Membership> {
        self.batch(|batch| {
            EpisodeRow::find(&batch.db, new.episode_id)?.ok_or_else(|| Violation::MissingEpisode(new.episode_id.to_string()))?;
            let [system, id] = names(new.group);
            let sql = "SELECT record FROM memberships WHERE active AND episode_id = ? AND group_system = ? AND group_id = ?";
            let active = columns::first(&batch.db, sql, params![new.episode_id, system, id], columns::document)?;
            let (record, created) = new.assert(ids::random()?, active.as_ref(), batch.act(by))?;
            batch.append(&created, by)?;
            batch.insert_membership(record)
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
        self.batch(|batch| {
            let found = columns::first(
                &batch.db,
                "SELECT record FROM memberships WHERE record_id = ?",
                [record_id],
                columns::document,
            )?;
            let current: Membership =
                found.ok_or_else(|| Violation::UnknownRecord(record_id.to_string()))?;
            let (mut prior, new) = (
                current.clone(),
                NewMembership { episode_id: current.episode_id, group: current.group(), role },
            );
            let (record, events) =
                new.supersede(&mut prior, ids::random()?, reason, batch.act(by))?;
            columns::execute(
                &batch.db,
                "UPDATE memberships SET record = ? WHERE record_id = ?",
                params![Json(prior), record_id],
            )?;
            events.iter().try_for_each(|event| batch.append(event, by).map(drop))?;
            batch.insert_membership(record)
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
        self.batch(|batch| {
            let declaration =
                Declaration::new(ids::random()?, group, version, capabilities, batch.act(by));
            declaration.register(declarations(&batch.db, group)?.last())?;
            batch.insert_declaration(declaration)
        })
    }

    /// Replaces a group's declaration by a later version.
    pub fn bump(
        &mut self,
        group: Group,
        step: NewVersion,
        by: &str,
    ) -> Result<(Declaration, Bump)> {
        self.batch(|batch| {
            let mut prior = declarations(&batch.db, group)?.pop().ok_or(Violation::Undeclared)?;
            let capabilities = step.capabilities.unwrap_or_else(|| prior.capabilities.clone());
            let new = Declaration::new(ids::random()?, group, step.to, capabilities, batch.act(by));
            let (bump, event) = prior.bump(step.from.unwrap_or(prior.declaration_version), &new, &step.changes)?;
            let [system, id] = names(group);
            let sql = "UPDATE declarations SET record = ? WHERE id = (SELECT max(id) FROM declarations WHERE group_system = ? AND group_id = ?)";
            columns::execute(&batch.db, sql, params![Json(prior), system, id])?;
            batch.append(&event, by)?;
            Ok((batch.insert_declaration(new)?, bump))
        })
    }

    /// Every membership record of a group, superseded ones too, oldest first.
    pub fn memberships(&self, group: Group) -> Result<Vec<Membership>> {
        let sql =
            "SELECT record FROM memberships WHERE group_system = ? AND group_id = ? ORDER BY id";
        columns::all(&self.db, sql, names(group), columns::document)
    }

    /// Every declaration of a group, oldest first.
    pub fn declarations(&self, group: Group) -> Result<Vec<Declaration>> {
        declarations(&self.db, group)
    }
}
