//! What keeps other sites from using a visitor's browser, and recorded text from running in it.

use axum::{
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header, request::Parts},
    response::Response,
};
use ctxseal_http::Sites;

use crate::{Config, failure::Failure};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; \
    img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const SAFE_HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    // Under `no-referrer`, browsers would send `Origin: null` with our own forms.
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub(crate) fn with_safe_headers(mut response: Response) -> Response {
    for (name, value) in SAFE_HEADERS {
        response
            .headers_mut()
            .insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}

/// Passes a request to one of our names, and a form only if it was sent from a page of that name.
pub(crate) fn check(config: &Config, head: &Parts) -> Result<(), Failure> {
    let mut hosts = HeaderMap::new();
    for host in head.headers.get_all(header::HOST) {
        hosts.append(header::HOST, host.clone());
    }
    if Sites::new(config.listen.ip()).hosts(&config.hosts).check(&hosts).is_err() {
        let advice = "this server does not answer to that name; its operator adds one with --host";
        return Err(Failure::new(StatusCode::FORBIDDEN, advice));
    }
    let origin = text(head, header::ORIGIN);
    let origin_host = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
    let is_ours =
        origin_host.is_some_and(|host| host.eq_ignore_ascii_case(text(head, header::HOST)));
    if head.method != Method::GET && !is_ours {
        return Err(Failure::new(
            StatusCode::FORBIDDEN,
            "the form was not sent from a page of this server",
        ));
    }
    Ok(())
}

/// Whether the browser uses HTTPS, to us or to a proxy in front of us.
pub(crate) fn is_https(config: &Config, head: &Parts) -> bool {
    config.tls.is_some() || text(head, header::ORIGIN).starts_with("https:")
}

fn text(head: &Parts, name: HeaderName) -> &str {
    head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
