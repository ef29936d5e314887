//! Sealing as the transparency log grows, and auditing it against its bare SHA-256 work.

use std::{hint::black_box, time::Instant};

use anyhow::{Result, ensure};
use astp_context::astp_core::anchor::Leaf;
use benches::{
    Target::Within,
    compare, compare_memory, compare_wait, median,
    process::{Lab, Run, content, in_turn},
};
use ctxseal_store::{
    EntryType, Posture, Provision, Store, Uuid,
    tlog::rfc6962::{Frontier, leaf_hash},
};
use encoding::sha3;
use sha2::{Digest, Sha256};

const LARGE: u64 = 1_000_000;
const SEALS: usize = 500;

/// A store whose log holds `leaves` seals of random episodes. Only the log's rows are written.
fn store_with(lab: &Lab, name: &str, leaves: u64) -> Result<Store> {
    drop(Store::open(lab.path(name))?);
    let mut db = rusqlite::Connection::open(lab.path(name).join("ctxseal.db"))?;
    db.pragma_update(None, "cache_size", 16_000)?;
    let rows = db.transaction()?;
    let mut tree = Frontier::default();
    for position in 0..leaves {
        let hash = sha3(position.to_be_bytes());
        let episode_id = Uuid::from_slice(&hash.0[..16])?;
        let mut nodes = Vec::new();
        let leaf = Leaf::Seal { episode_id, commitment: hash.into() };
        tree.push(leaf_hash(&leaf.to_bytes()), |_, node| nodes.extend(node.0));
        let sql = "INSERT INTO log_leaves (position, episode_id, hash, nodes, anchored_at)
                   VALUES (?, ?, ?, ?, 1767225600000)";
        rows.prepare_cached(sql)?.execute((position, episode_id, hash.0, &nodes[32..]))?;
    }
    rows.commit()?;
    drop(db);
    Ok(Store::open(lab.path(name))?)
}

/// The seconds that it takes to seal one small episode, durably.
fn seal(store: &mut Store, round: usize) -> Result<f64> {
    let episode = store.begin("agent")?;
    store.provide(
        episode,
        Provision::new(EntryType::External, "agent"),
        content(round).as_bytes(),
    )?;
    store.message(episode, "agent", b"done")?;
    let start = Instant::now();
    store.seal(episode, Posture::AllExternal)?;
    Ok(start.elapsed().as_secs_f64())
}

/// As many hashes as a tree of seals needs, of the same lengths, with nothing read or kept.
fn bare_hashing() -> Result<Run> {
    let leaf = Leaf::Seal { episode_id: Uuid::nil(), commitment: sha3("").into() };
    let (leaf, node) = ([vec![0], leaf.to_bytes()].concat(), [1; 65]);
    Run::of(|| {
        for _ in 0..LARGE {
            black_box([Sha256::digest(black_box(&leaf)), Sha256::digest(black_box(&node))]);
        }
        Ok(())
    })
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    let mut stores = [store_with(&lab, "small", 1000)?, store_with(&lab, ".ctxseal", LARGE)?];
    let policy = [format!("log {}", stores[1].log_key()?), "quorum none".into()];
    lab.write("policy", policy.into_iter())?;
    lab.write("kept", [stores[1].log_checkpoint()?.to_string()].into_iter())?;

    let mut times = [Vec::new(), Vec::new()];
    for round in 0..SEALS {
        for (store, times) in stores.iter_mut().zip(&mut times) {
            times.push(seal(store, round)?);
        }
    }
    let [small, large] = times.map(median);
    compare("Sealing, durably, among 1,000,000 leaves", large, "among 1,000", small, Within(1.2));

    lab.ctxseal("log export log")?;
    let [since, whole, bare] = in_turn(
        5,
        [
            &|| lab.ctxseal("log verify log --policy policy --since kept"),
            &|| lab.ctxseal("log verify log --policy policy --ids"),
            &bare_hashing,
        ],
    )?;
    let listed = |run: &Run| run.output.lines().filter(|line| line.starts_with("sealed")).count();
    ensure!(
        [listed(&since), listed(&whole)] == [SEALS, LARGE as usize + SEALS],
        "seals went unlisted"
    );
    for (work, run) in [
        ("`log verify --since`, 1,000,000 leaves", since),
        ("`log verify`, listing them all", whole),
    ] {
        compare_wait(work, &run, "the bare SHA-256", &bare, Within(3.0));
        compare_memory("Its memory", run.mebibytes, "the limit", 100.0, Within(1.0));
    }
    Ok(())
}
