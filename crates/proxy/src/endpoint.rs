//! What a request is, by its path.

use ctxseal_agent_logs::wire::Protocol;
use hyper::Method;
use memchr::memmem;
use percent_encoding::percent_decode_str;

/// The last words of paths that name a model and ask it for no reply.
const NO_INFERENCE: &[&str] = &[
    "count_tokens",
    "counttokens",
    "computetokens",
    "input_tokens",
    "tokenize",
    "detokenize",
    "embeddings",
    "embed",
    "embedcontent",
    "batchembedcontents",
    "moderations",
    "show",
    "pull",
    // These answer with a new key.
    "auth_tokens",
    "client_secrets",
    "transcription_sessions",
];

/// Members by which a body asks a model for something. A server that has one model needs no name for it.
const ASKING: &[&str] = &["model", "prompt", "messages", "input", "inputs", "contents", "text"];

#[derive(Debug, Clone)]
pub(crate) enum Endpoint {
    /// A model call in a protocol that we read.
    Known {
        protocol: Protocol,
        /// The model, where the path names it.
        model: Option<String>,
        /// Whether the path asks for a stream.
        streams: bool,
    },
    /// Some other request with a body. It is a model call if it names a model, or holds a prompt.
    Unknown { names_model: bool },
    /// Only forwarded.
    NoInference,
}

impl Endpoint {
    /// A path is read as loosely as any server might, so that no spelling gets a call past unrecorded.
    pub(crate) fn of(method: &Method, path: &str) -> Self {
        let path = percent_decode_str(path).decode_utf8_lossy();
        let words: Vec<_> = path.split('/').filter(|word| !word.is_empty()).collect();
        let last = words.last().copied().unwrap_or_default();
        let action = last.rsplit(':').next().unwrap_or(last).to_ascii_lowercase();
        if method.is_safe() || NO_INFERENCE.contains(&action.as_str()) {
            return Self::NoInference;
        }
        let after = |name: &str| {
            let pair = words.windows(2).rfind(|pair| pair[0].eq_ignore_ascii_case(name))?;
            Some(pair[1])
        };
        let protocol = match action.as_str() {
            "completions" if after("chat").is_some() => Protocol::OpenAiChat,
            "responses" => Protocol::OpenAiResponses,
            "messages" if after("threads").is_none() => Protocol::Anthropic,
            "generatecontent" | "streamgeneratecontent" => Protocol::Gemini,
            // The older path for `client_secrets`.
            "sessions" if after("realtime").is_some() => return Self::NoInference,
            _ => {
                let names_model = ["models", "model", "deployments", "threads"].map(after);
                return Self::Unknown { names_model: names_model.iter().any(Option::is_some) };
            }
        };
        let model = last.rsplit_once(':').map(|(model, _)| model).or_else(|| after("deployments"));
        Self::Known {
            protocol,
            model: model.map(Into::into),
            streams: action.starts_with("stream"),
        }
    }

    /// Whether a request with this body asks a model for something.
    pub(crate) fn is_model_call(&self, body: &[u8]) -> bool {
        match self {
            Self::Known { .. } => true,
            Self::Unknown { names_model: true } => !body.is_empty(),
            Self::Unknown { names_model: false } => ASKING
                .iter()
                .any(|name| memmem::find(body, format!("\"{name}\"").as_bytes()).is_some()),
            Self::NoInference => false,
        }
    }
}
