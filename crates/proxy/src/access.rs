//! Who may use the proxy.

use ctxseal_http::{Role, Sites};
use hyper::{
    HeaderMap, StatusCode,
    header::{self, HeaderValue},
};

use crate::{Config, headers, refusal::Refusal};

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
        config.tokens.authorize(token, Role::Record).map_err(|denied| match denied.status() {
            StatusCode::UNAUTHORIZED => Refusal::new(
                StatusCode::UNAUTHORIZED,
                "send a known token, as `Ctxseal-Token: TOKEN`",
            ),
            status => Refusal::new(status, denied.to_string()),
        })?;
    }
    // On this status, and no other, Codex falls back to HTTP at once.
    if headers::list(headers, header::UPGRADE).iter().any(|protocol| protocol == "websocket") {
        return Err(Refusal::new(
            StatusCode::UPGRADE_REQUIRED,
            "a WebSocket cannot be recorded; use HTTP",
        ));
    }
    Ok(())
}
