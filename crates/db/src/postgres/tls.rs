//! `sslmode` and `sslrootcert`, with the meanings that libpq gives them.

use std::{io, sync::Arc};

use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::{
    Certificate, Version,
    der::{Decode, Encode},
};

use crate::{Error, Result};

/// The value of `sslrootcert` that stands for the operating system's roots.
const SYSTEM: &str = "system";

pub(super) fn connector(
    mode: Option<&str>,
    roots: Option<&str>,
) -> Result<(SslMode, MakeRustlsConnect)> {
    let default = if roots == Some(SYSTEM) { "verify-full" } else { "prefer" };
    let mode = mode.unwrap_or(default);
    let (ssl_mode, roots) = match (mode, roots) {
        ("disable", _) => (SslMode::Disable, None),
        ("verify-full", _) => (SslMode::Require, roots.or(Some(SYSTEM))),
        // Anyone can get a certificate from a public root, so only the name tells the server.
        (_, Some(SYSTEM)) => {
            return Err(Error::BadValue("sslrootcert=system needs sslmode=verify-full"));
        }
        ("allow" | "prefer", _) => (SslMode::Prefer, roots),
        ("require", _) | ("verify-ca", Some(_)) => (SslMode::Require, roots),
        ("verify-ca", None) => {
            return Err(Error::BadValue("sslmode=verify-ca needs sslrootcert=FILE"));
        }
        _ => {
            return Err(Error::BadValue(
                "sslmode is one of disable, allow, prefer, require, verify-ca and verify-full",
            ));
        }
    };
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster")]
    let provider = crypto::ring::default_provider();
    let verifier = Verifier {
        roots: roots.map(Roots::read).transpose()?,
        checks_name: mode == "verify-full",
        algorithms: provider.signature_verification_algorithms,
    };
    let mut config = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok((ssl_mode, MakeRustlsConnect::new(config)))
}

#[derive(Debug)]
struct Roots {
    certificates: Vec<CertificateDer<'static>>,
    anchors: RootCertStore,
}

impl Roots {
    fn read(source: &str) -> io::Result<Self> {
        let refuse = |why: String| io::Error::other(format!("sslrootcert {source}: {why}"));
        let certificates = match source {
            SYSTEM => rustls_native_certs::load_native_certs().certs,
            file => std::fs::File::open(file)
                .map_err(rustls::pki_types::pem::Error::Io)
                .and_then(|file| CertificateDer::pem_reader_iter(encoding::decode(file)).collect())
                .map_err(|error| refuse(error.to_string()))?,
        };
        let mut anchors = RootCertStore::empty();
        match anchors.add_parsable_certificates(certificates.iter().cloned()) {
            (0, _) => Err(refuse("it holds no certificate in PEM".into())),
            _ => Ok(Self { certificates, anchors }),
        }
    }
}

/// With no roots it takes any certificate, as `prefer` and `require` then do.
#[derive(Debug)]
struct Verifier {
    roots: Option<Roots>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type Checked<T> = Result<T, rustls::Error>;

/// The key of an X.509 version 1 certificate. rustls reads no such certificate, but the recipe in
/// PostgreSQL's manual makes one.
fn version_1_key(certificate: &CertificateDer) -> Option<SubjectPublicKeyInfoDer<'static>> {
    let fields = Certificate::from_der(certificate).ok()?.tbs_certificate;
    let key = fields.subject_public_key_info.to_der().ok()?;
    (fields.version == Version::V1).then(|| key.into())
}

fn parse<'a>(certificate: &'a CertificateDer<'a>) -> Checked<ParsedCertificate<'a>> {
    const TOO_OLD: &str = "the server's certificate is of X.509 version 1, which cannot be checked; \
                           issue one with a subjectAltName";
    ParsedCertificate::try_from(certificate).map_err(|error| {
        version_1_key(certificate).map_or(error, |_| rustls::Error::General(TOO_OLD.into()))
    })
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Checked<ServerCertVerified> {
        if let Some(Roots { certificates, anchors }) = &self.roots {
            // A self-signed certificate is commonly given as its own root.
            if !certificates.contains(own) {
                let algorithms = self.algorithms.all;
                verify_server_cert_signed_by_trust_anchor(
                    &parse(own)?,
                    anchors,
                    chain,
                    now,
                    algorithms,
                )?;
            }
            if self.checks_name {
                verify_server_name(&parse(own)?, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        parse(own)?;
        crypto::verify_tls12_signature(message, own, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        let algorithms = &self.algorithms;
        match version_1_key(own) {
            Some(key) => {
                crypto::verify_tls13_signature_with_raw_key(message, &key, signed, algorithms)
            }
            None => crypto::verify_tls13_signature(message, own, signed, algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
