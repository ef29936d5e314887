//! Notes, checkpoints, policies, proofs and a witness's answers.

use tlog::{
    Checkpoint, Cosigner, Key, Note, Policy, PolicyError, Proof, Signer, SigningKey, Timestamp,
    Untrusted,
    rfc6962::{Nodes, ProofError, Tree, leaf_hash},
    witness::{Refusal, Request},
};

fn log() -> Signer {
    Signer::new("example.com/log", SigningKey::from_bytes(&[0; 32])).unwrap()
}

fn witness(number: u8) -> Cosigner {
    Cosigner::new(&format!("w{number}"), SigningKey::from_bytes(&[number; 32])).unwrap()
}

fn second(number: u8) -> Timestamp {
    Timestamp::from_millis(u64::from(number) * 1000).unwrap()
}

fn tree() -> Tree {
    (0..5).map(|entry| leaf_hash(&[entry])).collect()
}

/// Each of the witnesses signs at the second of its number.
fn cosigned_by(witnesses: &[u8]) -> Checkpoint {
    let mut checkpoint = Checkpoint::sign(tree().head(5).unwrap(), &log());
    for &number in witnesses {
        checkpoint.add(witness(number).cosign(&checkpoint, second(number)));
    }
    checkpoint
}

/// Six lines that define the log and the witnesses `w1` to `w5`, and then `rest`.
fn policy(rest: &str) -> Result<Policy, PolicyError> {
    let witnesses = (1..=5).map(|number| format!("witness w{number} {}\n", witness(number).key()));
    format!("log {}\n{}{rest}", log().key(), String::from_iter(witnesses)).parse()
}

/// The example of c2sp.org/signed-note (CC BY 4.0).
#[test]
fn the_published_note_verifies_under_its_key() {
    let written = "example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k";
    let note = "This is an example message.\n\n— example.com/foo \
        Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM=\n";
    let key: Key = written.parse().unwrap();
    let verify = |text: &str, key| text.parse::<Note>().unwrap().verify(key);
    assert_eq!((key.to_string(), verify(note, &key)), (written.into(), Ok(())));
    assert_eq!(
        verify(&note.replace("an ", "no "), &key),
        Err(Untrusted::BadSignature(key.name().into()))
    );
    assert_eq!(verify(note, log().key()), Err(Untrusted::UnknownLog));
    assert!(written.replace("foo", "bar").parse::<Key>().is_err());
}

#[test]
fn a_checkpoint_has_one_spelling_but_may_be_saved_in_others() {
    let checkpoint = cosigned_by(&[1]);
    let text = checkpoint.to_string();
    for (from, to) in [
        ("\n5\n", "\n05\n"),
        ("\n5\n", "\n+5\n"),
        ("\n5\n", "\n\n5\n"),
        ("=\n\n", "\n\n"),
        ("—", "-"),
    ] {
        assert!(text.replace(from, to).parse::<Checkpoint>().is_err(), "{to:?}");
    }
    for saved in [text.replace('\n', "\r\n"), text.trim_end().into(), format!("\n{text} \n\n")] {
        assert!(saved.parse::<Checkpoint>().is_err());
        assert_eq!(Checkpoint::from_saved(&saved).as_ref(), Ok(&checkpoint));
    }
    let extended: Checkpoint = text.replace("=\n\n", "=\nextension\n\n").parse().unwrap();
    assert_eq!(extended.head(), checkpoint.head());
    assert!(extended.note().verify(log().key()).is_err());
    assert!(cosigned_by(&Vec::from_iter(1..=100)).to_string().parse::<Checkpoint>().is_err());
}

