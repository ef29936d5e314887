use super::EpisodeKey;
use crate::{Label, Result};

/// Labels, which are erasable values too: nothing may outlive one that would confirm a guess at it.
pub trait Labels {
    fn insert_label(&self, episode: EpisodeKey, label: &Label) -> Result<()>;
    /// As [`super::Secrets::destroy`].
    fn destroy_label(&self, episode: EpisodeKey, label: &Label) -> Result<()>;
    fn labels(&self, episode: EpisodeKey) -> Result<Vec<Label>>;
    /// The episodes that have this label, oldest first.
    fn episodes_labelled(&self, label: &Label) -> Result<Vec<EpisodeKey>>;
    /// The labels with this key among the `latest` episodes, each with its episode's id, oldest first.
    fn labels_with_key(&self, key: &str, latest: i64) -> Result<Vec<(astp_context::Uuid, Label)>>;
}
