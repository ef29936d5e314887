//! What a request is, by its path.

use astp_context::Text;
use ctxseal_agent_logs::wire::Protocol;
use hyper::Method;
use memchr::memmem;
use percent_encoding::percent_decode_str;

/// The last words of paths that name a model and ask it for no reply.
#[rustfmt::skip]
const NO_INFERENCE: &[&str] = &[
    "count_tokens", "counttokens", "computetokens", "input_tokens", "tokenize", "detokenize", "embeddings",
    "embed", "embedcontent", "batchembedcontents", "moderations", "show", "pull",
    // These answer with a new key.
    "auth_tokens", "client_secrets", "transcription_sessions",
];

/// Members by which a body asks a model for something. A server that has one model needs no name for it.
const ASKING: &[&str] = &["model", "prompt", "messages", "input", "inputs", "contents", "text"];

/// A path at which a model may be called.
pub(crate) struct Endpoint {
    /// `None` if it is none that we read.
    pub protocol: Option<Protocol>,
    /// The model, where the path of a known protocol names it.
    pub model: Option<Text>,
    /// Whether the path asks for a stream.
    pub streams: bool,
    /// Whether the path leads to a model or a thread.
    names_model: bool,
}

impl Endpoint {
    /// A path is read as loosely as any server might, so that no spelling gets a call past unrecorded.
    /// `None` is for what is only forwarded.
    pub(crate) fn of(method: &Method, path: &str) -> Option<Self> {
        let path = percent_decode_str(path).decode_utf8_lossy();
        let words: Vec<_> = path.split('/').filter(|word| !word.is_empty()).collect();
        let last = words.last().copied().unwrap_or_default();
        let action = last.rsplit(':').next().unwrap_or(last).to_ascii_lowercase();
        if method.is_safe() || NO_INFERENCE.contains(&action.as_str()) {
            return None;
        }
        let after = |name: &str| {
            let pair = words.windows(2).rfind(|pair| pair[0].eq_ignore_ascii_case(name))?;
            Some(pair[1])
        };
        let protocol = match action.as_str() {
            "completions" if after("chat").is_some() => Some(Protocol::OpenAiChat),
            "responses" => Some(Protocol::OpenAiResponses),
            "messages" if after("threads").is_none() => Some(Protocol::Anthropic),
            "generatecontent" | "streamgeneratecontent" => Some(Protocol::Gemini),
            // The older path for `client_secrets`.
            "sessions" if after("realtime").is_some() => return None,
            _ => None,
        };
        let model = last.rsplit_once(':').map(|(model, _)| model).or_else(|| after("deployments"));
        let holders = ["models", "model", "deployments", "threads"];
        Some(Self {
            protocol,
            model: protocol.and(model).map(Text::from),
            streams: protocol.is_some() && action.starts_with("stream"),
            names_model: holders.into_iter().any(|name| after(name).is_some()),
        })
    }

    /// Whether a request with this body asks a model for something.
    pub(crate) fn is_model_call(&self, body: &[u8]) -> bool {
        let has = |name| memmem::find(body, format!("\"{name}\"").as_bytes()).is_some();
        self.protocol.is_some() || self.names_model && !body.is_empty() || ASKING.iter().any(has)
    }
}
