use astp_context::Uuid;
use astp_links::{LinkType, Proposal, Tracked};

use crate::Result;

/// Links and proposals. Lists come oldest first.
pub trait Links {
    fn insert_link(&self, link: &Tracked) -> Result<()>;
    fn update_link(&self, link: &Tracked) -> Result<()>;
    fn find_link(&self, link_id: Uuid) -> Result<Option<Tracked>>;
    /// The links from one episode, or from all.
    fn links(&self, source: Option<Uuid>) -> Result<Vec<Tracked>>;
    /// The types of the links from `source` to `target`.
    fn link_types(&self, source: Uuid, target: Uuid) -> Result<Vec<LinkType>>;
    /// The links from one episode that have a deadline.
    fn links_with_deadline(&self, source: Uuid) -> Result<Vec<Tracked>>;
    /// The episodes that have such a link.
    fn sources_with_deadline(&self) -> Result<Vec<Uuid>>;

    fn insert_proposal(&self, proposal: &Proposal) -> Result<()>;
    fn update_proposal(&self, proposal: &Proposal) -> Result<()>;
    fn find_proposal(&self, proposal_id: Uuid) -> Result<Option<Proposal>>;
    fn proposals(&self) -> Result<Vec<Proposal>>;
}
