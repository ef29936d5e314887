use crate::{Result, Setting};

pub(crate) trait Settings {
    /// The settings that were given a value.
    fn settings(&self) -> Result<Vec<(Setting, String)>>;
    fn set_setting(&self, setting: Setting, value: Option<&str>) -> Result<()>;
}
