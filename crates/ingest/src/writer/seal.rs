use encoding::Uuid;

use crate::{
    error::Result,
    store::{Batch, Posture, Seal},
};

/// Seals an open episode. Nobody is there to hear a refusal, so one that cannot claim `posture`, since it
/// had an unknown item, is sealed as `declared_only`.
pub(super) fn seal(batch: &Batch, episode_id: Uuid, posture: Posture) -> Result<Seal> {
    let posture = if batch.may_claim(episode_id, posture)? { posture } else { Posture::DeclaredOnly };
    Ok(batch.seal(episode_id, posture)?)
}