#[test]
fn a_quorum_is_met_at_the_time_of_the_last_witness_that_it_needs() {
    let policy = policy(
        "group x 2 w1 w3 w5\n # a comment\r\n\tgroup y any w2 w4\ngroup both all x y\nquorum both",
    )
    .unwrap();
    let time =
        |witnesses| policy.verify(&cosigned_by(witnesses)).map(|vouched| vouched.time.unwrap());
    assert_eq!(time(&[1, 2, 3, 4, 5]), Ok(second(3)));
    assert_eq!(time(&[1, 2, 5, 9]), Ok(second(5)));
    assert_eq!(time(&[1, 3, 4]), Ok(second(4)));
    assert_eq!(time(&[1, 3, 5]), Err(Untrusted::NoQuorum { known: 3, unknown: 0 }));
    assert_eq!(time(&[1, 2, 9]), Err(Untrusted::NoQuorum { known: 2, unknown: 1 }));

    let twice =
        format!("{}{}", cosigned_by(&[1, 2]), witness(1).cosign(&cosigned_by(&[]), second(7)));
    assert_eq!(
        policy.verify(&twice.parse().unwrap()),
        Err(Untrusted::NoQuorum { known: 2, unknown: 0 })
    );
}

#[test]
fn a_bad_signature_under_a_known_key_fails_whatever_the_quorum() {
    let policy = policy("quorum none").unwrap();
    assert_eq!(policy.verify(&cosigned_by(&[9])).unwrap().time, None);
    let other = Checkpoint::sign(tree().head(4).unwrap(), &log());
    for line in
        [witness(1).cosign(&other, second(1)), witness(1).cosign(&cosigned_by(&[]), second(0))]
    {
        let mut checkpoint = cosigned_by(&[2]);
        checkpoint.add(line);
        assert_eq!(policy.verify(&checkpoint), Err(Untrusted::BadSignature("w1".into())));
    }
    for (origin, secret) in [("example.com/log", 7), ("example.com/other", 0)] {
        let stranger = Signer::new(origin, SigningKey::from_bytes(&[secret; 32])).unwrap();
        assert_eq!(
            policy.verify(&Checkpoint::sign(other.head(), &stranger)),
            Err(Untrusted::UnknownLog)
        );
    }
}

#[test]
fn a_policy_that_breaks_a_rule_is_refused_at_its_line() {
    let renamed = Cosigner::new("again", SigningKey::from_bytes(&[1; 32])).unwrap();
    for (line, cause) in [
        ("quorum later", "no earlier line"),
        ("group g any none", "no earlier line"),
        ("group g 2 w1 w1", "one group, once"),
        ("group g 0 w1", "from 1"),
        ("group g 3 w1 w2", "from 1"),
        ("group g all", "from 1"),
        ("group w1 any w2", "taken"),
        ("group none any w2", "taken"),
        ("Quorum none", "expected"),
        ("quorum\u{c}none", "control"),
        (&format!("witness again {}", renamed.key()), "same key"),
        (&format!("witness again {}", log().key()), "a log's key"),
        (&format!("log {}", log().key()), "same key"),
        ("log name+00000000+AgAA", "neither Ed25519 nor"),
        ("log name+00000000+BgAA", "not a verifier key"),
    ] {
        let error = policy(line).unwrap_err().to_string();
        assert!(error.starts_with("line 7 ") && error.contains(cause), "{line}: {error}");
    }
    assert_eq!(policy(""), Err(PolicyError::NoQuorum));
    assert!(matches!(policy("quorum none\nquorum w1"), Err(PolicyError::Line(8, _))));
}

#[test]
fn a_proof_holds_for_its_entry_alone() {
    let policy = policy("quorum w1").unwrap();
    let text = Proof::new(2, tree().inclusion(2, 5).unwrap(), cosigned_by(&[1])).to_string();
    let proof: Proof = text.replace("index", "extra AAE=\nindex").parse().unwrap();
    assert_eq!(proof.extra.as_deref(), Some(&[0, 1][..]));
    assert_eq!(proof.verify(&[2], &policy).unwrap().time, Some(second(1)));
    assert_eq!(proof.verify(&[3], &policy), Err(ProofError::Root.into()));
    assert!(text.replace("index 2", "index 02").parse::<Proof>().is_err());
}

