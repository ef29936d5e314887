//! Which headers go on. None is stored or logged, but for those that `identity` names.

use hyper::{HeaderMap, header};

/// These describe one connection, not the message (RFC 9110 §7.6.1).
const HOP_BY_HOP: &[&str] = &[
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// The items of a header that is a list, in lower case.
pub(crate) fn list(headers: &HeaderMap, name: header::HeaderName) -> Vec<String> {
    let mut items = Vec::new();
    for value in headers.get_all(name) {
        let value = String::from_utf8_lossy(value.as_bytes()).to_ascii_lowercase();
        items.extend(
            value.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from),
        );
    }
    items
}

pub(crate) fn has_media_type(headers: &HeaderMap, media_type: &str) -> bool {
    list(headers, header::CONTENT_TYPE).iter().any(|value| value.starts_with(media_type))
}

/// A request's headers, as the upstream gets them.
pub(crate) fn for_upstream(headers: &HeaderMap) -> HeaderMap {
    end_to_end(headers, |name| matches!(name, "host" | "expect") || name.starts_with("ctxseal-"))
}

/// A response's headers, as the client gets them.
pub(crate) fn for_client(headers: &HeaderMap) -> HeaderMap {
    end_to_end(headers, |_| false)
}

fn end_to_end(headers: &HeaderMap, is_ours: impl Fn(&str) -> bool) -> HeaderMap {
    let mut dropped = list(headers, header::CONNECTION);
    if headers.contains_key(header::TRANSFER_ENCODING) {
        dropped.push(header::CONTENT_LENGTH.to_string());
    }
    let mut kept = HeaderMap::with_capacity(headers.len());
    for (name, value) in headers {
        let text = name.as_str();
        if !HOP_BY_HOP.contains(&text)
            && !is_ours(text)
            && !dropped.iter().any(|listed| listed == text)
        {
            kept.append(name, value.clone());
        }
    }
    kept
}
