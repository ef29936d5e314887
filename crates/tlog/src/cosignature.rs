//! Ed25519 cosignatures (c2sp.org/tlog-cosignature).
//!
//! ```text
//! message     "cosignature/v1\n" ‖ "time " ‖ decimal(seconds) ‖ "\n" ‖ the checkpoint's text
//! signature   u64be(seconds) ‖ Ed25519(secret, message)
//! ```

use ed25519_dalek::{Signer as _, SigningKey};

use crate::{Checkpoint, FormatError, Key, Signature, Timestamp, Untrusted, key::Kind};

fn message(seconds: u64, checkpoint: &Checkpoint) -> String {
    format!("cosignature/v1\ntime {seconds}\n{}", checkpoint.note().text())
}

/// A witness's checked statement that, at this time, the checkpoint was the largest that it had
/// seen of the log, and extended all the others.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cosignature {
    /// The witness's key.
    pub key: Key,
    /// When, by the witness's clock, in whole seconds.
    pub time: Timestamp,
}

impl Cosignature {
    /// The earliest cosignature by `key`, if there is any. Each line under that key must hold.
    pub fn find(checkpoint: &Checkpoint, key: &Key) -> Result<Option<Self>, Untrusted> {
        let lines = checkpoint.note().signatures().iter().filter(|line| line.names(key));
        let times: Option<Vec<_>> = lines.map(|line| time_of(line, checkpoint, key)).collect();
        let times = times.ok_or_else(|| Untrusted::BadSignature(key.name().into()))?;
        Ok(times.into_iter().min().map(|time| Self { key: key.clone(), time }))
    }
}

/// The time in a line that holds. Zero stands for no time, which a witness may not give.
pub(crate) fn time_of(line: &Signature, checkpoint: &Checkpoint, key: &Key) -> Option<Timestamp> {
    let (seconds, signature) = line.bytes.split_first_chunk()?;
    let seconds = u64::from_be_bytes(*seconds);
    let time = Timestamp::from_millis(seconds.checked_mul(1000)?).ok()?;
    (seconds > 0 && key.signed(&message(seconds, checkpoint), signature)).then_some(time)
}

/// A witness's private key, under its name.
#[derive(Debug, Clone)]
pub struct Cosigner {
    key: Key,
    secret: SigningKey,
}

impl Cosigner {
    /// The witness called `name`.
    pub fn new(name: &str, secret: SigningKey) -> Result<Self, FormatError> {
        Ok(Self { key: Key::new(name, Kind::Cosignature, secret.verifying_key())?, secret })
    }

    /// The key that verifies what it signs.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Cosigns a checkpoint, which the caller has found to extend the last that it cosigned.
    pub fn cosign(&self, checkpoint: &Checkpoint, at: Timestamp) -> Signature {
        let seconds = at.millis() / 1000;
        let signature = self.secret.sign(message(seconds, checkpoint).as_bytes()).to_bytes();
        Signature::new(&self.key, [&seconds.to_be_bytes()[..], &signature].concat())
    }
}
