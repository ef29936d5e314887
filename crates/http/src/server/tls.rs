//! A server's certificate and key.

use std::{fs, io, path::Path, sync::Arc};

use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio_rustls::TlsAcceptor;

use crate::crypto;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What a server needs to speak HTTPS.
#[derive(Clone)]
pub struct Tls {
    pub(super) acceptor: TlsAcceptor,
}

impl std::fmt::Debug for Tls {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Tls").finish_non_exhaustive()
    }
}

impl Tls {
    /// Reads a chain of certificates, the server's first, and its private key. They may be in one file.
    pub fn from_pem_files(certificate: &Path, key: &Path) -> io::Result<Self> {
        let chain: Result<Vec<_>, _> =
            CertificateDer::pem_slice_iter(&read(certificate)?).collect();
        let chain = chain.unwrap_or_default();
        if chain.is_empty() {
            return Err(fault(certificate, "it holds no certificate in PEM"));
        }
        let secret = PrivateKeyDer::from_pem_slice(&read(key)?)
            .map_err(|_| fault(key, "it holds no unencrypted private key in PEM"))?;
        let config = ServerConfig::builder_with_provider(crypto::provider())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, secret))
            .map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => fault(
                    key,
                    format!(
                        "it is not the key of the first certificate in {}",
                        certificate.display()
                    ),
                ),
                rustls::Error::InvalidCertificate(_) => fault(certificate, error),
                _ => fault(key, error),
            })?;
        Ok(Self { acceptor: Arc::new(config).into() })
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let bytes = fs::read(path).map_err(|error| fault(path, error))?;
    Ok(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes).to_vec())
}

fn fault(path: &Path, cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("{}: {cause}", path.display()))
}
