use std::time::Duration;

use ureq::{Agent, tls::TlsConfig};

/// A client that gives each request `timeout` in all, and returns every status as a response.
///
/// It follows no redirect, so a token goes only where it was meant to.
pub fn client(timeout: Duration) -> Agent {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster")]
    let ring = rustls::crypto::ring::default_provider().into();
    Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(ring).build())
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .build()
        .new_agent()
}
