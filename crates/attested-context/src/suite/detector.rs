//! Checking the checker.

use ed25519_dalek::{Signature, VerifyingKey};

use super::{ASSERTIONS, Assertion, Control, Transcript, controls, evaluate};
use crate::{Error, PublicKey, error::require};

/// RFC 8032 §7.1, test 1, whose message is empty.
const RFC_8032_KEY: &str = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a";
const RFC_8032_SIGNATURE: &str = "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155\
                                  5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b";

fn verifies(key: &str, message: &[u8], signature: &str) -> bool {
    let key =
        const_hex::decode_to_array(key).ok().and_then(|key| VerifyingKey::from_bytes(&key).ok());
    let signature =
        const_hex::decode_to_array(signature).ok().map(|bytes| Signature::from_bytes(&bytes));
    key.zip(signature)
        .is_some_and(|(key, signature)| PublicKey::from(key).verifies(message, &signature))
}

fn tripped(assertions: &[Assertion], transcript: &Transcript) -> Vec<&'static str> {
    evaluate(assertions, transcript)
        .iter()
        .filter(|outcome| !outcome.ok)
        .map(|outcome| outcome.id)
        .collect()
}

/// What runs before any fixture.
pub(super) fn preflight(assertions: &[Assertion]) -> Result<(), Error> {
    let broken = |what: &str| Error::BrokenDetector(what.into());
    require(
        verifies(RFC_8032_KEY, b"", RFC_8032_SIGNATURE),
        broken("RFC 8032 test 1 does not verify"),
    )?;
    require(
        !verifies(RFC_8032_KEY, b"x", RFC_8032_SIGNATURE),
        broken("RFC 8032 test 1 verifies with a tampered message"),
    )?;
    require(
        tripped(assertions, &controls::passing()).is_empty(),
        broken("the passing transcript does not pass"),
    )
}

/// Requires each control to trip exactly the assertions that it declares, and every assertion to be
/// tripped by one. Returns the controls.
pub fn self_test() -> Result<Vec<Control>, Error> {
    self_test_of(ASSERTIONS)
}

fn self_test_of(assertions: &[Assertion]) -> Result<Vec<Control>, Error> {
    preflight(assertions)?;
    let controls = controls();
    for Control { name, trips, transcript } in &controls {
        let tripped = tripped(assertions, transcript);
        require(
            tripped == *trips,
            Error::BrokenDetector(format!("the control {name} trips {tripped:?}, not {trips:?}")),
        )?;
    }
    for Assertion { id, .. } in assertions {
        require(
            controls.iter().any(|control| control.trips.contains(id)),
            Error::BrokenDetector(format!("no control trips {id}")),
        )?;
    }
    Ok(controls)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::transcript::Document;

    #[test]
    fn disabling_any_one_assertion_fails_the_self_test() {
        assert_eq!((ASSERTIONS.len(), self_test().map(|controls| controls.len())), (12, Ok(17)));
        for index in 0..ASSERTIONS.len() {
            let mut assertions = ASSERTIONS.to_vec();
            assertions[index].check = |_| Ok(());
            assert!(self_test_of(&assertions).is_err(), "{}", assertions[index].id);
            assertions[index].check = |_| Err(Document::Discover.failure("always"));
            assert!(preflight(&assertions).is_err());
        }
    }

    #[test]
    fn verification_is_strict() {
        // The signature of test 1, with the group order added to S.
        let malleated = [
            &RFC_8032_SIGNATURE[..64],
            "4c8c7872aa064e049dbb3013fbf29380d25bf5f0595bbe24655141438e7a101b",
        ]
        .concat();
        assert!(!verifies(RFC_8032_KEY, b"", &malleated));
        assert!(!verifies(&format!("{:0<64}", "01"), b"anything", &format!("{:0<128}", "01")));
    }

    #[test]
    fn issued_at_verifies_as_written() {
        let issuer = crate::Issuer::new("issuer", crate::SigningKey::from_bytes(&[2; 32])).unwrap();
        let result = issuer
            .sign_as_written(crate::Bundle::new().to_value(), "2026-03-01T01:30:00.120+02:00")
            .unwrap();
        let verified = crate::Verifier::new(issuer.public_key()).verify(&result).unwrap();
        assert_eq!(verified.issued_at().to_string(), "2026-02-28T23:30:00.120Z");
    }
}