#[test]
fn a_witness_is_believed_only_with_a_valid_cosignature() {
    let request = Request { old: 5, proof: Vec::new(), checkpoint: cosigned_by(&[]) };
    let answer = |status, body: &str| request.answer(witness(1).key(), status, body);
    let [expected, foreign] =
        [1, 2].map(|number| witness(number).cosign(&request.checkpoint, second(1)));
    let stale = witness(1).cosign(&Checkpoint::sign(tree().head(4).unwrap(), &log()), second(1));
    assert_eq!(answer(200, &format!("{foreign}{expected}")), Ok(expected));
    for body in [foreign.to_string(), stale.to_string(), "<html>".into(), String::new()] {
        assert_eq!(answer(200, &body), Err(Refusal::NoCosignature));
    }
    assert_eq!(answer(409, "3\n"), Err(Refusal::Conflict(3)));
    assert_eq!([answer(409, "5\n"), answer(422, "")], [Err(Refusal::Fork), Err(Refusal::Fork)]);
    assert_eq!(
        [answer(404, ""), answer(503, "")],
        [Err(Refusal::UnknownLog), Err(Refusal::Status(503))]
    );
}

/// A line by an ML-DSA-44 key, over the message as the specification lays it out, and that key.
fn ml_dsa_line(name: &str, seconds: u8, checkpoint: &Checkpoint) -> (String, String) {
    use base64::{Engine, prelude::BASE64_STANDARD};
    use ml_dsa::{Keypair, MlDsa44, Signer};
    use sha2::{Digest, Sha256};

    let secret = ml_dsa::SigningKey::<MlDsa44>::from_seed(&[seconds; 32].into());
    let material = [&[0x06][..], &secret.verifying_key().encode()].concat();
    let id = &Sha256::digest([name.as_bytes(), b"\n", &material].concat())[..4];
    let time = [0, 0, 0, 0, 0, 0, 0, seconds];
    let message: [&[u8]; 7] = [
        b"subtree/v1\n\0",
        &[name.len() as u8],
        name.as_bytes(),
        &time,
        b"\x0fexample.com/log",
        b"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x05",
        &checkpoint.head().root.0,
    ];
    let signature = secret.sign(&message.concat()).encode();
    let line = format!("— {name} {}\n", BASE64_STANDARD.encode([id, &time, &signature].concat()));
    let id = u32::from_be_bytes(id.try_into().unwrap());
    (line, format!("{name}+{id:08x}+{}", BASE64_STANDARD.encode(material)))
}

#[test]
fn an_ml_dsa_witness_counts_toward_a_quorum() {
    let checkpoint = cosigned_by(&[1]);
    let (line, key) = ml_dsa_line("pq", 7, &checkpoint);
    assert_eq!(key.parse::<Key>().unwrap().to_string(), key);
    let both = policy(&format!("witness pq {key}\ngroup g all w1 pq\nquorum g")).unwrap();
    let cosigned = format!("{checkpoint}{line}").parse().unwrap();
    assert_eq!(both.verify(&cosigned).unwrap().time, Some(second(7)));
    assert_eq!(both.verify(&checkpoint), Err(Untrusted::NoQuorum { known: 1, unknown: 0 }));

    let shorter = Checkpoint::sign(tree().head(4).unwrap(), &log());
    let moved = format!("{shorter}{line}").parse().unwrap();
    assert_eq!(both.verify(&moved), Err(Untrusted::BadSignature("pq".into())));
}

#[test]
fn a_log_may_sign_with_ml_dsa_and_no_time() {
    let checkpoint = cosigned_by(&[]);
    let (line, key) = ml_dsa_line("example.com/log", 0, &checkpoint);
    let policy: Policy = format!("log {key}\nquorum none").parse().unwrap();
    assert!(policy.verify(&format!("{checkpoint}{line}").parse().unwrap()).is_ok());
    assert_eq!(policy.verify(&checkpoint), Err(Untrusted::UnknownLog));
}
