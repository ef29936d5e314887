//! Episodes large enough for their trees to be kept, and for their export to be streamed.

use astp_context::{ContextTree, MessageProof, entry_hashes};
use ctxseal_store::*;

use crate::fixture::*;

/// A sealed episode, with the ids of its entries and of its messages.
fn sealed(
    folder: Folder,
    entries: usize,
    messages: usize,
) -> (Folder, Store, Uuid, [Vec<Uuid>; 2]) {
    let (folder, mut store, episode) = open_in(folder);
    let write = |recorder: &mut Recorder| {
        let mut source = given();
        (source.source_ref, source.title) = (Some("a \"quoted\"\nsource".into()), Some("é".into()));
        let gap = recorder.provide(&Prepared::incomplete(source.clone())?)?;
        let mut ids = [vec![gap], Vec::new()];
        for _ in 2..entries {
            ids[0].push(recorder.provide(&Prepared::incomplete(given())?)?);
        }
        source.resolves = Some(gap);
        ids[0].push(recorder.provide(&Prepared::captured(source, "found")?)?);
        recorder.message(&note("agent", "no leaf"))?;
        for _ in 0..messages {
            ids[1].push(recorder.message(&NewMessage::new("agent", "said"))?);
        }
        Ok(ids)
    };
    let ids = store.record(episode, write).unwrap();
    store.seal(episode, Posture::DeclaredOnly).unwrap();
    (folder, store, episode, ids)
}

fn blocks(folder: &Folder) -> u32 {
    folder.sql().query_one("SELECT count(*) FROM trees", [], |row| row.get(0)).unwrap()
}

#[test]
fn a_kept_tree_gives_the_paths_of_the_whole_tree() {
    let (folder, store, episode, [entries, messages]) = sealed(Folder::new(), 2049, 1025);
    assert_eq!(blocks(&folder), (1 + 3) + (1 + 2));
    let hashes = entry_hashes(episode, &store.entries(episode).unwrap()).unwrap();
    let tree = ContextTree::new(&hashes);
    let mut sorted = Vec::from_iter(hashes.iter().zip(&entries));
    let resolving = sorted[2048];
    sorted.sort();
    let wanted = [0, 1023, 1024, 2047, 2048].map(|index| sorted[index]);

    // With every other turn gone, only a kept tree can give a path.
    let keep = wanted.iter().map(|(_, id)| *id).chain([&entries[0], resolving.1]);
    let keep = Vec::from_iter(keep.map(|id| format!("x'{}'", id.simple()))).join(",");
    let delete = format!(
        "DELETE FROM entries WHERE entry_id NOT IN ({keep});
         DELETE FROM segments WHERE id & 0xffffffff BETWEEN 2 AND 1023"
    );
    folder.sql().execute_batch(&delete).unwrap();
    for (hash, id) in wanted.into_iter().chain([resolving]) {
        let proof = store.prove(*id, Disclosure::Commitment).unwrap();
        assert_eq!(Some(proof.proof), tree.inclusion(*hash));
    }
    for index in [0, 1023, 1024] {
        let proof: MessageProof =
            store.prove_message(messages[index], Disclosure::Content).unwrap();
        assert_eq!((proof.proof.leaf_index, proof.check().violations()), (index as u64, &[][..]));
    }
}

#[test]
fn the_paths_of_a_large_episode_lead_to_its_root() {
    let (_folder, store, episode, [entries, messages]) = sealed(Folder::for_a_store(), 1025, 1025);
    let root = store.episode(episode).unwrap().seal.map(|seal| seal.episode_root_hash.0);
    for index in [0, 1023, 1024] {
        let entry = store.prove(entries[index], Disclosure::Commitment).unwrap();
        let message = store.prove_message(messages[index], Disclosure::Content).unwrap();
        assert_eq!([entry.check().intact_root(), message.check().intact_root()], [root; 2]);
    }
}

#[test]
fn a_missing_or_damaged_tree_is_built_again_where_the_store_can_be_written() {
    let (folder, store, _, [entries, _]) = sealed(Folder::new(), 1025, 1);
    let path = |store: &Store| store.prove(entries[7], Disclosure::Commitment).unwrap().proof;
    let expected = path(&store);

    folder.sql().execute_batch("DELETE FROM trees").unwrap();
    assert_eq!(path(&Store::open_read_only(folder.path()).unwrap()), expected);
    let writer = folder.sql();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(path(&store), expected);
    drop(writer);
    assert_eq!(blocks(&folder), 0);
    assert_eq!((path(&store), blocks(&folder)), (expected.clone(), 3));

    let damage = "UPDATE trees SET bytes = unhex(hex(substr(bytes, 1, 96)) || hex(zeroblob(32))) WHERE number = 0";
    folder.sql().execute_batch(damage).unwrap();
    assert_eq!(path(&store), expected);
}

#[test]
fn a_streamed_export_is_the_held_one_and_is_refused_once_a_row_has_changed() {
    let (folder, mut store, episode, [entries, messages]) = sealed(Folder::for_a_store(), 4097, 2);
    store.erase(&[entries[4096], messages[0]], &erasure()).unwrap();
    let mut streamed = Vec::new();
    store.export_to(episode, Profile::Full, &mut streamed).unwrap();
    let held = serde_json::to_vec_pretty(&store.export(episode, Profile::Full).unwrap()).unwrap();
    assert!(streamed == held);

    folder.edit("UPDATE entries SET provided_at = 5 WHERE resolves IS NOT NULL");
    streamed.clear();
    let refusal = store.export_to(episode, Profile::Full, &mut streamed);
    assert!(matches!(refusal, Err(Error::Damaged(_))) && streamed.is_empty());
}
