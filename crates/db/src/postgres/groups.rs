use astp_context::{Digest, Uuid};
use astp_links::{Declaration, Group, Membership};
use encoding::sha3;

use super::{
    Postgres,
    columns::{document, to_json},
};
use crate::{Result, rows::Groups};

/// A group's names may be too long for an index.
fn hash(group: Group) -> Digest {
    sha3(to_json(&[group.system, group.id]))
}

fn is_active(record: &Membership) -> bool {
    record.superseded_by_record_id.is_none()
}

impl Groups for Postgres {
    fn insert_membership(&self, record: &Membership) -> Result<()> {
        let sql = "INSERT INTO memberships (record_id, episode_id, in_group, active, record)
                   VALUES ($1, $2, $3, $4, $5)";
        let (group, json) = (hash(record.group()), to_json(record));
        self.execute(
            sql,
            &[&record.record_id, &record.episode_id, &group, &is_active(record), &json],
        )
    }

    fn update_membership(&self, record: &Membership) -> Result<()> {
        let sql = "UPDATE memberships SET active = $2, record = $3 WHERE record_id = $1";
        self.execute(sql, &[&record.record_id, &is_active(record), &to_json(record)])
    }

    fn find_membership(&self, record_id: Uuid) -> Result<Option<Membership>> {
        self.first("SELECT record FROM memberships WHERE record_id = $1", &[&record_id], document)
    }

    fn active_membership(&self, episode_id: Uuid, group: Group) -> Result<Option<Membership>> {
        let sql =
            "SELECT record FROM memberships WHERE active AND episode_id = $1 AND in_group = $2";
        self.first(sql, &[&episode_id, &hash(group)], document)
    }

    fn memberships(&self, episode_id: Option<Uuid>) -> Result<Vec<Membership>> {
        let Some(episode_id) = episode_id else {
            return self.all("SELECT record FROM memberships ORDER BY id", &[], document);
        };
        self.all(
            "SELECT record FROM memberships WHERE episode_id = $1 ORDER BY id",
            &[&episode_id],
            document,
        )
    }

    fn memberships_in(&self, group: Group) -> Result<Vec<Membership>> {
        self.all(
            "SELECT record FROM memberships WHERE in_group = $1 ORDER BY id",
            &[&hash(group)],
            document,
        )
    }

    fn insert_declaration(&self, declaration: &Declaration) -> Result<()> {
        let sql = "INSERT INTO declarations (in_group, record) VALUES ($1, $2)";
        self.execute(sql, &[&hash(declaration.group()), &to_json(declaration)])
    }

    fn update_latest_declaration(&self, declaration: &Declaration) -> Result<()> {
        let sql = "UPDATE declarations SET record = $2
                   WHERE id = (SELECT max(id) FROM declarations WHERE in_group = $1)";
        self.execute(sql, &[&hash(declaration.group()), &to_json(declaration)])
    }

    fn declarations(&self, group: Option<Group>) -> Result<Vec<Declaration>> {
        let Some(group) = group else {
            return self.all("SELECT record FROM declarations ORDER BY id", &[], document);
        };
        self.all(
            "SELECT record FROM declarations WHERE in_group = $1 ORDER BY id",
            &[&hash(group)],
            document,
        )
    }
}
