//! A recorder who holds the log's key, and may lie.

use std::{collections::HashMap, io};

use astp_context::{
    ErasureReceipt, ProofOfRecord, Uuid,
    astp_core::anchor::{Anchor, Leaf, Logged, LoggedErasure, LoggedSeal},
};
use ctxseal_verifier::{Fetch, LogAudit, LogVerdict, Policy, Timestamp, verify_log};
use encoding::sha3;
use tlog::{
    Checkpoint, Cosigner, Proof, Signer,
    rfc6962::{Nodes, Tree, leaf_hash},
    tiles::Tile,
};

use crate::fixture::{Conversation, at, key};

pub(crate) fn recorder() -> Signer {
    Signer::new("example.com/log", key(0)).unwrap()
}

pub(crate) fn witness(number: u8) -> Cosigner {
    Cosigner::new(&format!("w{number}"), key(number)).unwrap()
}

/// It knows the witnesses 1 and 2.
pub(crate) fn policy(quorum: &str) -> Policy {
    let (log, one, two) = (recorder(), witness(1), witness(2));
    let (log, one, two) = (log.key(), one.key(), two.key());
    format!("log {log}\nwitness a {one}\nwitness b {two}\ngroup both all a b\nquorum {quorum}")
        .parse()
        .unwrap()
}

pub(crate) fn anchor(conversation: &Conversation) -> Anchor {
    Anchor {
        node_id: conversation.episode.episode_id,
        node_type: Anchor::EPISODE.into(),
        workspace_id: "default".into(),
        root: conversation.seal().episode_root_hash.0,
        root_version: 3,
        crystallization_sequence: 1,
        logical_clock: 0,
        anchored_at: at(),
    }
}

pub(crate) fn another_seal(number: u128) -> Leaf {
    Leaf::Seal { episode_id: Uuid::from_u128(0x1000 + number), commitment: sha3("another").into() }
}

pub(crate) fn erasures(export: &ProofOfRecord) -> Vec<Leaf> {
    export.codicils.iter().flatten().map(|codicil| codicil.leaf().unwrap()).collect()
}

/// A conversation, the same after its input and its reply were erased, and the ids of those two.
pub(crate) fn before_and_after() -> (Conversation, Conversation, [Uuid; 2]) {
    let mut before = Conversation::new();
    let ids = [before.user("I am Zoë."), before.reply("Hello, Zoë.")];
    let mut after = before.clone();
    ids.into_iter().for_each(|id| after.erase(id));
    (before, after, ids)
}

#[derive(Clone)]
pub(crate) struct Log {
    pub leaves: Vec<Leaf>,
    cosigners: &'static [u8],
    cosigned_at: Timestamp,
}

impl Log {
    /// The conversation's seal and erasures, after another episode's seal.
    pub(crate) fn of(conversation: &Conversation) -> Self {
        let seals = vec![another_seal(0), anchor(conversation).leaf()];
        Self {
            leaves: [seals, erasures(&conversation.export())].concat(),
            cosigners: &[1, 2],
            cosigned_at: at(),
        }
    }

    pub(crate) fn cosigned_by(&self, cosigners: &'static [u8]) -> Self {
        Self { cosigners, ..self.clone() }
    }

    pub(crate) fn cosigning_at(&self, cosigned_at: Timestamp) -> Self {
        Self { cosigned_at, ..self.clone() }
    }

    pub(crate) fn edited(&self, edit: impl FnOnce(&mut Vec<Leaf>)) -> Self {
        let mut log = self.clone();
        edit(&mut log.leaves);
        log
    }

    pub(crate) fn tree(&self) -> Tree {
        self.leaves.iter().map(|leaf| leaf_hash(&leaf.to_bytes())).collect()
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        let mut checkpoint =
            Checkpoint::sign(self.tree().head(self.leaves.len() as u64).unwrap(), &recorder());
        for &number in self.cosigners {
            checkpoint.add(witness(number).cosign(&checkpoint, self.cosigned_at));
        }
        checkpoint
    }

    pub(crate) fn proof(&self, leaf: Leaf) -> Option<String> {
        let index = self.leaves.iter().position(|listed| *listed == leaf)? as u64;
        let path = self.tree().inclusion(index, self.leaves.len() as u64).unwrap();
        Some(Proof::new(index, path, self.checkpoint()).to_string())
    }

    /// The conversation's export, with a proof of each of its leaves that this log has.
    pub(crate) fn export(&self, conversation: &Conversation) -> ProofOfRecord {
        let (mut export, mut logged, anchor) =
            (conversation.export(), Logged::default(), anchor(conversation));
        logged.seal = self.proof(anchor.leaf()).map(|proof| LoggedSeal { anchor, proof });
        for leaf in erasures(&export) {
            if let (Leaf::Erasure { episode_id, erased_id, tombstone_hash }, Some(proof)) =
                (leaf, self.proof(leaf))
            {
                logged.erasures.push(LoggedErasure {
                    episode_id,
                    erased_id,
                    tombstone_hash,
                    proof,
                });
            }
        }
        export.log = Some(logged);
        export
    }

    pub(crate) fn files(&self) -> impl Fetch + use<> {
        let tree = self.tree();
        let entries = |positions: std::ops::Range<u64>| {
            Ok(positions.map(|at| self.leaves[at as usize].to_bytes()).collect())
        };
        let tiles =
            Tile::all(tree.size()).map(|tile| (tile.path(), tile.bytes(&tree, entries).unwrap()));
        let mut files = HashMap::<_, _>::from_iter(tiles);
        files.insert("checkpoint".into(), self.checkpoint().to_string().into());
        move |path: &str| files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    pub(crate) fn audit(&self, since: Option<&Checkpoint>) -> LogVerdict {
        let policy = policy("both");
        let mut audit = LogAudit::new(&policy);
        audit.kept = since;
        verify_log(self.files(), &audit).unwrap()
    }
}

pub(crate) fn receipt(log: &Log, conversation: &Conversation) -> ErasureReceipt {
    let (export, mut receipt) = (log.export(conversation), ErasureReceipt::new(None));
    receipt.entries.extend(
        export.codicils.iter().flatten().filter_map(|codicil| Some(codicil.tombstone()?.into())),
    );
    receipt.messages.extend(export.message_tombstones());
    receipt.log.erasures = export.log.unwrap().erasures;
    receipt
}
