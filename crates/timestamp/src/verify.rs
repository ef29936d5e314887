//! Checking a token: its imprint, its signature, its signer, and the path from that to a root.

use std::time::Duration;

use encoding::Timestamp;
use rustls_pki_types::{CertificateDer, SignatureVerificationAlgorithm, UnixTime};
use webpki::{EndEntityCert, KeyUsage};

use crate::{
    certificate::{Certificate, TIME_STAMPING},
    error::Error,
    roots::{Root, Roots},
    signature::{ALGORITHMS, Algorithm},
    token::Token,
};

/// An authority's checked statement that some data existed by a time.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stamp {
    /// When, by the authority's clock.
    pub time: Timestamp,
    /// A known authority's name, or else the name in the signer's certificate. Escape it.
    pub authority: String,
}

impl Token<'_> {
    /// Checks that the token is of `imprint`, a SHA-2 hash, and that a signer under one of `roots` made it.
    ///
    /// Certificates are judged at the token's time. Revocation is not checked.
    pub fn verify(&self, imprint: &[u8], roots: &Roots) -> Result<Stamp, Error> {
        let trusted = roots.0.iter().map(|root| &*root.der);
        let (signer, mut stamp) = self.check_signer(imprint, trusted)?;
        let root = self.root_of(&signer, roots).ok_or(Error::UnknownRoot)?;
        if let Some(name) = root.authority {
            stamp.authority = name.into();
        }
        Ok(stamp)
    }

    /// Checks all but who vouches for the signer. Anyone can make a token that passes.
    pub fn verify_without_root(&self, imprint: &[u8]) -> Result<Stamp, Error> {
        self.check_signer(imprint, std::iter::empty()).map(|(_, stamp)| stamp)
    }

    /// Gives the signer's certificate, which is in the token or among `others`, and what it signed.
    fn check_signer<'a>(
        &'a self,
        imprint: &[u8],
        others: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(CertificateDer<'a>, Stamp), Error> {
        if self.info.imprint != imprint {
            return Err(Error::OtherImprint);
        }
        let mut certificates = self.certificates.iter().copied().chain(others);
        let der = certificates.find(|der| self.signer.names(der)).ok_or(Error::NoSigner)?;
        self.check_signature(&der.into())?;

        let certificate = Certificate::read(der)?;
        if !certificate.may_stamp()? {
            return Err(Error::MayNotStamp);
        }
        if !certificate.validity.contains(&self.info.time) {
            return Err(Error::SignerNotValid);
        }
        Ok((der.into(), Stamp { time: self.info.time, authority: certificate.name()? }))
    }

    fn check_signature(&self, certificate: &CertificateDer) -> Result<(), Error> {
        let signer = &self.signer;
        if signer.hash.of(self.info.der) != signer.info_digest {
            return Err(Error::BadSignature);
        }
        let certificate = EndEntityCert::try_from(certificate).or(Err(Error::Malformed))?;
        let is_named = |algorithm: &&Algorithm| {
            algorithm.scheme == signer.scheme && algorithm.hash == signer.hash
        };
        for algorithm in ALGORITHMS.iter().filter(is_named) {
            match certificate.verify_signature(algorithm, &signer.message, signer.signature) {
                Ok(()) => return Ok(()),
                Err(webpki::Error::InvalidSignatureForPublicKey) => {
                    return Err(Error::BadSignature);
                }
                // It is for another kind of key.
                Err(_) => {}
            }
        }
        Err(Error::Unsupported)
    }

    /// The root that vouched for `signer` at the token's time. A signer that is trusted itself needs no path.
    fn root_of<'r>(&self, signer: &CertificateDer, roots: &'r Roots) -> Option<&'r Root> {
        let is_valid = |root: &&Root| {
            Certificate::read(&root.der).is_ok_and(|root| root.validity.contains(&self.info.time))
        };
        let valid = Vec::from_iter(roots.0.iter().filter(is_valid));
        if let Some(root) = valid.iter().find(|root| root.der == *signer) {
            return Some(root);
        }
        let algorithms =
            ALGORITHMS.iter().map(|known| known as &dyn SignatureVerificationAlgorithm);
        let algorithms = Vec::from_iter(algorithms);
        let anchors = Vec::from_iter(valid.iter().map(|root| root.anchor.clone()));
        let between =
            Vec::from_iter(self.certificates.iter().map(|der| CertificateDer::from(*der)));
        let time = UnixTime::since_unix_epoch(Duration::from_millis(self.info.time.millis()));
        let usage = KeyUsage::required_if_present(TIME_STAMPING.as_bytes());
        let signer = EndEntityCert::try_from(signer).ok()?;
        let path = signer
            .verify_for_usage(&algorithms, &anchors, &between, time, usage, None, None)
            .ok()?;
        valid.into_iter().find(|root| root.anchor == *path.anchor())
    }
}
