//! Accounting for every value in one of ASTP's vector files.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::Run;

pub(super) struct VectorFile {
    name: &'static str,
    values: Value,
    /// The pointers of the hex values that are neither reproduced nor skipped yet.
    unaccounted: BTreeSet<String>,
    reproduced: usize,
}

impl VectorFile {
    pub(super) fn open(run: &Run, name: &'static str) -> Result<Self> {
        let values = serde_json::from_str(&run.read(&format!("spec/astp/vectors/{name}"))?)?;
        let mut unaccounted = BTreeSet::new();
        hex_values(&values, String::new(), &mut unaccounted);
        Ok(Self { name, values, unaccounted, reproduced: 0 })
    }

    pub(super) fn get<T: DeserializeOwned>(&self, pointer: &str) -> Result<T> {
        let value = self.values.pointer(pointer).with_context(|| format!("no {pointer}"))?;
        T::deserialize(value).with_context(|| format!("{} at {pointer}", self.name))
    }

    /// Fails unless the file has `computed` at `pointer`.
    pub(super) fn expect(&mut self, pointer: &str, computed: impl Serialize) -> Result<()> {
        let published = self.get::<Value>(pointer)?;
        let computed = json!(computed);
        ensure!(published == computed, "{} at {pointer}: {computed} is not {published}", self.name);
        self.reproduced += self.account_for(pointer);
        Ok(())
    }

    /// [`Self::expect`] for members of the object at `parent`.
    pub(super) fn expect_members(&mut self, parent: &str, computed: Value) -> Result<()> {
        let members = computed.as_object().context("not an object")?;
        members.iter().try_for_each(|(name, value)| self.expect(&format!("{parent}/{name}"), value))
    }

    fn account_for(&mut self, pointer: &str) -> usize {
        let before = self.unaccounted.len();
        let prefix = format!("{pointer}/");
        self.unaccounted.retain(|other| other != pointer && !other.starts_with(&prefix));
        before - self.unaccounted.len()
    }

    /// Lists what was skipped and why, and fails if any other value was not reproduced.
    pub(super) fn close(mut self, skipped: &[(&str, &[&str])]) -> Result<()> {
        println!("    {}: {} values reproduced", self.name, self.reproduced);
        for (reason, pointers) in skipped {
            println!("      skipped, as {reason}:");
            for pointer in *pointers {
                ensure!(
                    self.account_for(pointer) > 0,
                    "{} has nothing to skip at {pointer}",
                    self.name
                );
                println!("        {pointer}");
            }
        }
        ensure!(
            self.unaccounted.is_empty(),
            "{}: not reproduced: {:?}",
            self.name,
            self.unaccounted
        );
        Ok(())
    }
}

fn hex_values(value: &Value, pointer: String, found: &mut BTreeSet<String>) {
    let mut descend = |step: &dyn std::fmt::Display, value| {
        hex_values(value, format!("{pointer}/{step}"), found);
    };
    match value {
        Value::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                descend(&at, item);
            }
        }
        Value::Object(members) => {
            for (name, value) in members {
                descend(name, value);
            }
        }
        Value::String(text) if const_hex::decode(text).is_ok_and(|bytes| !bytes.is_empty()) => {
            found.insert(pointer);
        }
        _ => {}
    }
}
