//! Checking, salting and hashing an entry before it is written.

use astp_context::{ContentHash, Provision, Salt, Timestamp, Uuid, commit};
use ctxseal_db::{Compressed, random};
use encoding::nfc;

use crate::{Error, RECORDER, Result, clock::system_time};

/// The longest content of which the store keeps a copy.
pub const MAX_RETAINED_LENGTH: u64 = 512 << 20;

/// An entry that is checked, salted, hashed and compressed, and only has to be written.
/// Preparing needs no store, so it can run on another thread.
pub struct Prepared {
    pub(crate) provision: Provision,
    pub(crate) entry_id: Uuid,
    /// Its time of recording, if the provision gives no time.
    pub(crate) prepared_at: Option<Timestamp>,
    pub(crate) salt: Option<Salt>,
    pub(crate) content_hash: Option<ContentHash>,
    pub(crate) retained: Option<Compressed>,
    pub(crate) aged_from: Option<Timestamp>,
}

impl Prepared {
    /// An entry for `content`.
    pub fn captured(provision: Provision, content: impl Into<Vec<u8>>) -> Result<Self> {
        Self::of(provision, &content.into())
    }

    pub(crate) fn of(provision: Provision, content: &[u8]) -> Result<Self> {
        let mut entry = Self::for_length(provision, content.len() as u64)?;
        entry.content_hash = Some(commit(entry.salt.as_ref(), content)?);
        entry.retained = entry.provision.retain.then(|| Compressed::new(content)).transpose()?;
        Ok(entry)
    }

    /// An entry that declares content which could not be captured (§4.8.5).
    pub fn incomplete(provision: Provision) -> Result<Self> {
        provision.check()?;
        check_name(&provision.provided_to)?;
        let entry_id = provision.entry_id.unwrap_or_else(random::id);
        let prepared_at = system_time();
        Ok(Self {
            provision,
            entry_id,
            prepared_at,
            salt: None,
            content_hash: None,
            retained: None,
            aged_from: None,
        })
    }

    /// The same, with the time from which retention counts, if that is not the entry's own.
    #[must_use]
    pub fn aged_from(self, time: Option<Timestamp>) -> Self {
        Self { aged_from: time, ..self }
    }

    pub(crate) fn for_length(provision: Provision, length: u64) -> Result<Self> {
        if provision.retain && length > MAX_RETAINED_LENGTH {
            return Err(Error::TooLongToRetain);
        }
        let salt = provision.salted.then(random::bytes).transpose()?.map(Salt::from);
        Ok(Self { salt, ..Self::incomplete(provision)? })
    }
}

impl std::fmt::Debug for Prepared {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Prepared").field("entry_id", &self.entry_id).finish_non_exhaustive()
    }
}

pub(crate) fn check_name(agent: &str) -> Result<()> {
    match &*nfc(agent) {
        "" => Err(Error::BadName("an agent's name cannot be empty")),
        RECORDER => Err(Error::BadName("that name is reserved for the recorder; choose another")),
        _ => Ok(()),
    }
}
