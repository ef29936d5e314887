//! The store's part in ASTP §16: the witness threshold, node keys, chain proofs and anchors.

use astp_core::{
    anchor::Anchor,
    protocol::AnchorReceipt,
    witness::{SigningKey, Witness},
};
use astp_links::{Link, LinkType, NewLink};
use ctxseal_store::*;
use encoding::sha3;

use crate::fixture::*;

fn status(store: &Store, episode: Uuid) -> Status {
    store.episode(episode).unwrap().status
}

/// The state of an episode that needs two witnesses, after these names sign under these keys.
fn status_with(witnesses: &[(&str, u8)]) -> Status {
    let (_folder, mut store, episode) = open();
    store.configure(Setting::MinCounterSignatures, Some("2"), "admin").unwrap();
    let seal = store.seal(episode, Posture::None).unwrap();
    for &(name, key) in witnesses {
        let witness = Witness::new(name, SigningKey::from_bytes(&[key; 32]));
        store
            .add_witnesses(&[witness.sign(&seal.subject(episode, None), seal.sealed_at).unwrap()])
            .unwrap();
    }
    assert_sound(&store);
    status(&store, episode)
}

#[test]
fn g_11_w3_w4_w5_w9_a_seal_waits_for_distinct_witnesses() {
    for too_few in [&[("A", 1)][..], &[("A", 1), ("A", 2)], &[("A", 1), ("B", 1)]] {
        assert_eq!(status_with(too_few), Status::Sealing);
    }
    assert_eq!(status_with(&[("A", 1), ("B", 1), ("A", 2)]), Status::Sealed);
}

#[test]
fn g_1_rp_004_an_episode_takes_no_content_from_sealing_on() {
    let (_folder, mut store, episode) = open();
    assert_eq!(status(&store, episode), Status::Created);
    let entry = store.provide(episode, given(), "x").unwrap();
    assert_eq!(status(&store, episode), Status::Active);
    store.configure(Setting::MinCounterSignatures, Some("1"), "admin").unwrap();
    let seal = store.seal(episode, Posture::None).unwrap();

    assert_eq!(store.message(episode, "agent", "late").unwrap_err().code(), "sealed");
    assert_eq!(store.seal(episode, Posture::None).unwrap_err().code(), "too_few_witnesses");
    assert_eq!(store.prove(entry, Disclosure::Commitment).unwrap_err().code(), "too_few_witnesses");
    assert_eq!(store.history(episode).unwrap().node.sealed_at, None);
    assert!(
        store.export(episode, Profile::Attested).unwrap().notes.unwrap().starts_with("SEALING")
    );
    store.erase(&[entry], &erasure()).unwrap();

    store.configure(Setting::MinCounterSignatures, None, "admin").unwrap();
    assert_eq!(
        (store.seal(episode, Posture::None).unwrap(), status(&store, episode)),
        (seal, Status::Sealed)
    );
    assert_eq!(
        store.record(episode, |recorder| recorder.message(&signal("late"))).unwrap_err().code(),
        "sealed"
    );
    assert_sound(&store);
}

#[test]
fn g_15_a_new_root_key_raises_the_version_and_an_old_one_is_refused() {
    let (folder, mut store, episode) = open();
    assert_eq!(store.sign(episode, &[1; 32]).unwrap_err().code(), "not_sealed");
    let seal = store.seal(episode, Posture::None).unwrap();
    let mut sign = |key| store.sign(episode, &[key; 32]).map_err(|error| error.code());
    let (first, _) = sign(1).unwrap();
    assert_eq!(first.seal_signature.verify(seal.episode_root_hash.0), Ok(()));
    let versions =
        [1, 2, 1].map(|key| sign(key).map(|(signed, is_new)| (signed.key.key_version, is_new)));
    assert_eq!(versions, [Ok((1, false)), Ok((2, true)), Err("bad_node_key")]);
    assert!(!folder.holds(first.key.key(&[1; 32]).unwrap().expose()));
    assert_sound(&store);
}

