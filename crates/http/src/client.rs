//! Reaching other servers.

use std::{
    io,
    sync::{Arc, LazyLock},
    time::Duration,
};

use rustls::{ClientConfig, RootCertStore, pki_types::CertificateDer};
use ureq::{
    Agent,
    tls::{Certificate, TlsConfig},
};

use crate::crypto;

/// The system's roots, and those in `SSL_CERT_FILE` and `SSL_CERT_DIR`.
static ROOTS: LazyLock<Vec<CertificateDer<'static>>> = LazyLock::new(|| {
    let mut roots = rustls_native_certs::load_native_certs().certs;
    // With either variable set, that call left out the system's.
    if openssl_probe::has_ssl_cert_env_vars() {
        for folder in openssl_probe::candidate_cert_dirs() {
            roots.extend(rustls_native_certs::load_certs_from_paths(None, Some(folder)).certs);
        }
    }
    roots
});

/// TLS that trusts the system's roots, and those in `SSL_CERT_FILE` and `SSL_CERT_DIR`.
pub fn client_tls() -> Result<ClientConfig, rustls::Error> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(ROOTS.iter().cloned());
    let builder = ClientConfig::builder_with_provider(crypto::provider());
    Ok(builder
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth())
}

/// A client that gives each request `timeout` in all, and returns every status as a response.
///
/// It trusts what [`client_tls`] does, and honours `HTTPS_PROXY` and `NO_PROXY`. It follows no redirect, so a
/// token goes only where it was meant to.
pub fn client(timeout: Duration) -> Agent {
    let roots = ROOTS.iter().map(|root| Certificate::from_der(root)).collect();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(crypto::provider())
        .root_certs(ureq::tls::RootCerts::Specific(Arc::new(roots)));
    Agent::config_builder()
        .tls_config(tls.build())
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .build()
        .new_agent()
}

/// Posts a text, and gives the status and the text of the answer, which may be up to 1 MiB.
pub fn post(client: &Agent, url: &str, body: &str) -> io::Result<(u16, String)> {
    let headers = [("content-type", "text/plain; charset=utf-8")];
    let (status, answer) = post_bytes(client, url, &headers, body.as_bytes())?;
    Ok((status, String::from_utf8_lossy(&answer).into_owned()))
}

/// As [`post`], for bytes under these headers.
pub fn post_bytes(
    client: &Agent,
    url: &str,
    headers: &[(&str, &str)],
    body: &[u8],
) -> io::Result<(u16, Vec<u8>)> {
    let mut request = client.post(url);
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let mut answer = request.send(body).map_err(ureq::Error::into_io)?;
    let bytes = answer.body_mut().with_config().limit(1 << 20).read_to_vec();
    Ok((answer.status().as_u16(), bytes.map_err(ureq::Error::into_io)?))
}
