use astp_context::Uuid;
use astp_links::{Declaration, Group, Membership};

use super::{
    Sqlite,
    columns::{Json, document},
};
use crate::{Result, rows::Groups};

fn names(group: Group<'_>) -> [Json<&str>; 2] {
    [Json(group.system), Json(group.id)]
}

impl Groups for Sqlite {
    fn insert_membership(&self, record: &Membership) -> Result<()> {
        self.execute("INSERT INTO memberships (record) VALUES (?)", [Json(record)])
    }

    fn update_membership(&self, record: &Membership) -> Result<()> {
        let sql = "UPDATE memberships SET record = ? WHERE record_id = ?";
        self.execute(sql, (Json(record), record.record_id))
    }

    fn find_membership(&self, record_id: Uuid) -> Result<Option<Membership>> {
        self.first("SELECT record FROM memberships WHERE record_id = ?", [record_id], document)
    }

    fn active_membership(&self, episode_id: Uuid, group: Group) -> Result<Option<Membership>> {
        let [system, id] = names(group);
        let sql = "SELECT record FROM memberships
                   WHERE active AND episode_id = ? AND group_system = ? AND group_id = ?";
        self.first(sql, (episode_id, system, id), document)
    }

    fn memberships(&self, episode_id: Option<Uuid>) -> Result<Vec<Membership>> {
        let sql =
            "SELECT record FROM memberships WHERE episode_id = coalesce(?, episode_id) ORDER BY id";
        self.all(sql, [episode_id], document)
    }

    fn memberships_in(&self, group: Group) -> Result<Vec<Membership>> {
        let sql =
            "SELECT record FROM memberships WHERE group_system = ? AND group_id = ? ORDER BY id";
        self.all(sql, names(group), document)
    }

    fn insert_declaration(&self, declaration: &Declaration) -> Result<()> {
        self.execute("INSERT INTO declarations (record) VALUES (?)", [Json(declaration)])
    }

    fn update_latest_declaration(&self, declaration: &Declaration) -> Result<()> {
        let [system, id] = names(declaration.group());
        let sql = "UPDATE declarations SET record = ?
                   WHERE id = (SELECT max(id) FROM declarations WHERE group_system = ? AND group_id = ?)";
        self.execute(sql, (Json(declaration), system, id))
    }

    fn declarations(&self, group: Option<Group>) -> Result<Vec<Declaration>> {
        let Some(group) = group else {
            return self.all("SELECT record FROM declarations ORDER BY id", [], document);
        };
        let sql =
            "SELECT record FROM declarations WHERE group_system = ? AND group_id = ? ORDER BY id";
        self.all(sql, names(group), document)
    }
}
