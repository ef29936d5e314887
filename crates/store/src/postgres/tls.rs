//! `sslmode` and `sslrootcert`, with the meanings that libpq gives them.

use std::{io, sync::Arc};

use postgres::config::SslMode;
use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres_rustls::MakeRustlsConnect;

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
            let parsed = ParsedCertificate::try_from(own)?;
            // A self-signed certificate is commonly given as its own root.
            if !certificates.contains(own) {
                let algorithms = self.algorithms.all;
                verify_server_cert_signed_by_trust_anchor(
                    &parsed, anchors, chain, now, algorithms,
                )?;
            }
            if self.checks_name {
                verify_server_name(&parsed, name)?;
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
        crypto::verify_tls12_signature(message, own, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        crypto::verify_tls13_signature(message, own, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
