//! Memberships and declarations. Lists come oldest first.

use astp_links::{Declaration, Group, Membership};
use encoding::{Digest, Uuid, sha3};

use crate::{
    Db, Result,
    sql::{Json, Sql},
    to_json,
};

/// A group's names may be too long for an index.
pub(crate) fn group_hash(system: &str, id: &str) -> Digest {
    sha3(to_json(&[system, id]))
}

fn hash(group: Group) -> Digest {
    group_hash(group.system, group.id)
}

impl Db {
    /// Adds a membership record, or stores it in place of what it was.
    pub fn put_membership(&self, record: &Membership) -> Result<()> {
        let sql = "INSERT INTO memberships (record_id, episode_id, in_group, active, record)
                   VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT (record_id) DO UPDATE SET active = excluded.active, record = excluded.record";
        let is_active = record.superseded_by_record_id.is_none();
        let Membership { record_id, episode_id, .. } = record;
        self.execute(
            sql,
            &[record_id, episode_id, &hash(record.group()), &is_active, &Json(record)],
        )
    }

    /// The record with this id.
    pub fn find_membership(&self, record_id: Uuid) -> Result<Option<Membership>> {
        Ok(self.records("memberships", "record_id", Some(record_id))?.pop())
    }

    /// The records of one episode, or of all.
    pub fn memberships(&self, episode_id: Option<Uuid>) -> Result<Vec<Membership>> {
        self.records("memberships", "episode_id", episode_id)
    }

    /// The records of one group.
    pub fn memberships_in(&self, group: Group) -> Result<Vec<Membership>> {
        self.records("memberships", "in_group", Some(hash(group)))
    }

    /// Adds a declaration.
    pub fn insert_declaration(&self, declaration: &Declaration) -> Result<()> {
        let sql = "INSERT INTO declarations (in_group, record) VALUES (?1, ?2)";
        self.execute(sql, &[&hash(declaration.group()), &Json(declaration)])
    }

    /// Replaces the latest declaration of the same group.
    pub fn update_latest_declaration(&self, declaration: &Declaration) -> Result<()> {
        let sql = "UPDATE declarations SET record = ?2
                   WHERE id = (SELECT max(id) FROM declarations WHERE in_group = ?1)";
        self.execute(sql, &[&hash(declaration.group()), &Json(declaration)])
    }

    /// The declarations of one group, or of all.
    pub fn declarations(&self, group: Option<Group>) -> Result<Vec<Declaration>> {
        self.records("declarations", "in_group", group.map(hash))
    }
}
