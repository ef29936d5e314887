//! The log's identity: its origin and public key in the store, and its private key in a file.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use ctxseal_db::{Db, IdentityRow, Lock, private, random};
use ed25519_dalek::pkcs8::{
    DecodePrivateKey, EncodePrivateKey, KeypairBytes, spki::der::pem::LineEnding,
};
use tlog::{Key, Signer, SigningKey};
use zeroize::Zeroizing;

use crate::{Error, Result, Settings, Store};

/// The log's verifier key, if it has one yet.
pub(crate) fn public(db: &Db) -> Result<Option<Key>> {
    let Some(identity) = db.log_identity()? else { return Ok(None) };
    let origin = Settings::of(db)?.log_origin.unwrap_or(identity.default_origin);
    let key =
        identity.public_key[..].try_into().ok().and_then(|key| Key::of_log(&origin, key).ok());
    key.map(Some)
        .ok_or_else(|| Error::Damaged("the log's origin or public key cannot be read".into()))
}

pub(super) fn file(db: &Db) -> Result<PathBuf> {
    Ok(Settings::of(db)?.log_key.map_or_else(|| db.default_key_file(), Into::into))
}

pub(crate) fn signer(db: &Db) -> Result<Signer> {
    let file = file(db)?;
    let secret = read(&file).map_err(|error| Error::NoLogKey(file.clone(), error))?;
    let key = public(db)?.filter(|key| key.public() == secret.verifying_key().as_bytes());
    let signer = key.and_then(|key| Signer::new(key.name(), secret).ok());
    signer.ok_or_else(|| Error::NoLogKey(file, io::Error::other("it is not this log's key")))
}

fn read(file: &Path) -> io::Result<SigningKey> {
    let pem = Zeroizing::new(fs::read_to_string(file)?);
    SigningKey::from_pkcs8_pem(pem.trim())
        .map_err(|_| io::Error::other("it is not an Ed25519 private key as unencrypted PKCS#8 PEM"))
}

fn write(file: &Path, secret: &SigningKey) -> io::Result<()> {
    let secret = KeypairBytes { secret_key: secret.to_bytes(), public_key: None };
    private::write(file, secret.to_pkcs8_pem(LineEnding::LF).map_err(io::Error::other)?.as_bytes())
}

/// An empty file is what a kill left of a key that was never used.
fn is_written(file: &Path) -> bool {
    file.symlink_metadata().is_ok_and(|found| found.len() > 0)
}

/// Gives `copy` the private key that lies in the original's folder. Says whether there was one.
pub(crate) fn copy_key(original: &Db, copy: &Db) -> Result<bool> {
    let from = original.default_key_file();
    let to = copy.default_key_file();
    // A link leads to a key that is meant to be kept elsewhere.
    let is_inside = Settings::of(copy)?.log_key.is_none() && from.is_file() && !from.is_symlink();
    if !is_inside {
        return Ok(false);
    }
    let secret = read(&from).map_err(|error| Error::NoLogKey(from, error))?;
    if !is_written(&to) {
        write(&to, &secret)?;
    } else if read(&to).ok().as_ref() != Some(&secret) {
        return Err(Error::FolderInUse(to.with_file_name("")));
    }
    Ok(true)
}

/// Gives the log an identity, unless it has one. A key that is in its place already is taken.
pub(crate) fn make(db: &Db) -> Result<()> {
    if !db.is_writable() {
        return Err(Error::ReadOnly);
    }
    db.lock(Lock::Log)?;
    if db.log_identity()?.is_some() {
        return Ok(());
    }
    let file = file(db)?;
    let unusable = |error| Error::NoLogKey(file.clone(), error);
    if !is_written(&file) {
        write(&file, &SigningKey::from_bytes(&Zeroizing::new(random::bytes()?)))
            .map_err(unusable)?;
    }
    let public_key = read(&file).map_err(unusable)?.verifying_key().to_bytes().into();
    // Not derived from the key, or a new store beside an old key would fork the old log.
    let default_origin = format!("ctxseal/{}", random::id());
    db.insert_log_identity(&IdentityRow { default_origin, public_key })
}

impl Store {
    /// The key that verifies the log's checkpoints, named for its origin. It is made if there is none.
    pub fn log_key(&mut self) -> Result<Key> {
        loop {
            if let Some(key) = self.read(public)? {
                return Ok(key);
            }
            self.batch_retrying(|batch| make(batch.db))?;
        }
    }

    /// The file that holds the log's private key, or should.
    pub fn log_key_file(&self) -> Result<PathBuf> {
        self.read(file)
    }
}
