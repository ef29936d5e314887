//! Cosignatures (c2sp.org/tlog-cosignature): `u64be(seconds)`, and then a signature of a message.

use ed25519_dalek::{Signer as _, SigningKey};

use crate::{Checkpoint, FormatError, Key, Signature, Timestamp, Untrusted, key::Kind};

/// `"cosignature/v1\n" ‖ "time " ‖ decimal(seconds) ‖ "\n" ‖ the checkpoint's text`
fn ed25519_message(seconds: u64, checkpoint: &Checkpoint) -> Vec<u8> {
    format!("cosignature/v1\ntime {seconds}\n{}", checkpoint.note().text()).into()
}

/// `"subtree/v1\n\0" ‖ u8(length) ‖ name ‖ u64be(seconds) ‖ u8(length) ‖ origin ‖ u64be(0) ‖ u64be(size) ‖ root`
fn ml_dsa_message(name: &str, seconds: u64, checkpoint: &Checkpoint) -> Option<Vec<u8>> {
    let origin = checkpoint.origin();
    let parts: [&[u8]; 9] = [
        b"subtree/v1\n\0",
        &[name.len().try_into().ok()?],
        name.as_bytes(),
        &seconds.to_be_bytes(),
        &[origin.len().try_into().ok()?],
        origin.as_bytes(),
        &0_u64.to_be_bytes(),
        &checkpoint.head().size.to_be_bytes(),
        &checkpoint.head().root.0,
    ];
    Some(parts.concat())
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

/// The seconds in a line that holds.
pub(crate) fn seconds_of(line: &Signature, checkpoint: &Checkpoint, key: &Key) -> Option<u64> {
    let (seconds, signature) = line.bytes.split_first_chunk()?;
    let seconds = u64::from_be_bytes(*seconds);
    let message = match key.kind {
        Kind::MlDsa => ml_dsa_message(key.name(), seconds, checkpoint)?,
        Kind::Note | Kind::Cosignature => ed25519_message(seconds, checkpoint),
    };
    key.signed(&message, signature).then_some(seconds)
}

/// The time in a witness's line that holds. Zero stands for no time, which a witness may not give.
pub(crate) fn time_of(line: &Signature, checkpoint: &Checkpoint, key: &Key) -> Option<Timestamp> {
    let seconds = seconds_of(line, checkpoint, key).filter(|seconds| *seconds > 0)?;
    Timestamp::from_millis(seconds.checked_mul(1000)?).ok()
}

/// A witness's private Ed25519 key, under its name.
#[derive(Debug, Clone)]
pub struct Cosigner {
    key: Key,
    secret: SigningKey,
}

impl Cosigner {
    /// The witness called `name`.
    pub fn new(name: &str, secret: SigningKey) -> Result<Self, FormatError> {
        Ok(Self {
            key: Key::new(name, Kind::Cosignature, secret.verifying_key().as_bytes())?,
            secret,
        })
    }

    /// The key that verifies what it signs.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Cosigns a checkpoint, which the caller has found to extend the last that it cosigned.
    pub fn cosign(&self, checkpoint: &Checkpoint, at: Timestamp) -> Signature {
        let seconds = at.millis() / 1000;
        let signature = self.secret.sign(&ed25519_message(seconds, checkpoint)).to_bytes();
        Signature::new(&self.key, [&seconds.to_be_bytes()[..], &signature].concat())
    }
}
