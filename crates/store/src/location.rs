//! Where a store is.

use std::{
    fmt,
    path::{Path, PathBuf},
};

/// A store's folder, or the `postgres://` URL of its database. Any path or string converts to one.
/// It is printed without its password.
#[derive(Clone)]
pub struct Location {
    pub(crate) place: PathBuf,
    pub(crate) keys: Option<PathBuf>,
}

impl Location {
    /// Names the folder of a database's keys, in place of `$CTXSEAL_KEYS`. SQLite needs none.
    #[must_use]
    pub fn with_keys(self, folder: impl Into<PathBuf>) -> Self {
        Self { keys: Some(folder.into()), ..self }
    }

    /// The store's folder, unless it is a database.
    pub fn folder(&self) -> Option<&Path> {
        self.url().is_none().then_some(&self.place)
    }

    /// How an error names it.
    pub(crate) fn shown(&self) -> PathBuf {
        self.folder().map_or_else(|| self.to_string().into(), Into::into)
    }

    /// Any scheme that names PostgreSQL counts, so that no password ends up as a folder's name.
    pub(crate) fn url(&self) -> Option<Url<'_>> {
        let (scheme, rest) = self.place.to_str()?.trim().split_once("://")?;
        let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (server, query) = rest.split_once('?').unwrap_or((rest, ""));
        scheme.to_lowercase().contains("postgres").then_some(Url { credentials, server, query })
    }
}

/// `SCHEME://credentials@server?query`
#[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "only a connection needs all"))]
pub(crate) struct Url<'a> {
    pub credentials: &'a str,
    /// The hosts, their ports and the database.
    pub server: &'a str,
    pub query: &'a str,
}

impl Url<'_> {
    /// Whether the `@` that was taken to end the credentials lies in the query.
    pub(crate) fn has_stray_at(&self) -> bool {
        let query = self.credentials.split_once('?').map_or("", |(_, query)| query);
        query.contains("password=") || query.contains("user=")
    }
}

impl<P: AsRef<Path>> From<P> for Location {
    fn from(place: P) -> Self {
        Self { place: place.as_ref().into(), keys: None }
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
        write!(f, "postgres://{}", if is_plain { url.server } else { "…" })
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
        ] {
            let location = Location::from(url);
            assert_eq!(format!("{location} {location:?}"), format!("{shown} {shown}"));
            assert_eq!(location.folder(), None);
        }
        assert_eq!(Location::from("data/postgres").folder(), Some(Path::new("data/postgres")));
    }
}
