//! The certificates that a verifier trusts.

use std::{io::Read, sync::LazyLock};

use rustls_pki_types::{CertificateDer, TrustAnchor, pem::PemObject};

use crate::{authorities::AUTHORITIES, certificate::Certificate, error::Error};

#[derive(Debug, Clone)]
pub(crate) struct Root {
    pub der: CertificateDer<'static>,
    pub anchor: TrustAnchor<'static>,
    /// The name of the authority, if this is a pinned root.
    pub authority: Option<&'static str>,
}

impl Root {
    fn new(der: CertificateDer<'static>, authority: Option<&'static str>) -> Option<Self> {
        Certificate::read(&der).ok()?;
        let anchor = webpki::anchor_from_trusted_cert(&der).ok()?.to_owned();
        Some(Self { der, anchor, authority })
    }
}

/// The roots of the known [`AUTHORITIES`], and any that were added.
#[derive(Debug, Clone)]
pub struct Roots(pub(crate) Vec<Root>);

static PINNED: LazyLock<Roots> = LazyLock::new(|| {
    let roots = AUTHORITIES.iter().map(|authority| {
        let der = CertificateDer::from_pem_slice(authority.root.as_bytes()).ok();
        der.and_then(|der| Root::new(der, Some(authority.name))).expect("a pinned root is valid")
    });
    Roots(roots.collect())
});

impl Roots {
    /// Those of the known authorities. Clone them to add others.
    pub fn pinned() -> &'static Self {
        &PINNED
    }

    /// None at all, for a verifier who trusts only those that they add.
    pub fn none() -> Self {
        Self(Vec::new())
    }

    /// Trusts each certificate in `file`, which is PEM or DER. One may be that of a signer itself.
    pub fn add(&mut self, file: &[u8]) -> Result<(), Error> {
        if let Some(root) = Root::new(file.to_vec().into(), None) {
            self.0.push(root);
            return Ok(());
        }
        let mut decoded = Vec::new();
        encoding::decode(file).read_to_end(&mut decoded).or(Err(Error::NotARoot))?;
        let text = String::from_utf8_lossy(&decoded);
        // A certificate that was pasted from a mail or a page may be indented.
        let text = Vec::from_iter(text.lines().map(str::trim)).join("\n");
        let mut roots = Vec::new();
        for der in CertificateDer::pem_slice_iter(text.as_bytes()) {
            roots.push(der.ok().and_then(|der| Root::new(der, None)).ok_or(Error::NotARoot)?);
        }
        if roots.is_empty() {
            return Err(Error::NotARoot);
        }
        self.0.extend(roots);
        Ok(())
    }
}
