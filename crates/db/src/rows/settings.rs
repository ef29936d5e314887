use crate::Result;

pub trait Settings {
    /// The settings that were given a value.
    fn settings(&self) -> Result<Vec<(String, String)>>;
    fn set_setting(&self, setting: &str, value: Option<&str>) -> Result<()>;
}
