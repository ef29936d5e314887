//! What a witness remembers, so that it signs one root for each episode.

use std::{
    env,
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
};

use astp_core::witness::Record;
use atomic_write_file::AtomicWriteFile;
use encoding::Digest;

use crate::{Error, Result};

/// A folder with a file for each episode that a key signed, which holds the root. It is no store.
#[derive(Debug, Clone)]
pub struct WitnessState(PathBuf);

impl WitnessState {
    /// The state in `folder`, which is made on first need.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// This user's folder, if they have a home.
    pub fn usual_folder() -> Option<PathBuf> {
        Some(env::home_dir()?.join(".ctxseal-witness"))
    }

    /// Durably notes the root that `record` signs, unless its key has signed another of that episode. Hand
    /// over the record only after this succeeds.
    pub fn remember(&self, record: &Record) -> Result<()> {
        fs::create_dir_all(&self.0)?;
        let lock = File::options().create(true).append(true).open(self.0.join("lock"))?;
        lock.lock()?;
        let claim = &record.claim;
        // 0.1.0 named a file for its episode alone.
        let mut file = self.0.join(claim.node_id.to_string());
        if !file.try_exists()? {
            file.set_extension(record.public_key_fingerprint.to_string());
        }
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
