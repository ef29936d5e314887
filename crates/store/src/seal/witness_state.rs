//! What a witness remembers, so that it signs one root for each episode.

use std::{
    env,
    fmt::Display,
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
};

use astp_core::witness::Claim;
use atomic_write_file::AtomicWriteFile;
use encoding::Digest;

use crate::{Error, Result};

/// A folder with a file for each episode that a witness signed, which holds the root. It is no store.
#[derive(Debug, Clone)]
pub struct WitnessState(PathBuf);

impl WitnessState {
    /// The state in `folder`, which is made on first need.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// This user's folder for the key with that fingerprint, if they have a home.
    pub fn usual_folder(fingerprint: impl Display) -> Option<PathBuf> {
        Some(env::home_dir()?.join(".ctxseal-witness").join(fingerprint.to_string()))
    }

    /// Durably notes the root that `claim` is about, unless its episode has another. Hand over the
    /// signed record only after this succeeds.
    pub fn remember(&self, claim: &Claim) -> Result<()> {
        fs::create_dir_all(&self.0)?;
        let lock = File::options().create(true).append(true).open(self.0.join("lock"))?;
        lock.lock()?;
        let file = self.0.join(claim.node_id.to_string());
        match fs::read_to_string(&file).map(|text| text.trim().parse::<Digest>()) {
            Ok(Ok(root)) if root == claim.root => Ok(()),
            Ok(Ok(root)) => Err(Error::SecondRoot(claim.node_id, root)),
            Ok(Err(_)) => {
                Err(io::Error::other(format!("its file {} holds no root", claim.node_id)).into())
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let mut out = AtomicWriteFile::open(file)?;
                writeln!(out, "{}", claim.root)?;
                Ok(out.commit()?)
            }
            Err(error) => Err(error.into()),
        }
    }
}
