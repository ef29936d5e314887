//! Holding a checkpoint to a policy.

use crate::{
    Checkpoint, Cosignature, Key, Policy, Timestamp, Untrusted, cosignature::seconds_of, key::Kind,
    policy::Party,
};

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

impl Policy {
    /// Checks that one of the policy's logs signed `checkpoint`, and that a quorum cosigned it.
    pub fn verify(&self, checkpoint: &Checkpoint) -> Result<Vouched, Untrusted> {
        self.verify_of(self.signer_of(checkpoint)?, checkpoint)
    }

    /// As [`Self::verify`], for a caller who knows the log's key, whether or not the policy does.
    pub fn verify_of(&self, log: &Key, checkpoint: &Checkpoint) -> Result<Vouched, Untrusted> {
        verify_log(checkpoint, log)?;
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
            match verify_log(checkpoint, key) {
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

/// Checks a log's own signature. With ML-DSA-44 that has the form of a cosignature, whose time may be zero.
fn verify_log(checkpoint: &Checkpoint, log: &Key) -> Result<(), Untrusted> {
    if log.kind != Kind::MlDsa {
        return checkpoint.note().verify(log);
    }
    let mut outcome = Err(Untrusted::UnknownLog);
    for line in checkpoint.note().signatures().iter().filter(|line| line.names(log)) {
        seconds_of(line, checkpoint, log)
            .ok_or_else(|| Untrusted::BadSignature(log.name().into()))?;
        outcome = Ok(());
    }
    outcome
}
