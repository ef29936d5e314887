use astp_context::Uuid;
use astp_links::{Declaration, Group, Membership};

use crate::Result;

/// Memberships and declarations. Lists come oldest first.
pub trait Groups {
    fn insert_membership(&self, record: &Membership) -> Result<()>;
    fn update_membership(&self, record: &Membership) -> Result<()>;
    fn find_membership(&self, record_id: Uuid) -> Result<Option<Membership>>;
    /// The record of an episode in a group that names no successor.
    fn active_membership(&self, episode_id: Uuid, group: Group) -> Result<Option<Membership>>;
    /// The records of one episode, or of all.
    fn memberships(&self, episode_id: Option<Uuid>) -> Result<Vec<Membership>>;
    fn memberships_in(&self, group: Group) -> Result<Vec<Membership>>;

    fn insert_declaration(&self, declaration: &Declaration) -> Result<()>;
    /// Replaces the latest declaration of the same group.
    fn update_latest_declaration(&self, declaration: &Declaration) -> Result<()>;
    /// The declarations of one group, or of all.
    fn declarations(&self, group: Option<Group>) -> Result<Vec<Declaration>>;
}
