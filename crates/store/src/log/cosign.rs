//! Asking the witnesses of `log_policy` to cosign the log (c2sp.org/tlog-witness).

use std::io;

use tlog::{
    Checkpoint, Key, Signature,
    rfc6962::Nodes,
    witness::{Refusal, Request, endpoint},
};

use super::{checkpoints, settings, tree::Tree};
use crate::{Error, Result, Store};

/// One guess at what a witness last saw, its correction, and one more in case another host came between.
const ATTEMPTS: usize = 3;

/// What came of [`Store::cosign`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Cosigning {
    /// The checkpoint, with every cosignature that it now has.
    pub checkpoint: Checkpoint,
    /// Whether there is one at least, and they make the policy's quorum.
    pub has_quorum: bool,
    /// One for each witness that has a URL, in the policy's order.
    pub answers: Vec<WitnessAnswer>,
}

/// What came of asking one witness.
#[derive(Debug)]
#[non_exhaustive]
pub struct WitnessAnswer {
    /// Its key.
    pub key: Key,
    /// Why it did not cosign, if it did not.
    pub failure: Option<NotCosigned>,
}

/// Why a witness did not cosign.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NotCosigned {
    /// It gave no answer.
    #[error("it could not be reached: {0}")]
    Unreachable(io::Error),
    /// It said no.
    #[error(transparent)]
    Refused(Refusal),
    /// It cosigned this many leaves, which is more than the log has.
    #[error(
        "it cosigned this log at {0} leaves, so this store was rolled back or its log cut short"
    )]
    Ahead(u64),
}

impl Cosigning {
    /// Whether the checkpoint has a quorum, and no witness knows a history that it does not extend.
    pub fn is_ok(&self) -> bool {
        let is_fork = |answer: &WitnessAnswer| {
            matches!(
                answer.failure,
                Some(NotCosigned::Ahead(_) | NotCosigned::Refused(Refusal::Fork))
            )
        };
        self.has_quorum && !self.answers.iter().any(is_fork)
    }
}

impl Store {
    /// Has the witnesses of `log_policy` cosign a checkpoint of the whole log, and keeps what they give.
    ///
    /// `post` sends a body to a URL, and gives the status and body of the answer. No transaction is
    /// open meanwhile, so a slow witness delays no writer.
    pub fn cosign(
        &mut self,
        mut post: impl FnMut(&str, &str) -> io::Result<(u16, String)>,
    ) -> Result<Cosigning> {
        let unset =
            || Error::BadLogPolicy("it is not set; run `ctxseal config log_policy FILE`".into());
        let policy = settings::parse(&self.log_policy_text()?.ok_or_else(unset)?)?;
        let witnesses = Vec::from_iter(
            policy.witnesses().filter_map(|witness| Some((&witness.key, witness.url.as_ref()?))),
        );
        if witnesses.is_empty() {
            return Err(Error::BadLogPolicy(
                "no witness has a URL; write `witness NAME KEY URL`".into(),
            ));
        }
        let mut checkpoint = self.log_checkpoint()?;
        let mut signatures = Vec::new();
        let mut answers = Vec::new();
        for (key, url) in witnesses {
            let answer = self.ask(key, &checkpoint, |body| post(&endpoint(url), body))?;
            if let Ok(signature) = &answer {
                signatures.push(signature.clone());
            }
            answers.push(WitnessAnswer { key: key.clone(), failure: answer.err() });
        }
        let has_quorum = if signatures.is_empty() {
            self.cosigned_checkpoint()?.as_ref() == Some(&checkpoint)
        } else {
            self.batch_alone(|batch| {
                batch.keep_cosignatures(&mut checkpoint, &signatures, &policy)
            })?
        };
        Ok(Cosigning { checkpoint, has_quorum, answers })
    }

    /// Whether the log has leaves that some witness of `log_policy` has a URL to cosign, and has not.
    pub fn needs_cosigning(&self) -> Result<bool> {
        let Some(text) = self.log_policy_text()? else { return Ok(false) };
        let policy = settings::parse(&text)?;
        let size = self.read_log(|db| db.log_size())?;
        for witness in policy.witnesses().filter(|witness| witness.url.is_some()) {
            if self.last_cosigned(&witness.key)? < size {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The largest size that a witness is known to have cosigned, or 0.
    fn last_cosigned(&self, witness: &Key) -> Result<u64> {
        let kept = self.read(checkpoints::cosigned)?.into_iter().map(|(checkpoint, _)| checkpoint);
        let signed =
            kept.filter(|kept| kept.note().signatures().iter().any(|line| line.names(witness)));
        Ok(signed.map(|kept| kept.head().size).max().unwrap_or(0))
    }

    fn ask(
        &self,
        witness: &Key,
        checkpoint: &Checkpoint,
        mut post: impl FnMut(&str) -> io::Result<(u16, String)>,
    ) -> Result<Result<Signature, NotCosigned>> {
        let size = checkpoint.head().size;
        let mut old = self.last_cosigned(witness)?;
        for _ in 0..ATTEMPTS {
            if old > size {
                break;
            }
            let proof = self.read(|db| Tree(db).consistency(old, size))?;
            let request = Request { old, proof, checkpoint: checkpoint.clone() };
            match post(&request.to_string())
                .map(|(status, body)| request.answer(witness, status, &body))
            {
                Ok(Err(Refusal::Conflict(seen))) => old = seen,
                Ok(answer) => return Ok(answer.map_err(NotCosigned::Refused)),
                Err(error) => return Ok(Err(NotCosigned::Unreachable(error))),
            }
        }
        // The log may have grown, and been cosigned for another process, since `checkpoint`.
        if old > self.db.log_size()? {
            return Ok(Err(NotCosigned::Ahead(old)));
        }
        Ok(Err(NotCosigned::Refused(Refusal::Conflict(old))))
    }
}