#[test]
fn g_15_check_finds_a_key_version_that_was_set_back() {
    let (folder, mut store, episode) = open_sqlite();
    store.seal(episode, Posture::None).unwrap();
    [1, 2].into_iter().for_each(|key| _ = store.sign(episode, &[key; 32]).unwrap());
    let db = ctxseal_db::Db::open(&folder.location()).unwrap();
    let mut last = db.chain(&episode.to_string()).unwrap().pop().unwrap();
    last.forward_delta = last.forward_delta.replace(r#"key_version":2"#, r#"key_version":1"#);
    folder.edit("DELETE FROM audit WHERE id = (SELECT max(id) FROM audit)");
    let transaction = db.begin_write(&|| ()).unwrap();
    db.insert_record(&last.chain_key, &last).unwrap();
    transaction.commit().unwrap();
    assert!(failures(&store).contains(&"bad_node_key"));
}

#[test]
fn g_13_a_chain_follows_links_from_cause_to_effect() {
    let (_folder, mut store, a) = open();
    let [b, c] = [(); 2].map(|()| store.begin("agent").unwrap());
    store.seal(a, Posture::None).unwrap();
    for (source, link_type, target) in
        [(b, LinkType::ContinuesFrom, a), (b, LinkType::MergedInto, c)]
    {
        store.add_link(&NewLink::new(source, link_type, target), "agent").unwrap();
    }
    assert_eq!(store.prove_chain(&[a, b]).unwrap_err().code(), "not_sealed");
    for episode in [b, c] {
        store.seal(episode, Posture::None).unwrap();
    }
    for wrong in [[b, a], [a, c], [c, b], [a, a]] {
        assert_eq!(store.prove_chain(&wrong).unwrap_err().code(), "not_linked");
    }

    let proof = store.prove_chain(&[a, b, c]).unwrap();
    let holds = |change: fn(&mut astp_context::ChainProof<Link>)| {
        let mut proof = proof.clone();
        change(&mut proof);
        proof
            .check(Link::joins)
            .is_ok_and(|all| all.iter().all(|findings| findings.intact_root().is_some()))
    };
    assert!(holds(|_| ()));
    assert!(!holds(|proof| proof.episodes[1].cross_reference = None));
    assert!(!holds(
        |proof| proof.episodes[2].cross_reference = proof.episodes[1].cross_reference.clone()
    ));
    assert!(!holds(|proof| proof.episodes[2].seal = proof.episodes[1].seal.clone()));
    assert!(
        !holds(|proof| proof.episodes[1].cross_reference.as_mut().unwrap().retroactive ^= true)
    );
    assert!(!holds(
        |proof| proof.chain.links[1].parent_node_id = Some(proof.chain.links[0].node_id.clone())
    ));
    assert!(!holds(|proof| drop(proof.episodes.pop())));
}

/// A store with a sealed episode, and the anchor that its proof opens.
fn anchored() -> (Folder, Store, Anchor) {
    let (folder, mut store, episode) = open();
    store.seal(episode, Posture::None).unwrap();
    let log = store.export(episode, Profile::Attested).unwrap().log;
    (folder, store, log.unwrap().seal.unwrap().anchor)
}

#[test]
fn g_14_tl_004_t1_the_root_is_anchored_as_it_is_fixed() {
    let (_folder, mut store, episode) = open();
    let mut undone = None;
    let cut_short = store.batch(|batch| {
        undone = Some(batch.seal(episode, Posture::None)?.episode_root_hash.0);
        batch.begin("", None)
    });
    assert!(cut_short.is_err() && store.retrieve(episode, undone.unwrap()).unwrap().is_none());
    assert_eq!(store.check().unwrap().log_leaves, 0);

    store.configure(Setting::MinCounterSignatures, Some("1"), "admin").unwrap();
    let root = store.seal(episode, Posture::None).unwrap().episode_root_hash.0;
    let receipt = store.retrieve(episode, root).unwrap().unwrap();
    let anchor =
        store.export(episode, Profile::Attested).unwrap().log.unwrap().seal.unwrap().anchor;
    assert_eq!((anchor.root, receipt.commitment_hash), (root, sha3(anchor.preimage())));
}

#[test]
fn tl_005_nothing_after_the_seal_moves_its_anchor() {
    let (_folder, mut store, episode) = open();
    let entry = store.provide(episode, given(), "x").unwrap();
    let root = store.seal(episode, Posture::None).unwrap().episode_root_hash.0;
    let commitment =
        |store: &Store| store.retrieve(episode, root).unwrap().unwrap().commitment_hash;
    let before = commitment(&store);
    store.erase(&[entry], &erasure()).unwrap();
    store.configure(Setting::WorkspaceId, Some("another"), "admin").unwrap();
    assert_eq!(commitment(&store), before);
}

#[test]
fn tl_006_t2_t3_a_receipt_verifies_until_it_is_changed() {
    let (_folder, mut store, anchor) = anchored();
    let receipt = store.submit(&anchor).unwrap();
    let later = store.begin("agent").unwrap();
    store.seal(later, Posture::None).unwrap();
    assert!(store.verify(&receipt).unwrap());

    let (_other_folder, mut other_store, other_anchor) = anchored();
    let foreign = other_store.submit(&other_anchor).unwrap();
    let tampered = Anchor { logical_clock: 1, ..anchor };
    for changed in [
        AnchorReceipt { commitment_hash: sha3(tampered.preimage()), ..receipt.clone() },
        AnchorReceipt { log_entry_id: "1".into(), ..receipt.clone() },
        AnchorReceipt { inclusion_proof: foreign.inclusion_proof.clone(), ..receipt },
        foreign,
    ] {
        assert!(!store.verify(&changed).unwrap());
    }
    assert_eq!(store.submit(&tampered).unwrap_err().code(), "log_conflict");
}

#[test]
fn tl_007_a_receipt_is_retrieved_by_node_and_root() {
    let (_folder, mut store, anchor) = anchored();
    assert_eq!(store.submit(&anchor).ok(), store.retrieve(anchor.node_id, anchor.root).unwrap());
    let other = store.begin("agent").unwrap();
    assert_eq!(store.retrieve(anchor.node_id, sha3("another")).unwrap(), None);
    assert_eq!(store.retrieve(other, anchor.root).unwrap(), None);
}
