//! Holding a checkpoint to a policy.

use crate::{Checkpoint, Cosignature, Key, Policy, Timestamp, policy::Party, rfc6962::ProofError};

/// Who vouches for a checkpoint that met a policy.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Vouched {
    /// The key of the log.
    pub log: Key,
    /// Those by the policy's witnesses, in the policy's order.
    pub cosignatures: Vec<Cosignature>,
    /// The moment by which a quorum had cosigned, so that no smaller party could have set it
    /// earlier. Under `quorum none`, that of the last cosignature, if there is any.
    pub time: Option<Timestamp>,
}

/// Why a checkpoint or a proof is not trusted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Untrusted {
    /// No key that is trusted for its origin signed it.
    #[error("the checkpoint is not signed by a log key that is trusted for its origin")]
    UnknownLog,
    /// A line claims to be by the trusted key of this name, and is not.
    #[error("the checkpoint's signature by {0} does not verify")]
    BadSignature(String),
    /// The cosignatures do not make the quorum.
    #[error(
        "too few witnesses cosigned the checkpoint for the policy's quorum \
         ({known} under its keys, {unknown} under unknown keys)"
    )]
    NoQuorum {
        /// How many of the policy's witnesses cosigned.
        known: usize,
        /// How many lines are by keys that the policy lacks.
        unknown: usize,
    },
    /// The entry is not shown to be in the checkpoint's tree.
    #[error("the entry is not in the checkpoint: {0}")]
    NotIncluded(#[from] ProofError),
}

impl Policy {
    /// Checks that one of the policy's logs signed `checkpoint`, and that a quorum cosigned it.
    pub fn verify(&self, checkpoint: &Checkpoint) -> Result<Vouched, Untrusted> {
        self.verify_of(self.signer_of(checkpoint)?, checkpoint)
    }

    /// As [`Self::verify`], for a caller who knows the log's key, whether or not the policy does.
    pub fn verify_of(&self, log: &Key, checkpoint: &Checkpoint) -> Result<Vouched, Untrusted> {
        checkpoint.note().verify(log)?;
        // When each witness or group had cosigned, if it has.
        let mut times = Vec::<Option<Timestamp>>::new();
        let mut cosignatures = Vec::new();
        for party in &self.parties {
            let time = match party {
                Party::Witness(witness) => Cosignature::find(checkpoint, &witness.key)?
                    .map(|found| cosignatures.push_mut(found).time),
                Party::Group { needed, members } => {
                    let mut signed =
                        Vec::from_iter(members.iter().filter_map(|&member| times[member]));
                    signed.sort_unstable();
                    signed.get(needed - 1).copied()
                }
            };
            times.push(time);
        }
        let time = match self.quorum {
            Some(quorum) => {
                Some(times[quorum].ok_or_else(|| self.shortfall(log, checkpoint, &cosignatures))?)
            }
            None => cosignatures.iter().map(|cosignature| cosignature.time).max(),
        };
        Ok(Vouched { log: log.clone(), cosignatures, time })
    }

    /// The policy's key that signed `checkpoint` as its log. No cosignature is looked at.
    pub fn signer_of(&self, checkpoint: &Checkpoint) -> Result<&Key, Untrusted> {
        let mut signer = Err(Untrusted::UnknownLog);
        for key in self.logs.iter().filter(|key| key.name() == checkpoint.origin()) {
            match checkpoint.note().verify(key) {
                Ok(()) => signer = Ok(key),
                Err(Untrusted::UnknownLog) => {}
                Err(forged) => return Err(forged),
            }
        }
        signer
    }

    fn shortfall(&self, log: &Key, checkpoint: &Checkpoint, found: &[Cosignature]) -> Untrusted {
        let keys =
            || found.iter().map(|cosignature| &cosignature.key).chain(&self.logs).chain([log]);
        let lines = checkpoint.note().signatures().iter();
        let unknown = lines.filter(|line| !keys().any(|key| line.names(key))).count();
        Untrusted::NoQuorum { known: found.len(), unknown }
    }
}
