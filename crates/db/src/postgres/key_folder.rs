//! The folder of master keys, each in the file `master-STORE-NUMBER.key` as 64 hexadecimal digits.

use std::{
    env,
    fs::{self, File},
    io::{self, Read, Write},
    path::{self, PathBuf},
};

use encoding::{Digest, Uuid};
use zeroize::Zeroizing;

use super::cipher::Key;
use crate::{Error, Location, Result, private};

/// More than a key's file holds, however it was saved.
const MAX_LENGTH: u64 = 1024;

pub(super) struct KeyFolder {
    pub path: PathBuf,
    /// What the names of this store's keys begin with.
    prefix: String,
}

impl KeyFolder {
    pub(super) fn of(location: &Location, store_id: Uuid) -> Result<Self> {
        let path = location.keys.clone().or_else(|| env::var_os("CTXSEAL_KEYS").map(Into::into));
        let path = path.filter(|path| !path.as_os_str().is_empty()).ok_or(Error::BadValue(
            "a store in PostgreSQL needs its key folder; name it with --keys or CTXSEAL_KEYS",
        ))?;
        Ok(Self { path: path::absolute(path)?, prefix: format!("master-{store_id}-") })
    }

    fn name(&self, number: i64) -> String {
        format!("{}{number}.key", self.prefix)
    }

    pub(super) fn fault(&self, why: String) -> Error {
        Error::KeyFolder(self.path.clone(), why)
    }

    fn names(&self) -> Result<Vec<String>> {
        let unreadable = |error| self.fault(format!("cannot be read: {error}"));
        let files = match fs::read_dir(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            files => files.map_err(unreadable)?,
        };
        files
            .map(|file| Ok(file.map_err(unreadable)?.file_name().to_string_lossy().into()))
            .collect()
    }

    fn number(&self, name: &str) -> Option<i64> {
        let number = name.strip_prefix(&self.prefix)?.strip_suffix(".key")?.parse().ok();
        number.filter(|&number| self.name(number) == name)
    }

    /// The numbers of this store's keys, ascending.
    pub(super) fn numbers(&self) -> Result<Vec<i64>> {
        let mut numbers = Vec::from_iter(self.names()?.iter().filter_map(|name| self.number(name)));
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// The files that are named as master keys and are not this store's: another's, or copies.
    pub(super) fn others(&self) -> Result<Vec<String>> {
        let mut names = self.names()?;
        names.retain(|name| name.contains("master-") && self.number(name).is_none());
        names.sort_unstable();
        Ok(names)
    }

    pub(super) fn has(&self, number: i64) -> bool {
        self.path.join(self.name(number)).exists()
    }

    pub(super) fn read(&self, number: i64, fingerprint: Digest) -> Result<Key> {
        let name = self.name(number);
        let mut text = Zeroizing::new(String::new());
        let read = |file| encoding::decode(file).take(MAX_LENGTH).read_to_string(&mut text);
        match File::open(self.path.join(&name)).and_then(read) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(self.lacks(number)?);
            }
            read => {
                read.map_err(|error| self.fault(format!("has an unreadable {name}: {error}")))?
            }
        };
        let key = text.trim().parse().ok().map(|Digest(secret)| Key::new(secret));
        key.filter(|key| key.fingerprint() == fingerprint).ok_or_else(|| {
            self.fault(format!("has a {name} that is not this store's key {number}"))
        })
    }

    fn lacks(&self, number: i64) -> Result<Error> {
        let name = self.name(number);
        Ok(self.fault(match self.numbers()?.last() {
            None if !self.path.is_dir() => "is missing; name the one that this store was made with".into(),
            None => format!("holds no key of this store; it needs {name}"),
            Some(&newest) if newest < number => {
                format!("is stale: the keys were rotated, and it lacks {name}")
            }
            Some(_) => format!(
                "lacks {name}, but has later keys; if that one was destroyed, this database is a copy \
                 from before a rotation, and its content is gone"
            ),
        }))
    }

    pub(super) fn write(&self, number: i64, key: &Key) -> Result<()> {
        let text = Zeroizing::new(Digest(*key.expose()).to_string());
        let written = private::create_folder(&self.path)
            .and_then(|()| private::write(&self.path.join(self.name(number)), text.as_bytes()));
        written.map_err(|error| self.fault(format!("cannot be written to: {error}")))
    }

    /// Overwrites and removes the keys whose numbers are below `end`, and gives those.
    pub(super) fn destroy_below(&self, end: i64) -> Result<Vec<i64>> {
        let mut numbers = self.numbers()?;
        numbers.retain(|&number| number < end);
        let destroy = |&number| {
            let path = self.path.join(self.name(number));
            let mut file = File::options().write(true).open(&path)?;
            file.write_all(&[0; MAX_LENGTH as usize]).and_then(|()| file.sync_all())?;
            fs::remove_file(path)?;
            private::sync_folder(&self.path)
        };
        for number in &numbers {
            destroy(number)
                .map_err(|error| self.fault(format!("still holds an old key: {error}")))?;
        }
        Ok(numbers)
    }
}
