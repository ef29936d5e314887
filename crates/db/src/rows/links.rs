//! Links and proposals. Lists come oldest first.

use astp_links::{LinkType, Proposal, Tracked};
use encoding::Uuid;

use crate::{
    Db, Result,
    sql::{Json, Sql, table},
};

/// The other columns are taken from the record.
struct LinkRow {
    link_id: Uuid,
    source: Uuid,
    target: Uuid,
    link_type: LinkType,
    has_deadline: bool,
    record: Json<Tracked>,
}
table!(LinkRow in "links" { link_id, source, target, link_type, has_deadline, record });

struct ProposalRow {
    proposal_id: Uuid,
    record: Json<Proposal>,
}
table!(ProposalRow in "proposals" { proposal_id, record });

impl Db {
    /// Adds a link, or stores it in place of what it was.
    pub fn put_link(&self, tracked: &Tracked) -> Result<()> {
        let row = LinkRow {
            link_id: tracked.link.link_id,
            source: tracked.link.source_episode,
            target: tracked.link.target_episode,
            link_type: tracked.link.link_type,
            has_deadline: tracked.ttl_deadline.is_some(),
            record: Json(tracked.clone()),
        };
        self.upsert(&row, "link_id")
    }

    /// The link with this id.
    pub fn find_link(&self, link_id: Uuid) -> Result<Option<Tracked>> {
        Ok(self.records("links", "link_id", Some(link_id))?.pop())
    }

    /// The links from one episode, or from all.
    pub fn links(&self, source: Option<Uuid>) -> Result<Vec<Tracked>> {
        self.records("links", "source", source)
    }

    /// The types of the links from `source` to `target`.
    pub fn link_types(&self, source: Uuid, target: Uuid) -> Result<Vec<LinkType>> {
        let sql = "SELECT DISTINCT link_type FROM links WHERE source = ?1 AND target = ?2 ORDER BY link_type";
        self.column(sql, &[&source, &target])
    }

    /// Adds a proposal, or stores it in place of what it was.
    pub fn put_proposal(&self, proposal: &Proposal) -> Result<()> {
        let record = Json(proposal.clone());
        self.upsert(&ProposalRow { proposal_id: proposal.proposal_id, record }, "proposal_id")
    }

    /// The proposal with this id.
    pub fn find_proposal(&self, proposal_id: Uuid) -> Result<Option<Proposal>> {
        Ok(self.records("proposals", "proposal_id", Some(proposal_id))?.pop())
    }

    /// Every proposal.
    pub fn proposals(&self) -> Result<Vec<Proposal>> {
        self.records("proposals", "proposal_id", None::<Uuid>)
    }
}
