use std::{io, time::Duration};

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

/// Posts a text, and gives the status and the text of the answer, which may be up to 1 MiB.
pub fn post(client: &Agent, url: &str, body: &str) -> io::Result<(u16, String)> {
    let mut answer = client.post(url).send(body).map_err(ureq::Error::into_io)?;
    let text = answer.body_mut().with_config().limit(1 << 20).lossy_utf8(true).read_to_string();
    Ok((answer.status().as_u16(), text.map_err(ureq::Error::into_io)?))
}
