use encoding::Uuid;

use crate::{
    error::Result,
    store::{Batch, Posture},
};

/// Seals those of these episodes that are open, and says how many. Nobody is there to hear a refusal, so one
/// that cannot claim `posture`, since it had an unknown item, is sealed as `declared_only`.
pub(super) fn seal_open(batch: &Batch, episode_ids: &[Uuid], posture: Posture) -> Result<usize> {
    batch.load(episode_ids)?;
    let mut claims = Vec::new();
    for &episode_id in episode_ids {
        if batch.is_open(episode_id)? {
            let may_claim = batch.may_claim(episode_id, posture)?;
            claims.push((episode_id, if may_claim { posture } else { Posture::DeclaredOnly }));
        }
    }
    Ok(batch.seal_all(&claims)?.len())
}
