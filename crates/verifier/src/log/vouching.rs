//! How a verdict says who signed a checkpoint.

use tlog::{Untrusted, Vouched};

use crate::{Voucher, VoucherKind};

pub(super) fn code(untrusted: &Untrusted) -> &'static str {
    match untrusted {
        Untrusted::UnknownLog => "unknown_log",
        Untrusted::NoQuorum { .. } => "too_few_cosignatures",
        _ => "bad_log_signature",
    }
}

/// Each witness, and the log's key, which is the recorder's word.
pub(super) fn vouchers(vouched: &Vouched) -> Vec<Voucher> {
    let voucher = |kind, key: &tlog::Key, since| Voucher {
        name: Some(key.name().into()),
        key: Some(key.to_string()),
        since,
        ..Voucher::new(kind)
    };
    let mut all = Vec::new();
    for cosignature in &vouched.cosignatures {
        all.push(voucher(VoucherKind::Witness, &cosignature.key, Some(cosignature.time)));
    }
    all.push(voucher(VoucherKind::Recorder, &vouched.log, None));
    all
}

/// Who vouches that `what` is in the log, and since when.
pub(super) fn who_vouches(what: &str, vouched: &Vouched) -> String {
    let origin = vouched.log.name();
    let names = vouched.cosignatures.iter().map(|cosignature| cosignature.key.name());
    let names = Vec::from_iter(names).join(", ");
    match vouched.time {
        Some(time) => {
            format!("{what} existed before {time} in the log {origin}, cosigned by {names}")
        }
        None => format!(
            "only the recorder vouches for {what}: no witness of the policy cosigned its log, {origin}"
        ),
    }
}
