//! An episode's membership of a group, which changes only by succession (§20 →7, →11.3.2).

use astp_core::protocol::audit::Event;
use encoding::{
    Uuid, object,
    ordered::{MicroTime, Ordered},
};
use serde::{Deserialize, Serialize};

use crate::{Act, EventType, Violation, violation::require};

encoding::digest_types! {
    /// A membership record's `content_hash`.
    MembershipHash;
}

encoding::vocabulary! {
    /// An episode's part in a group.
    Role {
        Primary = "PRIMARY",
        Supporting = "SUPPORTING",
        Reference = "REFERENCE",
        Archived = "ARCHIVED",
    }
}

/// A group. Its two names are compared byte for byte, as the ordered form hashes them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group<'a> {
    /// The system that keeps it; `astp_native` for the protocol's own.
    pub system: &'a str,
    /// Its name there.
    pub id: &'a str,
}

/// What a caller chooses about a membership.
#[derive(Debug, Clone, Copy)]
pub struct NewMembership<'a> {
    /// The episode.
    pub episode_id: Uuid,
    /// The group.
    pub group: Group<'a>,
    /// Its part there.
    pub role: Role,
}

/// One record of a membership's history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Membership {
    /// Its identifier.
    pub record_id: Uuid,
    /// The episode.
    pub episode_id: Uuid,
    /// See [`Group::id`].
    pub group_id: String,
    /// See [`Group::system`].
    pub group_system: String,
    /// When it was asserted.
    pub asserted_at: MicroTime,
    /// By whom.
    pub asserted_by: String,
    /// The episode's part.
    pub membership_role: Role,
    /// The record that it replaces.
    pub supersedes_record_id: Option<Uuid>,
    /// Why.
    pub succession_reason: Option<String>,
    /// The record that replaced it. It is set later, so the hash leaves it out (MR-002).
    pub superseded_by_record_id: Option<Uuid>,
    /// Its stated hash.
    pub content_hash: MembershipHash,
}

impl NewMembership<'_> {
    /// The first record of a membership. `active` is the episode's active record in the group, if any.
    pub fn assert(
        &self,
        record_id: Uuid,
        active: Option<&Membership>,
        act: Act,
    ) -> Result<(Membership, Event), Violation> {
        active.map_or(Ok(()), |active| Err(Violation::AlreadyMember(active.record_id)))?;
        Ok(self.create(record_id, None, None, act))
    }

    /// The record that replaces `prior`, with its two events in the order to append them (MR-003, MR-005).
    pub fn supersede(
        &self,
        prior: &mut Membership,
        record_id: Uuid,
        reason: Option<&str>,
        act: Act,
    ) -> Result<(Membership, [Event; 2]), Violation> {
        require(record_id != prior.record_id, Violation::ReusedId(record_id))?;
        require(
            prior.superseded_by_record_id.is_none(),
            Violation::AlreadySuperseded(prior.record_id),
        )?;
        require(
            (prior.episode_id, prior.group()) == (self.episode_id, self.group),
            Violation::ForeignSuccession(prior.record_id),
        )?;
        prior.superseded_by_record_id = Some(record_id);
        let (record, created) = self.create(record_id, Some(prior.record_id), reason, act);
        let succession = object! {
            "prior_record_id" => prior.record_id,
            "new_record_id" => record_id,
            "old_role" => prior.membership_role,
            "new_role" => self.role,
        };
        let superseded = EventType::MembershipRecordSuperseded
            .on(self.episode_id, [created.forward.clone(), succession])
            .affecting(&[prior.record_id, record_id])
            .reversed_by(object! {
                "reverse_delete_new_record_id" => record_id,
                "reverse_restore_old_record_id" => prior.record_id,
            });
        Ok((record, [created, superseded]))
    }

    fn create(
        &self,
        record_id: Uuid,
        supersedes_record_id: Option<Uuid>,
        reason: Option<&str>,
        act: Act,
    ) -> (Membership, Event) {
        let mut record = Membership {
            record_id,
            episode_id: self.episode_id,
            group_id: self.group.id.into(),
            group_system: self.group.system.into(),
            asserted_at: act.at.into(),
            asserted_by: act.by.into(),
            membership_role: self.role,
            supersedes_record_id,
            succession_reason: reason.map(Into::into),
            superseded_by_record_id: None,
            content_hash: MembershipHash(Default::default()),
        };
        record.content_hash = record.hash();
        let created = object! {
            "record_id" => record_id,
            "episode_id" => self.episode_id,
            "group_id" => self.group.id,
            "group_system" => self.group.system,
            "membership_role" => self.role,
            "supersedes_record_id" => supersedes_record_id,
            "content_hash" => record.content_hash,
        };
        let event = EventType::MembershipRecordCreated
            .on(self.episode_id, [created])
            .affecting(&[record_id, self.episode_id]);
        (record, event.reversed_by(object! { "reverse_delete_record_id" => record_id }))
    }
}

impl Membership {
    /// Its group.
    pub fn group(&self) -> Group<'_> {
        Group { system: &self.group_system, id: &self.group_id }
    }

    /// The nine members of MR-001, in the ordered form.
    pub fn preimage(&self) -> Ordered {
        Ordered::new()
            .member("record_id", self.record_id)
            .member("episode_id", self.episode_id)
            .member("group_id", &self.group_id)
            .member("group_system", &self.group_system)
            .member("asserted_at", self.asserted_at)
            .member("asserted_by", &self.asserted_by)
            .member("membership_role", self.membership_role)
            .member("supersedes_record_id", self.supersedes_record_id)
            .member("succession_reason", self.succession_reason.as_ref())
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self) -> MembershipHash {
        self.preimage().finish()
    }
}
