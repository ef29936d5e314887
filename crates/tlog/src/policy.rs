//! Reading a trust policy (c2sp.org/tlog-policy).

use std::{
    collections::{HashMap, HashSet},
    str::FromStr,
};

use crate::{FormatError, Key, key::Kind, text::require};

const MAX_DEFINITIONS: usize = 1000;

/// The logs that someone trusts, and the witnesses who must have cosigned their checkpoints.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Policy {
    pub(crate) logs: Vec<Key>,
    /// In the file's order, so that a group follows its members.
    pub(crate) parties: Vec<Party>,
    /// A position in `parties`, unless the quorum is `none`.
    pub(crate) quorum: Option<usize>,
}

/// A witness in a policy.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Witness {
    /// Its key.
    pub key: Key,
    /// Where a log submits checkpoints to it.
    pub url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Party {
    Witness(Box<Witness>),
    Group { needed: usize, members: Vec<usize> },
}

/// Why a text is not a policy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PolicyError {
    /// This line, counted from 1, is wrong.
    #[error("line {0} of the policy: {1}")]
    Line(usize, FormatError),
    /// The one line that is required is missing.
    #[error(
        "the policy has no quorum; end it with `quorum NAME`, or `quorum none` to need no witness"
    )]
    NoQuorum,
}

impl Policy {
    /// The keys of its logs.
    pub fn logs(&self) -> &[Key] {
        &self.logs
    }

    /// Its witnesses.
    pub fn witnesses(&self) -> impl Iterator<Item = &Witness> {
        self.parties.iter().filter_map(|party| match party {
            Party::Witness(witness) => Some(&**witness),
            Party::Group { .. } => None,
        })
    }
}

impl FromStr for Policy {
    type Err = PolicyError;

    fn from_str(text: &str) -> Result<Self, PolicyError> {
        let mut reader = Reader {
            policy: Self { logs: Vec::new(), parties: Vec::new(), quorum: None },
            names: HashMap::new(),
            grouped: HashSet::new(),
            has_quorum: false,
        };
        for (number, line) in (1..).zip(text.lines()) {
            reader.line(line).map_err(|error| PolicyError::Line(number, error))?;
        }
        reader.has_quorum.then_some(reader.policy).ok_or(PolicyError::NoQuorum)
    }
}

struct Reader<'a> {
    policy: Policy,
    names: HashMap<&'a str, usize>,
    grouped: HashSet<usize>,
    has_quorum: bool,
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &'a str) -> Result<(), FormatError> {
        require(
            !line.contains(|c: char| c.is_ascii_control() && c != '\t'),
            "it holds a control character",
        )?;
        match Vec::from_iter(line.split_ascii_whitespace())[..] {
            [] => {}
            [comment, ..] if comment.starts_with('#') => {}
            ["log", key] | ["log", key, _] => self.log(key.parse()?)?,
            ["witness", name, key] => self.witness(name, key.parse()?, None)?,
            ["witness", name, key, url] => self.witness(name, key.parse()?, Some(url))?,
            ["group", name, needed, ref members @ ..] => self.group(name, needed, members)?,
            ["quorum", name] => {
                require(!std::mem::replace(&mut self.has_quorum, true), "it is a second quorum")?;
                self.policy.quorum = (name != "none").then(|| self.find(name)).transpose()?;
            }
            _ => {
                return Err(FormatError(
                    "expected `log KEY [URL]`, `witness NAME KEY [URL]`, \
                     `group NAME all|any|NUMBER MEMBER…` or `quorum NAME`",
                ));
            }
        }
        let definitions = self.policy.logs.len() + self.policy.parties.len();
        require(
            definitions <= MAX_DEFINITIONS,
            "there are more than 1000 logs, witnesses and groups",
        )
    }

    fn log(&mut self, key: Key) -> Result<(), FormatError> {
        require(key.kind != Kind::Cosignature, "that is a witness's key, not a log's")?;
        let is_new = self.policy.logs.iter().all(|other| other.public() != key.public());
        require(is_new, "an earlier log has the same key")?;
        self.policy.logs.push(key);
        Ok(())
    }

    fn witness(&mut self, name: &'a str, key: Key, url: Option<&str>) -> Result<(), FormatError> {
        require(
            key.kind != Kind::Note,
            "that is a log's key, not a witness's (type 0x04 or 0x06)",
        )?;
        let is_new = self.policy.witnesses().all(|other| other.key.public() != key.public());
        require(is_new, "an earlier witness has the same key")?;
        self.define(name, Party::Witness(Witness { key, url: url.map(Into::into) }.into()))
    }

    fn group(&mut self, name: &'a str, needed: &str, names: &[&str]) -> Result<(), FormatError> {
        let members = names.iter().map(|name| self.find(name)).collect::<Result<Vec<_>, _>>()?;
        let are_new = members.iter().all(|&member| self.grouped.insert(member));
        require(are_new, "a name may be a member of one group, once")?;
        let needed = match needed {
            "all" => members.len(),
            "any" => 1,
            number => number.parse().unwrap_or(0),
        };
        require(
            (1..=members.len()).contains(&needed),
            "a group needs `all`, `any`, or from 1 to as many members as it lists",
        )?;
        self.define(name, Party::Group { needed, members })
    }

    fn define(&mut self, name: &'a str, party: Party) -> Result<(), FormatError> {
        let is_free =
            name != "none" && self.names.insert(name, self.policy.parties.len()).is_none();
        require(is_free, "the name is taken")?;
        self.policy.parties.push(party);
        Ok(())
    }

    fn find(&self, name: &str) -> Result<usize, FormatError> {
        self.names
            .get(name)
            .copied()
            .ok_or(FormatError("it uses a name that no earlier line defines"))
    }
}
