//! What a group declares that it can do, and how that changes (§20 →8).

use astp_core::protocol::audit::Event;
use encoding::{
    Uuid, object,
    ordered::{MicroTime, Ordered},
};
use serde::{Deserialize, Serialize};

use crate::{Act, Bump, Change, EventType, Group, Version, Violation, violation::require};

encoding::digest_types! {
    /// A declaration's `declaration_hash`.
    DeclarationHash;
}

/// One thing that a group can do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capability {
    /// Its name.
    pub capability_id: String,
    /// What it means.
    pub description: Option<String>,
}

/// One version of a group's conformance declaration.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declaration {
    /// Its identifier.
    pub declaration_id: Uuid,
    /// See [`Group::id`].
    pub group_id: String,
    /// See [`Group::system`].
    pub group_system: String,
    /// When it was made.
    pub declared_at: MicroTime,
    /// By whom.
    pub declared_by: String,
    /// Its version.
    pub declaration_version: Version,
    /// What it declares, in order.
    pub capabilities: Vec<Capability>,
    /// The declaration that replaced it. It is set later, so the hash leaves it out.
    pub superseded_by: Option<Uuid>,
    /// Its stated hash.
    pub declaration_hash: DeclarationHash,
}

impl Group<'_> {
    /// The key of the chain that holds this group's bumps. Names with colons can share a key, so it
    /// never identifies a group.
    pub fn chain_key(&self) -> String {
        format!("declaration:{}:{}", self.system, self.id)
    }
}

impl Declaration {
    /// A declaration, hashed but not yet registered or bumped to.
    pub fn new(
        declaration_id: Uuid,
        group: Group,
        version: Version,
        capabilities: Vec<Capability>,
        act: Act,
    ) -> Self {
        let mut declaration = Self {
            declaration_id,
            group_id: group.id.into(),
            group_system: group.system.into(),
            declared_at: act.at.into(),
            declared_by: act.by.into(),
            declaration_version: version,
            capabilities,
            superseded_by: None,
            declaration_hash: DeclarationHash(Default::default()),
        };
        declaration.declaration_hash = declaration.hash();
        declaration
    }

    /// Its group.
    pub fn group(&self) -> Group<'_> {
        Group { system: &self.group_system, id: &self.group_id }
    }

    /// The seven members of CD-001, in the ordered form.
    pub fn preimage(&self) -> Ordered {
        let capability = |it: &Capability| {
            Ordered::new()
                .member("capability_id", &it.capability_id)
                .member("description", it.description.as_ref())
        };
        Ordered::new()
            .member("declaration_id", self.declaration_id)
            .member("group_id", &self.group_id)
            .member("group_system", &self.group_system)
            .member("declared_at", self.declared_at)
            .member("declared_by", &self.declared_by)
            .member("declaration_version", self.declaration_version)
            .list("capabilities", self.capabilities.iter().map(capability))
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self) -> DeclarationHash {
        self.preimage().finish()
    }

    /// Allows this as a group's first declaration, which has no audit event (CD-004).
    /// `current` is the group's declaration, if it has one.
    pub fn register(&self, current: Option<&Self>) -> Result<(), Violation> {
        require(current.is_none(), Violation::AlreadyDeclared)
    }

    /// Replaces this declaration by `new`. The caller believes that it has the version `from`, and
    /// that the bump is large enough for all the `changes`.
    pub fn bump(
        &mut self,
        from: Version,
        new: &Self,
        changes: &[Change],
    ) -> Result<(Bump, Event), Violation> {
        require(self.superseded_by.is_none(), Violation::AlreadySuperseded(self.declaration_id))?;
        require(
            from == self.declaration_version,
            Violation::StaleVersion(self.declaration_version),
        )?;
        let (bump, event) = self.bump_event(new)?;
        let needed = changes.iter().map(|change| change.bump()).fold(Bump::Patch, Bump::max);
        require(needed <= bump, Violation::BumpTooSmall(needed))?;
        self.superseded_by = Some(new.declaration_id);
        Ok((bump, event))
    }

    /// `DECLARATION_SUPERSEDED` for a major bump, else `DECLARATION_VERSION_BUMPED` (CD-004).
    pub(crate) fn bump_event(&self, new: &Self) -> Result<(Bump, Event), Violation> {
        require(self.group() == new.group(), Violation::ForeignSuccession(self.declaration_id))?;
        require(
            self.declaration_id != new.declaration_id,
            Violation::ReusedId(new.declaration_id),
        )?;
        let bump = self.declaration_version.bump_to(new.declaration_version)?;
        let event_type = if bump == Bump::Major {
            EventType::DeclarationSuperseded
        } else {
            EventType::DeclarationVersionBumped
        };
        let forward = object! {
            "declaration_id" => new.declaration_id,
            "prior_declaration_id" => self.declaration_id,
            "new_declaration_id" => new.declaration_id,
            "group_system" => &self.group_system,
            "group_id" => &self.group_id,
            "prior_version" => self.declaration_version,
            "new_version" => new.declaration_version,
            "classification" => bump,
            "prior_declaration_hash" => self.declaration_hash,
            "declaration_hash" => new.declaration_hash,
        };
        let reverse = object! {
            "reverse_delete_new_declaration_id" => new.declaration_id,
            "reverse_restore_old_declaration_id" => self.declaration_id,
        };
        let event = event_type
            .on(self.group().chain_key(), [forward])
            .affecting(&[self.declaration_id, new.declaration_id]);
        Ok((bump, event.reversed_by(reverse)))
    }
}
