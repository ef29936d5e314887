//! One small call in each protocol. Each asks "Hi", and is told "Voilà".

pub(crate) const REPLY: &str = "Voilà";

pub(crate) struct Sample {
    pub path: &'static str,
    pub stream_path: &'static str,
    pub request: &'static str,
    pub response: &'static str,
    /// The data of the events before the last. They hold at least "Voi".
    pub opening: &'static [&'static str],
    pub closing: &'static str,
}

impl Sample {
    pub(crate) fn stream_request(&self) -> String {
        match self.path == self.stream_path {
            true => self.request.replacen('{', r#"{"stream":true,"#, 1),
            false => self.request.into(),
        }
    }

    pub(crate) fn opening_events(&self) -> String {
        self.opening.iter().map(|data| event(data)).collect()
    }
}

pub(crate) fn event(data: &str) -> String {
    format!("data: {data}\n\n")
}

pub(crate) const ALL: [Sample; 4] = [CHAT, RESPONSES, ANTHROPIC, GEMINI];

pub(crate) const CHAT: Sample = Sample {
    path: "/v1/chat/completions",
    stream_path: "/v1/chat/completions",
    request: r#"{ "model" : "m", "messages":[{"role":"user","content":"H\u0069"}], "novel": 1.50 }"#,
    response: r#"{"choices":[{"message":{"role":"assistant","content":"Voilà"},"finish_reason":"stop"}]}"#,
    opening: &[
        r#"{"choices":[{"index":0,"delta":{"role":"assistant","content":"Voilà"}}]}"#,
        r#"{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}"#,
    ],
    closing: "[DONE]",
};

pub(crate) const RESPONSES: Sample = Sample {
    path: "/v1/responses",
    stream_path: "/v1/responses",
    request: r#"{"model":"m","input":"Hi"}"#,
    response: concat!(
        r#"{"object":"response","status":"completed","output":"#,
        r#"[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Voilà"}]}]}"#
    ),
    opening: &[concat!(
        r#"{"type":"response.output_item.done","output_index":0,"item":"#,
        r#"{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Voilà"}]}}"#
    )],
    closing: concat!(
        r#"{"response":{"object":"response","status":"completed","output":[{"type":"message","role":"assistant","#,
        r#""content":[{"type":"output_text","text":"Voilà"}]}]}, "type": "response.completed"}"#
    ),
};

pub(crate) const ANTHROPIC: Sample = Sample {
    path: "/v1/messages?beta=true",
    stream_path: "/v1/messages?beta=true",
    request: r#"{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"Hi"}]}"#,
    response: concat!(
        r#"{"type":"message","role":"assistant","content":[{"type":"text","text":"Voilà"}],"#,
        r#""stop_reason":"end_turn"}"#
    ),
    opening: &[
        r#"{"type":"message_start","message":{"type":"message","role":"assistant","content":[]}}"#,
        r#"{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}"#,
        r#"{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Voilà"}}"#,
        r#"{"type":"content_block_stop","index":0}"#,
        r#"{"type":"message_delta","delta":{"stop_reason":"end_turn"}}"#,
    ],
    closing: r#"{"type":"message_stop"}"#,
};

pub(crate) const GEMINI: Sample = Sample {
    path: "/v1beta/models/m:generateContent",
    stream_path: "/v1beta/models/m:streamGenerateContent?alt=sse",
    request: r#"{"contents":[{"role":"user","parts":[{"text":"Hi"}]}]}"#,
    response: r#"{"candidates":[{"content":{"role":"model","parts":[{"text":"Voilà"}]},"finishReason":"STOP"}]}"#,
    opening: &[r#"{"candidates":[{"content":{"role":"model","parts":[{"text":"Voi"}]}}]}"#],
    closing: r#"{"candidates":[{"content":{"role":"model","parts":[{"text":"là"}]},"finishReason":"STOP"}]}"#,
};
