use ed25519_dalek::SigningKey;
use encoding::{Timestamp, canonical, json::Value, object};

use crate::{
    Bundle, Error, PublicKey,
    attestation::{Claims, bundle_hash, text_blocks},
    error::require,
    key::test_key,
    wire,
};

/// Signs bundles.
#[derive(Debug, Clone)]
pub struct Issuer {
    pub(crate) name: String,
    pub(crate) key: SigningKey,
    pub(crate) extension_id: String,
}

impl Issuer {
    /// The issuer `name`, usually a URL. The conformance suite's test key is refused.
    pub fn new(name: &str, key: SigningKey) -> Result<Self, Error> {
        require(key != test_key(), Error::TestKey)?;
        require(!name.is_empty(), Error::Malformed("issuer".into(), "a name"))?;
        Ok(Self { name: name.into(), key, extension_id: wire::DEFAULT_EXTENSION_ID.into() })
    }

    /// The same issuer, under another extension id.
    #[must_use]
    pub fn extension_id(self, extension_id: &str) -> Self {
        Self { extension_id: extension_id.into(), ..self }
    }

    /// The key to publish, which names this issuer.
    pub fn public_key(&self) -> PublicKey {
        PublicKey::from(self.key.verifying_key()).for_issuer(&self.name)
    }

    /// What a server declares as `capabilities.extensions`.
    pub fn extensions(&self) -> Value {
        object! { &self.extension_id => object! { wire::ISSUER_KEY => self.public_key().to_jwk() } }
    }

    /// A whole `tools/call` result that attests `bundle`.
    pub fn sign(&self, bundle: &Bundle, issued_at: Timestamp) -> Result<Value, Error> {
        self.sign_as_written(bundle.to_value(), &issued_at.to_string())
    }

    pub(crate) fn sign_as_written(&self, bundle: Value, issued_at: &str) -> Result<Value, Error> {
        let text = canonical::l0(&bundle).map_err(Error::OutsideL0)?;
        let attestation =
            Claims { bundle_hash: &bundle_hash(&text), issued_at, issuer: &self.name }
                .sign(&self.key);
        Ok(object! {
            "resultType" => "complete",
            "content" => text_blocks(text),
            "structuredContent" => bundle,
            "_meta" => object! { &self.extension_id => attestation },
        })
    }
}
