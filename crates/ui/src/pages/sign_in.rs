//! Signing in and out.

use askama::Template;
use axum::{
    http::{Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use ctxseal_http::{Denied, Role};

use crate::{
    failure::Result,
    form::Form,
    guards,
    sessions::cookie_name,
    site::Site,
    visit::{Visit, page, redirect},
};

#[derive(Template)]
#[template(path = "sign-in.html")]
struct SignInPage<'a> {
    has_link: bool,
    /// Where to go afterwards.
    next: &'a str,
    problem: Option<&'a str>,
}

/// The answer to a request that has no session.
pub(crate) fn ask(site: &Site, head: &Parts) -> Result<Response> {
    let wanted = head.uri.path_and_query().filter(|_| head.method == Method::GET);
    form_page(site, wanted.map_or("/", |wanted| wanted.as_str()), None)
}

pub(crate) fn sign_in(site: &Site, head: &Parts, form: &Form) -> Result<Response> {
    let token = form.get("token");
    let next = local_path(form.get("next"));
    // A URL stays in the browser's history, which is no place for a token that outlives this process.
    if head.method == Method::GET && (token.is_empty() || site.link_token.is_none()) {
        return form_page(site, next, None);
    }
    if let Err(denied) = site.config.tokens.authorize(Some(token.as_bytes()), Role::Read) {
        let problem = match denied {
            Denied::Unknown => "That token is not known here.",
            Denied::Role { .. } => "That token is for a program, and cannot read conversations.",
            _ => {
                "That token is not known here, and the server's token file has a fault. Tell its operator."
            }
        };
        return Ok((denied.status(), form_page(site, next, Some(problem))?).into_response());
    }
    let name = cookie_name(site.config.listen.port());
    let secure = if guards::is_https(&site.config, head) { "; Secure" } else { "" };
    let cookie = format!(
        "{name}={}; Path=/; HttpOnly; SameSite=Strict{secure}",
        site.sessions.begin(token)?
    );
    if head.method == Method::POST {
        return Ok(([(header::SET_COOKIE, cookie)], redirect(next)?).into_response());
    }
    // After a link from another site, a browser would follow a redirect without the cookie.
    Ok(([(header::SET_COOKIE, cookie), (header::REFRESH, "0; url=/".into())], "Signed in.")
        .into_response())
}

pub(crate) fn sign_out(visit: &Visit) -> Result<Response> {
    visit.site.sessions.end(&visit.session);
    let cookie = format!("{}=; Path=/; Max-Age=0", cookie_name(visit.site.config.listen.port()));
    Ok(([(header::SET_COOKIE, cookie)], redirect("/sign-in")?).into_response())
}

fn form_page(site: &Site, next: &str, problem: Option<&str>) -> Result<Response> {
    let shown =
        page(&SignInPage { has_link: site.link_token.is_some(), next: local_path(next), problem })?;
    Ok((StatusCode::UNAUTHORIZED, shown).into_response())
}

/// `path` if it can only lead to a page of ours, and else the front page.
fn local_path(path: &str) -> &str {
    let is_plain =
        path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-?=&".contains(&byte));
    if is_plain && path.starts_with('/') && !path.starts_with("//") { path } else { "/" }
}
