//! The key hierarchy (§16.2): root key material, then a workspace key, a node key and a seal key.
//!
//! Each step is HKDF-SHA3-256 to 32 bytes. A node key or a seal key is an Ed25519 secret.

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use encoding::{Digest, Timestamp, Uuid, sha3};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::SpineRoot;

/// Which `info` strings a derivation uses (§16.2.1).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u64", into = "u64")]
#[non_exhaustive]
pub enum Derivation {
    /// `ariadne.….v1`, which a record that names no version used.
    V1 = 1,
    /// `astp.….v2`, for every new key.
    V2 = 2,
}

impl From<Derivation> for u64 {
    fn from(derivation: Derivation) -> Self {
        derivation as Self
    }
}

impl TryFrom<u64> for Derivation {
    type Error = KeyError;

    fn try_from(version: u64) -> Result<Self, KeyError> {
        [Self::V1, Self::V2]
            .into_iter()
            .find(|known| *known as u64 == version)
            .ok_or(KeyError::Derivation)
    }
}

/// Derived key material. It is wiped on drop, and has no `Debug`.
struct Secret {
    bytes: Zeroizing<[u8; 32]>,
    derivation: Derivation,
}

impl Secret {
    /// `HKDF(parent, salt, info = "astp.{level}.v2{suffix}")`, or `"ariadne.{level}.v1{suffix}"`
    fn derive(
        parent: &[u8],
        salt: &[u8],
        derivation: Derivation,
        [level, suffix]: [&str; 2],
    ) -> Self {
        let info = match derivation {
            Derivation::V1 => format!("ariadne.{level}.v1{suffix}"),
            Derivation::V2 => format!("astp.{level}.v2{suffix}"),
        };
        let mut bytes = Zeroizing::new([0; 32]);
        hkdf::SimpleHkdf::<sha3::Sha3_256>::new(Some(salt), parent)
            .expand(info.as_bytes(), &mut *bytes)
            .expect("HKDF can give one block");
        Self { bytes, derivation }
    }

    fn child(&self, salt: &[u8], info: [&str; 2]) -> Self {
        Self::derive(&*self.bytes, salt, self.derivation, info)
    }
}

macro_rules! keys {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        pub struct $name(Secret);

        impl $name {
            /// The secret itself.
            pub fn expose(&self) -> &[u8; 32] {
                &self.0.bytes
            }
        }
    )*};
}

keys! {
    /// The key of one workspace.
    WorkspaceKey;
    /// "This is the node" (§16.2.2).
    NodeKey;
    /// "This is the node at its seal" (§16.2.2).
    SealKey;
}

impl WorkspaceKey {
    /// `HKDF(root_key_material, salt = workspace_id, info = "astp.workspace.v2")`
    pub fn derive(root_key_material: &[u8], workspace_id: &str, derivation: Derivation) -> Self {
        Self(Secret::derive(
            root_key_material,
            workspace_id.as_bytes(),
            derivation,
            ["workspace", ""],
        ))
    }

    /// `HKDF(this, salt = node_id as hyphenated text, info = "astp.node.v2:{node_type}")`
    ///
    /// Nothing else makes a [`NodeKey`], so none lacks its type (G-16).
    pub fn node(&self, node_id: Uuid, node_type: &str) -> NodeKey {
        NodeKey(self.0.child(node_id.to_string().as_bytes(), ["node", &format!(":{node_type}")]))
    }
}

impl NodeKey {
    /// `HKDF(this, salt = the 32 raw bytes of spine_root, info = "astp.seal.v2")`
    pub fn seal(&self, spine_root: SpineRoot) -> SealKey {
        SealKey(self.0.child(&spine_root.0.0, ["seal", ""]))
    }

    /// Plain SHA3-256 of its Ed25519 public key.
    pub fn fingerprint(&self) -> Digest {
        sha3(SigningKey::from_bytes(self.expose()).verifying_key())
    }
}

impl SealKey {
    /// `Ed25519(this, the 32 raw bytes of root)`
    pub fn sign(&self, root: Digest) -> SealSignature {
        let key = SigningKey::from_bytes(self.expose());
        SealSignature {
            public_key: key.verifying_key().to_bytes(),
            signature: key.sign(&root.0).to_bytes(),
        }
    }
}

/// A seal key's signature of a node's outermost sealed hash. In JSON, bytes are hex.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealSignature {
    /// The seal key's public half.
    #[serde(with = "const_hex::serde::no_prefix")]
    pub public_key: [u8; 32],
    /// The signature.
    #[serde(with = "const_hex::serde::no_prefix")]
    pub signature: [u8; 64],
}

impl SealSignature {
    /// Checks that its key signed `root`.
    pub fn verify(&self, root: Digest) -> Result<(), KeyError> {
        VerifyingKey::from_bytes(&self.public_key)
            .and_then(|key| key.verify_strict(&root.0, &Signature::from_bytes(&self.signature)))
            .or(Err(KeyError::Signature))
    }
}

/// Which key a node has (§16.2.4).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeKeyRecord {
    /// The node.
    pub node_id: Uuid,
    /// Its type.
    pub node_type: String,
    /// Its workspace.
    pub workspace_id: String,
    /// Higher than that of each earlier record of the node (G-15).
    pub key_version: u64,
    /// The [`NodeKey::fingerprint`].
    pub public_key_fingerprint: Digest,
    /// How the key was derived.
    #[serde(default = "derivation_if_absent")]
    pub derivation_version: Derivation,
    /// `workspace/{workspace_id}/node/{node_id}`, for people.
    pub derivation_path: String,
    /// When it was recorded.
    pub created_at: Timestamp,
}

fn derivation_if_absent() -> Derivation {
    Derivation::V1
}

impl NodeKeyRecord {
    /// The key that this record describes, if `root_key_material` is what it was derived from.
    pub fn key(&self, root_key_material: &[u8]) -> Option<NodeKey> {
        let workspace =
            WorkspaceKey::derive(root_key_material, &self.workspace_id, self.derivation_version);
        let key = workspace.node(self.node_id, &self.node_type);
        (key.fingerprint() == self.public_key_fingerprint).then_some(key)
    }

    /// Checks that it may be written after `latest`, the node's record before it (G-15).
    pub fn check_after(&self, latest: Option<&Self>) -> Result<(), KeyError> {
        let rises = latest.is_none_or(|latest| latest.key_version < self.key_version);
        rises.then_some(()).ok_or(KeyError::Version)
    }
}

/// Why a key's record is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// Its derivation is unknown.
    #[error("`derivation_version` is neither 1 nor 2 (§16.2.1)")]
    Derivation,
    /// Its version does not rise.
    #[error("`key_version` is not above that of the node's previous key (G-15)")]
    Version,
    /// Its signature is not of the root.
    #[error("the seal key's signature is not of the sealed root (§16.2.2)")]
    Signature,
}
