//! Where a store is.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use crate::Progress;

/// A store's folder, or the `postgres://` URL of its database. Any path or string converts to one.
/// It is printed without its password.
#[derive(Clone)]
pub struct Location {
    pub(crate) place: PathBuf,
    pub(crate) keys: Option<PathBuf>,
    progress: fn(Progress),
}

impl Location {
    /// Names the folder of a database's keys, in place of `$CTXSEAL_KEYS`. SQLite needs none.
    #[must_use]
    pub fn with_keys(self, folder: impl Into<PathBuf>) -> Self {
        Self { keys: Some(folder.into()), ..self }
    }

    /// Has `progress` told how far a migration has come, if opening the store takes one.
    #[must_use]
    pub fn with_progress(self, progress: fn(Progress)) -> Self {
        Self { progress, ..self }
    }

    /// Who is told how far a migration has come.
    pub fn progress(&self) -> fn(Progress) {
        self.progress
    }

    /// The store's folder, unless it is a URL.
    pub fn folder(&self) -> Option<&Path> {
        self.url().is_none().then_some(&self.place)
    }

    /// How an error names it.
    #[doc(hidden)]
    pub fn shown(&self) -> PathBuf {
        self.folder().map_or_else(|| self.to_string().into(), Into::into)
    }

    /// Any URL counts, and any way of naming PostgreSQL. Otherwise a slip would make a folder, with
    /// the password in its name, and record there.
    pub(crate) fn url(&self) -> Option<Url<'_>> {
        let text = self.place.to_str()?.trim();
        if has_keywords(text) {
            return Some(Url { scheme: POSTGRES, credentials: "", server: text, query: "" });
        }
        // A program that takes a URL for a path leaves it one slash.
        let (scheme, rest) = text.split_once(":/")?;
        let is_word =
            scheme.len() > 1 && scheme.chars().all(|letter| letter.is_ascii_alphanumeric());
        let is_postgres = scheme.to_lowercase().contains(POSTGRES);
        let scheme = if is_postgres { POSTGRES } else { is_word.then_some(scheme)? };
        let rest = rest.strip_prefix('/').unwrap_or(rest);
        let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (server, query) = rest.split_once('?').unwrap_or((rest, ""));
        Some(Url { scheme, credentials, server, query })
    }
}

/// The one scheme that a store can have.
pub(crate) const POSTGRES: &str = "postgres";

/// Whether it is written as `host=db dbname=seals`, or as `Host=db;Password=…`. Connecting refuses those.
fn has_keywords(text: &str) -> bool {
    let keys = Vec::from_iter(text.split([' ', ';']).filter_map(|pair| pair.split_once('=')));
    let is_any = |names: &[&str]| keys.iter().any(|(key, _)| names.contains(&&*key.to_lowercase()));
    is_any(&["dbname"]) || keys.len() > 1 && is_any(&["host", "password"])
}

/// `scheme://credentials@server?query`
pub(crate) struct Url<'a> {
    pub scheme: &'a str,
    pub credentials: &'a str,
    /// The hosts, their ports and the database.
    pub server: &'a str,
    pub query: &'a str,
}

impl Url<'_> {
    /// Whether the `@` that was taken to end the credentials lies in the query.
    pub(crate) fn has_stray_at(&self) -> bool {
        self.credentials.split_once('?').is_some_and(|(_, query)| query.contains('='))
    }
}

impl<P: AsRef<Path>> From<P> for Location {
    fn from(place: P) -> Self {
        Self { place: place.as_ref().into(), keys: None, progress: drop }
    }
}

impl From<&Self> for Location {
    fn from(location: &Self) -> Self {
        location.clone()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(url) = self.url() else { return self.place.display().fmt(f) };
        // What follows a colon and is no port may be a password that lacks its `@`.
        let is_port = |text: &str| {
            text.split([',', '/']).next().is_some_and(|port| port.parse::<u16>().is_ok())
        };
        let is_plain = url.server.split(':').skip(1).all(is_port)
            && !url.server.contains('=')
            && !url.has_stray_at();
        write!(f, "{}://{}", url.scheme, if is_plain { url.server } else { "…" })
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_a_url_shows_its_password() {
        for (url, shown) in [
            ("postgres://ann:hunter2@db:5432/seals?sslmode=require", "postgres://db:5432/seals"),
            (" PostgreSQL://ann:hun@t/er?2@db/seals\n", "postgres://db/seals"),
            ("postgresql+psycopg://db/seals?password=hunter2", "postgres://db/seals"),
            ("postgres://db/seals?password=hun@ter2", "postgres://…"),
            ("postgres://db/seals&password=hunter2", "postgres://…"),
            ("postgres://ann:hunter2/seals", "postgres://…"),
            ("postgres://ann:hunter2@db/seals?sslrootcert=/home/ann@corp/ca.pem", "postgres://…"),
            ("postgres:/ann:hunter2@db/seals", "postgres://db/seals"),
            ("posgres://ann:hunter2@db/seals", "posgres://db/seals"),
            ("host=db user=ann password=hunter2", "postgres://…"),
            ("Server=db;Database=seals;Password=hunter2", "postgres://…"),
            ("dbname=seals", "postgres://…"),
        ] {
            let location = Location::from(url);
            assert_eq!(format!("{location} {location:?}"), format!("{shown} {shown}"));
            assert_eq!(location.folder(), None);
        }
        for folder in ["data/postgres", "C:/postgres", "./a:/b", "host=web1/day=monday"] {
            assert_eq!(Location::from(folder).folder(), Some(Path::new(folder)));
        }
    }
}
