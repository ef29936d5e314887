//! What the reader brought to a check, as far as a page speaks of it.

use encoding::{Digest, Escaped, sha3};

use crate::{
    Expectations, Voucher,
    words::{base_name, listed},
};

#[derive(Debug, Default)]
pub(crate) struct Supplied {
    pub(super) roots: Vec<Digest>,
    /// The fingerprint of each key that has a name, and that name.
    key_names: Vec<(String, String)>,
    /// The options with which `verify` would repeat the check, apart from roots.
    pub(super) options: Vec<String>,
}

impl Supplied {
    pub(crate) fn of(expectations: &Expectations) -> Self {
        let mut options = match expectations.keys.len() {
            1 => vec!["--key signer.pub".into()],
            keys => Vec::from_iter((1..=keys).map(|number| format!("--key signer-{number}.pub"))),
        };
        if let Some(count) = expectations.witnesses {
            options.push(format!("--witnesses {count}"));
        }
        if expectations.policy.is_some() {
            options.push("--policy policy.txt".into());
        }
        if expectations.log.is_some() {
            options.push("--log log".into());
        }
        let mut key_names = Vec::new();
        for (key, name) in &expectations.key_names {
            key_names.push((sha3(key.verifying_key()).to_string(), base_name(name).into()));
        }
        Self { roots: expectations.roots.clone(), key_names, options }
    }

    /// The reader's keys under which these parties signed: each by its name, or else by its fingerprint.
    pub(super) fn keys_of(&self, signers: &[&Voucher]) -> String {
        let mut names = Vec::new();
        for fingerprint in signers.iter().filter_map(|signer| signer.key.as_ref()) {
            let named = self.key_names.iter().find(|(known, _)| known == fingerprint);
            names.push(named.map_or(format!("{fingerprint:.16}…"), |(_, name)| name.clone()));
        }
        listed(names.iter().map(String::as_str))
    }
}

/// `name` as one word of a shell, which no command takes for an option.
pub(super) fn shell_word(name: &str) -> String {
    let path = format!("{}{}", if name.starts_with('-') { "./" } else { "" }, Escaped(name));
    shlex::try_quote(&path).expect("a NUL has been escaped").into_owned()
}
