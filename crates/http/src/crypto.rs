//! The cryptography under TLS.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

pub(crate) fn provider() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster")]
    Arc::new(rustls::crypto::ring::default_provider())
}
