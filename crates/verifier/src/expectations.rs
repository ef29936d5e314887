use std::{fs::File, io, num::NonZeroUsize, path::Path, time::Duration};

use astp_context::{Committer, ContentHash, Salt};
use attested_context::{PublicKey, Timestamp};
use encoding::Digest;

use crate::Error;

/// What the verifier brings to a document. Each expectation that a document cannot meet fails it.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Expectations<'a> {
    pub(crate) root: Option<Digest>,
    pub(crate) content: Option<Content<'a>>,
    pub(crate) explain: bool,
    pub(crate) keys: Vec<PublicKey>,
    pub(crate) witnesses: Option<NonZeroUsize>,
    pub(crate) freshness: Option<(Duration, Timestamp)>,
    extension_id: Option<&'a str>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Content<'a> {
    Bytes(&'a [u8]),
    File(&'a Path),
}

impl<'a> Expectations<'a> {
    /// None: the document need only be intact.
    pub fn new() -> Self {
        Self::default()
    }

    /// The document must reach this root, which you got from somewhere you trust.
    pub fn root(self, root: Digest) -> Self {
        Self { root: Some(root), ..self }
    }

    /// The document must be signed under this key, or another given the same way: an attested
    /// result by its issuer, and a sealed episode by a witness.
    pub fn key(mut self, key: PublicKey) -> Self {
        self.keys.push(key);
        self
    }

    /// A sealed episode must have this many distinct witnesses under the keys given (ASTP G-11).
    pub fn witnesses(self, count: NonZeroUsize) -> Self {
        Self { witnesses: Some(count), ..self }
    }

    /// An attested result must have been signed, under a key given, within `max_age` of `now`.
    pub fn max_age(self, max_age: Duration, now: Timestamp) -> Self {
        Self { freshness: Some((max_age, now)), ..self }
    }

    /// Looks for attestations under this extension id.
    pub fn extension_id(self, extension_id: &'a str) -> Self {
        Self { extension_id: Some(extension_id), ..self }
    }

    pub(crate) fn extension(&self) -> &str {
        self.extension_id.unwrap_or(attested_context::DEFAULT_EXTENSION_ID)
    }

    /// These bytes must open an entry's commitment.
    pub fn content(self, bytes: &'a [u8]) -> Self {
        Self { content: Some(Content::Bytes(bytes)), ..self }
    }

    /// As [`Self::content`], streamed from a regular file.
    pub fn content_file(self, path: &'a Path) -> Self {
        Self { content: Some(Content::File(path)), ..self }
    }

    /// Whether the verdict should list the hashes from content to root.
    pub fn explain(self, explain: bool) -> Self {
        Self { explain, ..self }
    }
}

impl Content<'_> {
    pub(crate) fn commit(self, salt: Option<&Salt>) -> Result<ContentHash, Error> {
        let streamed = |path| {
            let mut file = File::open(path)?;
            let mut committer =
                Committer::new(salt, file.metadata()?.len()).map_err(io::Error::other)?;
            io::copy(&mut file, &mut committer)?;
            committer.finish().map_err(io::Error::other)
        };
        match self {
            Self::Bytes(bytes) => astp_context::commit(salt, bytes).map_err(io::Error::other),
            Self::File(path) => streamed(path),
        }
        .map_err(Error::Content)
    }
}
