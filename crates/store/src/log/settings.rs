//! What the log's settings may be.

use std::{fs::File, io::Read, path};

use ctxseal_db::Db;
use tlog::{Key, Policy};

use super::{authority::Authority, key};
use crate::{Error, Result, Setting, Settings, Store};

/// Far more than a policy of the largest size needs.
const MAX_POLICY_LENGTH: u64 = 1 << 20;

/// A new value as it is stored: checked, and with a path made absolute.
pub(crate) fn checked_setting(
    db: &Db,
    setting: Setting,
    value: Option<String>,
) -> Result<Option<String>> {
    let absolute = |file: &str| {
        let file = path::absolute(file)?.into_os_string().into_string();
        file.map(Some).or(Err(Error::BadValue("the path is not UTF-8")))
    };
    match (setting, value.as_deref()) {
        (Setting::LogOrigin, Some(origin)) if Key::check_name(origin).is_err() => {
            Err(Error::BadValue("an origin is like example.com/agents, with no space or plus sign"))
        }
        (Setting::LogOrigin, _)
            if value != Settings::of(db)?.log_origin && !db.checkpoints()?.is_empty() =>
        {
            Err(Error::LogConflict(
                "witnesses have cosigned this log under its origin, so that can no longer change"
                    .into(),
            ))
        }
        (Setting::LogPolicy, Some(policy)) => {
            parse(&policy_text(policy)?)?;
            if is_a_path(policy) { absolute(policy) } else { Ok(value) }
        }
        (Setting::LogKey, Some(file)) => absolute(file),
        (Setting::TimestampAuthority, Some(authority)) => {
            Authority::named(authority)?;
            Ok(value)
        }
        _ => Ok(value),
    }
}

/// A policy that names a witness has at least two lines.
fn is_a_path(value: &str) -> bool {
    !value.contains('\n')
}

fn policy_text(value: &str) -> Result<String> {
    if !is_a_path(value) {
        return Ok(value.into());
    }
    let mut text = String::new();
    let read = |file| encoding::decode(file).take(MAX_POLICY_LENGTH + 1).read_to_string(&mut text);
    match File::open(value).and_then(read) {
        Ok(length) if length as u64 <= MAX_POLICY_LENGTH => Ok(text),
        Ok(_) => Err(Error::BadLogPolicy(format!("{value} is longer than the limit of 1 MiB"))),
        Err(error) => Err(Error::BadLogPolicy(format!("{value}: {error}"))),
    }
}

pub(super) fn parse(text: &str) -> Result<Policy> {
    text.parse().map_err(|error: tlog::PolicyError| Error::BadLogPolicy(error.to_string()))
}

impl Store {
    /// The text of the policy that the `log_policy` setting holds or names, if it is set.
    pub(super) fn log_policy_text(&self) -> Result<Option<String>> {
        self.settings()?.log_policy.as_deref().map(policy_text).transpose()
    }

    /// A policy to hand to others: this log's key, and the witnesses and quorum of `log_policy`
    /// without its URLs and comments. There is none until the log has a key.
    pub(crate) fn public_policy(&self) -> Result<Option<String>> {
        let Some(key) = self.read(key::public)? else { return Ok(None) };
        let text = self.log_policy_text()?.unwrap_or_else(|| "quorum none".into());
        parse(&text)?;
        let mut policy = format!("log {key}\n");
        for line in text.lines() {
            match Vec::from_iter(line.split_ascii_whitespace())[..] {
                ["witness", name, key, ..] => policy += &format!("witness {name} {key}\n"),
                ["group" | "quorum", ..] => policy += &format!("{}\n", line.trim()),
                _ => {}
            }
        }
        Ok(Some(policy))
    }
}
