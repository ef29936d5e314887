use astp_context::Uuid;
use astp_links::{LinkType, Proposal, Tracked};

use super::{
    Postgres,
    columns::{document, to_json, value},
};
use crate::{Result, rows::Links};

impl Links for Postgres {
    fn insert_link(&self, tracked: &Tracked) -> Result<()> {
        let sql = "INSERT INTO links (link_id, source, target, link_type, has_deadline, record)
                   VALUES ($1, $2, $3, $4, $5, $6)";
        let (link, has_deadline) = (&tracked.link, tracked.ttl_deadline.is_some());
        let (source, target) = (&link.source_episode, &link.target_episode);
        self.execute(
            sql,
            &[&link.link_id, source, target, &link.link_type, &has_deadline, &to_json(tracked)],
        )
    }

    fn update_link(&self, tracked: &Tracked) -> Result<()> {
        let sql = "UPDATE links SET has_deadline = $2, record = $3 WHERE link_id = $1";
        self.execute(
            sql,
            &[&tracked.link.link_id, &tracked.ttl_deadline.is_some(), &to_json(tracked)],
        )
    }

    fn find_link(&self, link_id: Uuid) -> Result<Option<Tracked>> {
        self.first("SELECT record FROM links WHERE link_id = $1", &[&link_id], document)
    }

    fn links(&self, source: Option<Uuid>) -> Result<Vec<Tracked>> {
        let Some(source) = source else {
            return self.all("SELECT record FROM links ORDER BY id", &[], document);
        };
        self.all("SELECT record FROM links WHERE source = $1 ORDER BY id", &[&source], document)
    }

    fn link_types(&self, source: Uuid, target: Uuid) -> Result<Vec<LinkType>> {
        let sql = "SELECT DISTINCT link_type FROM links WHERE source = $1 AND target = $2 ORDER BY link_type";
        self.all(sql, &[&source, &target], value)
    }

    fn links_with_deadline(&self, source: Uuid) -> Result<Vec<Tracked>> {
        let sql = "SELECT record FROM links WHERE source = $1 AND has_deadline ORDER BY id";
        self.all(sql, &[&source], document)
    }

    fn sources_with_deadline(&self) -> Result<Vec<Uuid>> {
        self.all("SELECT DISTINCT source FROM links WHERE has_deadline ORDER BY source", &[], value)
    }

    fn insert_proposal(&self, proposal: &Proposal) -> Result<()> {
        let sql = "INSERT INTO proposals (proposal_id, record) VALUES ($1, $2)";
        self.execute(sql, &[&proposal.proposal_id, &to_json(proposal)])
    }

    fn update_proposal(&self, proposal: &Proposal) -> Result<()> {
        let sql = "UPDATE proposals SET record = $2 WHERE proposal_id = $1";
        self.execute(sql, &[&proposal.proposal_id, &to_json(proposal)])
    }

    fn find_proposal(&self, proposal_id: Uuid) -> Result<Option<Proposal>> {
        self.first("SELECT record FROM proposals WHERE proposal_id = $1", &[&proposal_id], document)
    }

    fn proposals(&self) -> Result<Vec<Proposal>> {
        self.all("SELECT record FROM proposals ORDER BY id", &[], document)
    }
}
