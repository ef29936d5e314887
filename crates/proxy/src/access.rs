//! Who may use the proxy.

use ctxseal_http::{Role, Sites};
use hyper::{
    HeaderMap, StatusCode,
    header::{self, HeaderValue},
};

use crate::{config::Config, headers, refusal::Refusal};

pub(crate) fn check(config: &Config, headers: &HeaderMap) -> Result<(), Refusal> {
    // Browsers send one of these with every request, and a page cannot take them away.
    if headers.contains_key(header::ORIGIN) || headers.contains_key("sec-fetch-site") {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "a web page cannot use this proxy"));
    }
    let is_loopback = config.address.to_canonical().is_loopback();
    // Off loopback its names are not known, and a web page has no token.
    if is_loopback {
        let sites = Sites::new(config.address);
        sites.check(headers).map_err(|reason| Refusal::new(StatusCode::FORBIDDEN, reason))?;
    }
    if !is_loopback || !config.tokens.is_empty() {
        let token = headers.get("ctxseal-token").map(HeaderValue::as_bytes);
        if let Err(denied) = config.tokens.authorize(token, Role::Record) {
            let message = match denied.status() {
                StatusCode::UNAUTHORIZED => "send a known token, as `Ctxseal-Token: TOKEN`".into(),
                _ => denied.to_string(),
            };
            return Err(Refusal::new(denied.status(), message));
        }
    }
    // On this status, and no other, Codex falls back to HTTP at once.
    if headers::list(headers, header::UPGRADE).iter().any(|protocol| protocol == "websocket") {
        let message = "a WebSocket cannot be recorded; use HTTP";
        return Err(Refusal::new(StatusCode::UPGRADE_REQUIRED, message));
    }
    Ok(())
}
