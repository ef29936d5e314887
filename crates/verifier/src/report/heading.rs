//! Who vouches for a document, and the command that checks it.

use encoding::{Escaped, Timestamp};

use crate::{Expectations, Verdict, Voucher, VoucherKind};

/// More names than these are counted, not listed, in a heading.
const NAMED: usize = 3;

/// The strongest thing that can be said of a document.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Failed,
    /// The one standing that does not rest on the word of whoever made the record or the page.
    Witnessed,
    Issued,
    Root,
    Recorder,
    Nobody,
}

impl Standing {
    pub(super) fn of(verdict: &Verdict) -> Self {
        let has = |kind| verdict.vouchers().iter().any(|voucher| voucher.kind == kind);
        let by_strength = [
            (VoucherKind::Witness, Self::Witnessed),
            (VoucherKind::Issuer, Self::Issued),
            (VoucherKind::Recorder, Self::Recorder),
            (VoucherKind::Root, Self::Root),
        ];
        let strongest = by_strength.into_iter().find(|(kind, _)| has(*kind));
        if verdict.ok() {
            strongest.map_or(Self::Nobody, |(_, standing)| standing)
        } else {
            Self::Failed
        }
    }

    /// Its class in the style sheet. Anyone can sign with the test key, so that earns no green.
    pub(super) fn class(self, verdict: &Verdict) -> &'static str {
        let has_test_key = verdict.warnings().iter().any(|warning| warning.code == "test_key");
        match self {
            Self::Failed => "failed",
            Self::Witnessed | Self::Issued if !has_test_key => "independent",
            _ => "claimed",
        }
    }
}

/// The outside parties among `vouchers`, as `A, B and C`.
pub(super) fn names(vouchers: &[Voucher]) -> String {
    listed(outsiders(vouchers).filter_map(|voucher| voucher.name.as_deref()))
}

pub(super) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut names = Vec::from_iter(names);
    names.sort_unstable();
    names.dedup();
    match &*names {
        [] => String::new(),
        [only] => (*only).into(),
        _ if names.len() > NAMED => {
            format!("{}, {} and {} others", names[0], names[1], names.len() - 2)
        }
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

/// The time by which all of them had signed.
pub(super) fn since(vouchers: &[Voucher]) -> Option<Timestamp> {
    outsiders(vouchers).filter_map(|voucher| voucher.since).max()
}

fn outsiders(vouchers: &[Voucher]) -> impl Iterator<Item = &Voucher> {
    vouchers.iter().filter(|own| matches!(own.kind, VoucherKind::Witness | VoucherKind::Issuer))
}

/// The options of `verify` that stand for these expectations' keys. The reader supplies the files.
pub(super) fn options(expectations: &Expectations) -> Vec<String> {
    let mut options = match expectations.keys.len() {
        1 => vec!["--key signer.pub".into()],
        keys => Vec::from_iter((1..=keys).map(|number| format!("--key signer-{number}.pub"))),
    };
    options.extend(expectations.witnesses.map(|count| format!("--witnesses {count}")));
    options.extend(expectations.policy.map(|_| "--policy policy.txt".into()));
    options.extend(expectations.log.map(|_| "--log log".into()));
    options
}

/// `name` as one word of a shell, which no command takes for an option.
pub(super) fn shell_word(name: &str) -> String {
    let path = format!("{}{}", if name.starts_with('-') { "./" } else { "" }, Escaped(name));
    shlex::try_quote(&path).expect("a NUL has been escaped").into_owned()
}
