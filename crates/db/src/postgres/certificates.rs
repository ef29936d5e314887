//! Checking a server's certificate, no more leniently than libpq.

use std::sync::Arc;

use rustls::{
    CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    crypto::{self, CryptoProvider},
    pki_types::{
        CertificateDer, CertificateRevocationListDer, ServerName, SubjectPublicKeyInfoDer, UnixTime,
    },
    server::ParsedCertificate,
};
use x509_cert::{
    Certificate, TbsCertificate, Version,
    der::{Decode, Encode},
};

#[derive(Debug)]
pub(super) struct Roots {
    /// Those that another issued only help to reach one that issued itself.
    pub certificates: Vec<CertificateDer<'static>>,
    pub revocations: Vec<CertificateRevocationListDer<'static>>,
}

/// With no roots it takes any certificate, as `prefer` and `require` then do.
#[derive(Debug)]
pub(super) struct Verifier {
    pub roots: Option<Roots>,
    pub checks_name: bool,
    pub provider: Arc<CryptoProvider>,
}

fn fields(certificate: &CertificateDer) -> Option<TbsCertificate> {
    Some(Certificate::from_der(certificate).ok()?.tbs_certificate)
}

fn check_dates(fields: &TbsCertificate, now: UnixTime) -> Result<(), Error> {
    if now.as_secs() < fields.validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet.into())
    } else if now.as_secs() > fields.validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired.into())
    } else {
        Ok(())
    }
}

/// The key of an X.509 version 1 certificate. rustls reads no such certificate, but the recipe in
/// PostgreSQL's manual makes one.
fn version_1_key(certificate: &CertificateDer) -> Option<SubjectPublicKeyInfoDer<'static>> {
    let fields = fields(certificate).filter(|fields| fields.version == Version::V1)?;
    Some(fields.subject_public_key_info.to_der().ok()?.into())
}

fn parse<'a>(certificate: &'a CertificateDer<'a>) -> Result<ParsedCertificate<'a>, Error> {
    const TOO_OLD: &str = "the server's certificate is of X.509 version 1, which cannot be checked; \
                           issue one with a subjectAltName";
    ParsedCertificate::try_from(certificate).map_err(|error| {
        version_1_key(certificate).map_or(error, |_| Error::General(TOO_OLD.into()))
    })
}

impl Verifier {
    /// Checks that `server` leads to a root that is in date. Its name is not looked at.
    fn check_chain(
        &self,
        roots: &Roots,
        server: &CertificateDer,
        sent: &[CertificateDer],
        name: &ServerName,
        now: UnixTime,
    ) -> Result<(), Error> {
        let mut anchors = RootCertStore::empty();
        let mut intermediates = sent.to_vec();
        let mut no_anchor = Error::from(CertificateError::UnknownIssuer);
        for root in &roots.certificates {
            let Some(fields) = fields(root) else { continue };
            if fields.issuer != fields.subject {
                intermediates.push(root.clone());
            } else if root == server {
                return check_dates(&fields, now);
            } else if let Err(error) = check_dates(&fields, now) {
                no_anchor = error;
            } else {
                anchors.add_parsable_certificates([root.clone()]);
            }
        }
        if anchors.is_empty() {
            return Err(no_anchor);
        }
        parse(server)?;
        let verifier =
            WebPkiServerVerifier::builder_with_provider(anchors.into(), self.provider.clone())
                .with_crls(roots.revocations.clone())
                .enforce_revocation_expiration()
                .build()
                .map_err(|error| Error::General(error.to_string()))?;
        // It looks at the name last.
        match verifier.verify_server_cert(server, &intermediates, name, &[], now) {
            Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) => Ok(()),
            verified => verified.map(drop),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer,
        sent: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            self.check_chain(roots, server, sent, name, now)?;
        }
        if self.checks_name {
            verify_server_name(&parse(server)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        parse(server)?;
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls12_signature(message, server, signed, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        match version_1_key(server) {
            Some(key) => {
                crypto::verify_tls13_signature_with_raw_key(message, &key, signed, algorithms)
            }
            None => crypto::verify_tls13_signature(message, server, signed, algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
