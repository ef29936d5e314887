//! Options that several commands take.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use ctxseal_http::Tls;
use ctxseal_proxy::Upstream;

use crate::error::{About, Result};

#[derive(clap::Args)]
pub(crate) struct Actor {
    /// Who does this, for the audit chain
    #[arg(long, value_name = "WHO", default_value = "operator", value_parser = NonEmptyStringValueParser::new())]
    pub by: String,
}

#[derive(clap::Args)]
pub(crate) struct Extension {
    /// The Attested Context extension's id
    #[arg(long = "extension", value_name = "ID", default_value = attested_context::DEFAULT_EXTENSION_ID)]
    pub extension_id: String,
}

#[derive(clap::Args)]
pub(crate) struct Upstreams {
    /// Add an upstream of the proxy, or replace openai, anthropic or gemini
    #[arg(long = "upstream", value_name = "NAME=URL")]
    texts: Vec<String>,
}

impl Upstreams {
    /// Read here and not by clap, which would quote a URL with a key in it.
    pub(crate) fn read(&self) -> Result<Vec<Upstream>> {
        self.texts.iter().map(|text| text.parse::<Upstream>().about("--upstream")).collect()
    }
}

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

/// An argument parser for a closed vocabulary, so that help and completions list its terms.
/// Case is ignored, and `-` stands for `_`.
macro_rules! one_of {
    ($vocabulary:ty) => {{
        use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
        let loose = |text: &str| text.to_lowercase().replace('_', "-");
        let terms = <$vocabulary>::ALL.iter().map(|term| {
            PossibleValue::new(term.as_str())
                .aliases([loose(term.as_str()), term.as_str().to_lowercase()])
        });
        PossibleValuesParser::new(terms).try_map(move |text| {
            <$vocabulary>::ALL
                .iter()
                .copied()
                .find(|term| loose(term.as_str()) == loose(&text))
                .ok_or("unknown term")
        })
    }};
}
pub(crate) use one_of;
