//! Every member of a request and of a response. Compare `CompletionCreateParams`, `ResponseCreateParams`,
//! `MessageCreateParams`, `GenerateContentRequest` and `ConverseRequest`, and what each returns.

/// The members of a request that are turns, or that name something which the provider holds.
#[rustfmt::skip]
pub(super) const GIVEN: &[&str] = &[
    "messages", "input", "contents", "system", "instructions", "systemInstruction", "system_instruction",
    "tools", "functions", "prompt", "promptVariables", "previous_response_id", "conversation", "thread",
    "cachedContent", "cached_content", "mcp_servers",
];

/// The members of a request that bear on the reply. Together they are its settings.
#[rustfmt::skip]
pub(crate) const SETTINGS: &[&str] = &[
    "audio", "frequency_penalty", "function_call", "logit_bias", "max_completion_tokens", "max_tokens",
    "modalities", "moderation", "n", "parallel_tool_calls", "prediction", "presence_penalty",
    "reasoning_effort", "response_format", "seed", "stop", "temperature", "tool_choice", "top_p",
    "verbosity", "web_search_options",
    // Responses.
    "context_management", "image", "max_output_tokens", "max_tool_calls", "multi_agent", "reasoning",
    "text", "truncation",
    // Anthropic.
    "compaction", "fallbacks", "output_config", "output_format", "stop_sequences", "thinking", "top_k",
    // Gemini.
    "generationConfig", "generation_config", "safetySettings", "safety_settings", "toolConfig", "tool_config",
    // Bedrock.
    "additionalModelRequestFields", "guardrailConfig", "inferenceConfig", "outputConfig",
    // Compatible servers.
    "chat_template_kwargs", "min_p", "repetition_penalty",
];

/// The members of a request that no model reads, with what loggers and SDKs add.
#[rustfmt::skip]
pub(super) const BOOKKEEPING: &[&str] = &[
    "model", "logprobs", "metadata", "prompt_cache_key", "prompt_cache_options", "prompt_cache_retention",
    "safety_identifier", "service_tier", "store", "stream", "stream_options", "top_logprobs", "user",
    // Responses.
    "access_programs", "background", "background_options", "betas", "client_metadata", "include",
    "storage_routing",
    // Anthropic.
    "anthropic_beta", "anthropic_version", "billing_policy", "cache_control", "container", "diagnostics",
    "fallback_credit_token", "inference_geo", "resumption", "safeguards", "speed", "user_profile_id",
    "workspace_id",
    // Gemini and Bedrock.
    "labels", "serviceTier", "modelId", "additionalModelResponseFieldPaths", "performanceConfig",
    "requestMetadata",
    // Loggers and SDKs.
    "id", "request_id", "user_id", "session", "extra_headers", "extra_query", "headers", "api_key",
    "api_base", "base_url", "timeout",
];

/// The members of a response, beside those that it repeats from its request.
#[rustfmt::skip]
pub(super) const RESPONSE: &[&str] = &[
    "choices", "object", "system_fingerprint", "usage", "obfuscation",
    // Responses.
    "output", "status", "error", "incomplete_details", "input_transformations", "prompt_cache_diagnostics",
    "tool_usage", "billing", "content_filters", "output_text", "output_parsed",
    // Anthropic.
    "type", "role", "content", "stop_reason", "stop_sequence", "stop_details", "parsed_output",
    // Gemini, on the wire and in its SDK.
    "candidates", "promptFeedback", "usageMetadata", "modelVersion", "modelStatus", "responseId",
    "createTime", "sdkHttpResponse", "automaticFunctionCallingHistory", "parsed",
    // Bedrock.
    "stopReason", "metrics", "trace", "additionalModelResponseFields", "ResponseMetadata", "$metadata",
    "amazon-bedrock-guardrailAction", "amazon-bedrock-trace",
    // Azure, gateways and compatible servers.
    "prompt_filter_results", "provider", "citations", "search_results", "timings", "time_info", "x_groq",
    "usage_breakdown", "prompt_logprobs", "prompt_token_ids", "kv_transfer_params",
];

/// The members of one of its `choices`, or of Gemini's `candidates`.
#[rustfmt::skip]
pub(super) const CHOICE: &[&str] = &[
    "message", "text", "finish_reason", "logprobs", "content_filter_results", "native_finish_reason",
    "stop_reason", "provider_specific_fields", "token_ids",
    "content", "finishReason", "finishMessage", "safetyRatings", "citationMetadata", "groundingMetadata",
    "groundingAttributions", "urlContextMetadata", "logprobsResult",
];
