//! Judging one checkpoint that an authority stamped, or that the log's witnesses cosigned.

use std::collections::BTreeSet;

use astp_core::anchor::DatedCheckpoint;
use encoding::Timestamp;
use timestamp::{Roots, Token, imprint};
use tlog::{Checkpoint, Policy, Untrusted, Vouched, rfc6962::Head};

/// Whose word on time is taken.
#[derive(Clone, Copy)]
pub(super) struct Trust<'a> {
    pub policy: Option<&'a Policy>,
    /// With none, any authority's is, as its certificate names it.
    pub roots: Option<&'a Roots>,
}

/// An outsider's checked word that a checkpoint existed by a time.
pub(super) struct Attestation {
    pub time: Timestamp,
    pub names: BTreeSet<String>,
    pub is_stamp: bool,
}

impl Attestation {
    /// That of a quorum, if any witness cosigned.
    pub(super) fn of_witnesses(vouched: &Vouched) -> Option<Self> {
        let time = vouched.time?;
        let by_then = vouched.cosignatures.iter().filter(|cosignature| cosignature.time <= time);
        let names = by_then.map(|cosignature| cosignature.key.name().into()).collect();
        Some(Self { time, names, is_stamp: false })
    }
}

/// What a sound stamp or cosignature is worth to this verifier.
pub(super) enum StampStatus {
    Trusted(Attestation),
    /// It is a stamp by a signer of this name, for whom no trusted root vouches.
    UnknownAuthority(String),
    /// It is cosigned by too few witnesses of the policy, or there is no policy.
    UnknownWitnesses,
}

/// Gives the head that `dated` is about and its status, or why it is unsound.
pub(super) fn judge(dated: &DatedCheckpoint, trust: Trust) -> Result<(Head, StampStatus), String> {
    let checkpoint = dated.checkpoint.parse::<Checkpoint>().map_err(|error| error.to_string())?;
    let status = match &dated.token {
        Some(token) => {
            judge_token(token, &checkpoint, trust.roots).map_err(|error| error.to_string())?
        }
        None => match trust.policy.map(|policy| policy.verify(&checkpoint)) {
            Some(Ok(vouched)) => Attestation::of_witnesses(&vouched)
                .map_or(StampStatus::UnknownWitnesses, StampStatus::Trusted),
            Some(Err(forged @ Untrusted::BadSignature(_))) => return Err(forged.to_string()),
            _ => StampStatus::UnknownWitnesses,
        },
    };
    Ok((checkpoint.head(), status))
}

fn judge_token(
    token: &[u8],
    checkpoint: &Checkpoint,
    roots: Option<&Roots>,
) -> Result<StampStatus, timestamp::Error> {
    let token = Token::read(token)?;
    let imprint = imprint(checkpoint.note().text().as_bytes());
    let stamp = match roots.map(|roots| token.verify(&imprint, roots)) {
        None => token.verify_without_root(&imprint)?,
        Some(Err(timestamp::Error::UnknownRoot)) => {
            return Ok(StampStatus::UnknownAuthority(
                token.verify_without_root(&imprint)?.authority,
            ));
        }
        Some(verified) => verified?,
    };
    let names = BTreeSet::from([stamp.authority]);
    Ok(StampStatus::Trusted(Attestation { time: stamp.time, names, is_stamp: true }))
}

pub(super) const REVOCATION: &str =
    "whether the time-stamping authority's certificate was revoked: that cannot be known offline";

/// The finding for a stamp whose root is not known.
pub(super) fn unknown_authority(name: &str) -> String {
    format!(
        "the time stamp by {name}: no trusted root vouches for that authority; if you trust it, \
         give its root certificate with --time-root"
    )
}
