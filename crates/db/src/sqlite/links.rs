use astp_context::Uuid;
use astp_links::{LinkType, Proposal, Tracked};

use super::{
    Sqlite,
    columns::{Json, document, value},
};
use crate::{Result, rows::Links};

impl Links for Sqlite {
    fn insert_link(&self, link: &Tracked) -> Result<()> {
        self.execute("INSERT INTO links (record) VALUES (?)", [Json(link)])
    }

    fn update_link(&self, link: &Tracked) -> Result<()> {
        self.execute(
            "UPDATE links SET record = ? WHERE link_id = ?",
            (Json(link), link.link.link_id),
        )
    }

    fn find_link(&self, link_id: Uuid) -> Result<Option<Tracked>> {
        self.first("SELECT record FROM links WHERE link_id = ?", [link_id], document)
    }

    fn links(&self, source: Option<Uuid>) -> Result<Vec<Tracked>> {
        match source {
            Some(source) => self.all(
                "SELECT record FROM links WHERE source = ? ORDER BY id",
                [source],
                document,
            ),
            None => self.all("SELECT record FROM links ORDER BY id", [], document),
        }
    }

    fn link_types(&self, source: Uuid, target: Uuid) -> Result<Vec<LinkType>> {
        let sql = "SELECT DISTINCT link_type FROM links WHERE source = ? AND target = ? ORDER BY link_type";
        self.all(sql, [source, target], value)
    }

    fn links_with_deadline(&self, source: Uuid) -> Result<Vec<Tracked>> {
        let sql = "SELECT record FROM links WHERE source = ? AND deadline NOT NULL ORDER BY id";
        self.all(sql, [source], document)
    }

    fn sources_with_deadline(&self) -> Result<Vec<Uuid>> {
        let sql = "SELECT DISTINCT source FROM links WHERE deadline NOT NULL ORDER BY source";
        self.all(sql, [], value)
    }

    fn insert_proposal(&self, proposal: &Proposal) -> Result<()> {
        self.execute("INSERT INTO proposals (record) VALUES (?)", [Json(proposal)])
    }

    fn update_proposal(&self, proposal: &Proposal) -> Result<()> {
        let sql = "UPDATE proposals SET record = ? WHERE proposal_id = ?";
        self.execute(sql, (Json(proposal), proposal.proposal_id))
    }

    fn find_proposal(&self, proposal_id: Uuid) -> Result<Option<Proposal>> {
        self.first("SELECT record FROM proposals WHERE proposal_id = ?", [proposal_id], document)
    }

    fn proposals(&self) -> Result<Vec<Proposal>> {
        self.all("SELECT record FROM proposals ORDER BY id", [], document)
    }
}
