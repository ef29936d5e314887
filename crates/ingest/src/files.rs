//! Files as entries, byte for byte.

use std::path::Path;

use encoding::{Text, Uuid};

use crate::{
    error::Result,
    source::Source,
    store::{self, Batch, Prepared, Provision, Recorder},
};

/// Files that are ready to be added to an episode.
#[derive(Debug)]
pub struct Files(Vec<File>);

struct File {
    /// What messages call it.
    name: String,
    file_name: Option<Text>,
    content: Content,
}

enum Content {
    Streamed(Source, u64),
    /// A pipe's length has to be known before it can be hashed.
    Piped(Vec<u8>),
}

impl Files {
    /// Reads the pipes among `sources` to their ends. Do it before the store is locked, since a pipe's
    /// writer may be slow, or use the store itself.
    pub fn new(sources: Vec<Source>) -> Result<Self> {
        sources.into_iter().map(File::new).collect::<Result<_>>().map(Self)
    }

    /// Adds each as `provision` says, with the file's name as its source and title, to `episode` or to a
    /// new one. Returns the ids of the episode and the entries. `progress` hears of each byte read.
    pub fn add(
        self,
        batch: &Batch,
        episode: Option<Uuid>,
        provision: &Provision,
        progress: impl Fn(u64),
    ) -> Result<(Uuid, Vec<Uuid>)> {
        let episode_id = match episode.map(|episode_id| batch.episode(episode_id)) {
            None | Some(Err(store::Error::NotFound(..))) => {
                batch.begin(&provision.provided_to, episode)?
            }
            Some(found) => found?.episode_id,
        };
        let mut recorder = batch.recorder(episode_id)?;
        let mut entry_ids = Vec::new();
        for file in self.0 {
            let name = file.name.clone();
            let added = file.provide(&mut recorder, provision.clone(), &progress);
            entry_ids.push(added.map_err(|error| error.at(name))?);
        }
        Ok((episode_id, entry_ids))
    }
}

impl File {
    fn new(source: Source) -> Result<Self> {
        let name = source.name.clone();
        let file_name =
            source.path().and_then(Path::file_name).map(|name| name.to_string_lossy().into());
        let content = match source.length() {
            Some(length) => Content::Streamed(source, length),
            None => Content::Piped(source.into_bytes().map_err(|error| error.at(&name))?),
        };
        Ok(Self { name, file_name, content })
    }

    fn provide(
        self,
        recorder: &mut Recorder,
        mut provision: Provision,
        progress: &dyn Fn(u64),
    ) -> Result<Uuid> {
        provision.source_ref = self.file_name.clone();
        provision.title = provision.title.or(self.file_name);
        Ok(match self.content {
            Content::Streamed(file, length) => {
                recorder.provide_stream(provision, length, file.open(progress)?)?
            }
            Content::Piped(bytes) => recorder.provide(&Prepared::captured(provision, bytes)?)?,
        })
    }
}

impl std::fmt::Debug for File {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("File").field("name", &self.name).finish_non_exhaustive()
    }
}
