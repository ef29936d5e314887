//! Documents for someone without the store.

mod chain;
pub(crate) mod export;
pub(crate) mod handover;
pub(crate) mod trees;
pub(crate) mod turns;

use astp_context::Findings;

use crate::{Error, Result};

/// No proof leaves the store that would fail in an auditor's hands.
fn intact(findings: &Findings) -> Result<()> {
    match findings.violations().first() {
        Some(violation) => Err(Error::Damaged(violation.to_string())),
        None => Ok(()),
    }
}
