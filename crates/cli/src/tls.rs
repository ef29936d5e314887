//! The options of a command that can speak HTTPS.

use std::path::PathBuf;

use anyhow::Result;
use ctxseal_http::Tls;

#[derive(clap::Args)]
pub(crate) struct TlsOptions {
    /// Speak HTTPS, with this chain of certificates in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl TlsOptions {
    pub(crate) fn read(&self) -> Result<Option<Tls>> {
        let (Some(certificate), Some(key)) = (&self.tls_cert, &self.tls_key) else {
            return Ok(None);
        };
        Ok(Some(Tls::from_pem_files(certificate, key)?))
    }
}
