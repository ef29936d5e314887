//! The routes, and the role that each needs.

use askama::Template;
use axum::{
    http::{Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use ctxseal_http::Role::{self, Erase, Read};

use crate::{
    failure::{Failure, Result},
    form::Form,
    guards,
    pages::{
        context, conversation, erase, hand_over, health, holds, list, receipts, search, sign_in,
    },
    sessions::Task,
    site::Site,
    visit::{Visit, page},
};

type Handler = fn(&Visit) -> Result<Response>;

/// `*` stands for an id.
const ROUTES: &[(&str, Role, Handler)] = &[
    ("GET /", Read, list::show),
    ("POST /filter", Read, keep_form),
    ("GET /filter/*", Read, list::show),
    ("GET /conversations/*", Read, conversation::show),
    ("GET /files/*", Read, conversation::file),
    ("GET /replies/*", Read, context::show),
    ("GET /search", Read, search::show),
    ("POST /search", Read, keep_form),
    ("GET /search/*", Read, search::show),
    ("POST /hand-over", Read, hand_over::begin),
    ("GET /hand-over/*", Read, hand_over::show),
    ("POST /hand-over/*", Read, hand_over::save),
    ("POST /excerpt", Read, hand_over::excerpt),
    ("POST /seal", Erase, hand_over::seal),
    ("GET /requests", Read, list::person),
    ("POST /requests", Read, keep_form),
    ("GET /requests/*", Read, list::person),
    ("POST /erase", Erase, keep_form),
    ("GET /erase/*", Erase, erase::preview),
    ("POST /erase/*", Erase, erase::confirm),
    ("GET /receipts", Read, receipts::show),
    ("POST /receipts", Read, receipts::file),
    ("GET /holds", Read, holds::show),
    ("POST /holds", Erase, holds::place),
    ("POST /release", Erase, holds::release),
    ("GET /health", Read, health::show),
    ("POST /sign-out", Read, sign_in::sign_out),
];

const STYLE: &str = include_str!("../assets/style.css");
const SCRIPT: &str = include_str!("../assets/live.js");

#[derive(Template)]
#[template(path = "failure.html")]
struct FailurePage<'a> {
    visit: &'a Visit<'a>,
    failure: &'a Failure,
}

pub(crate) fn answer(site: &Site, head: &Parts, body: &[u8]) -> Response {
    let answered = guards::check(&site.config, head).and_then(|()| route(site, head, body));
    answered.unwrap_or_else(|failure| (failure.status, failure.message).into_response())
}

fn route(site: &Site, head: &Parts, body: &[u8]) -> Result<Response> {
    let query = head.uri.query().unwrap_or_default().as_bytes();
    let form = Form::parse(if head.method == Method::GET { query } else { body });
    let path = head.uri.path().strip_prefix('/').unwrap_or_default();
    let (section, id) = path.split_once('/').unwrap_or((path, ""));
    let pattern = format!("{} /{section}{}", head.method, if id.is_empty() { "" } else { "/*" });

    match pattern.as_str() {
        "GET /style.css" => {
            return asset("text/css", format!("{}{STYLE}", ctxseal_verifier::page::STYLE));
        }
        "GET /live.js" => return asset("text/javascript", SCRIPT.into()),
        "GET /sign-in" | "POST /sign-in" => return sign_in::sign_in(site, head, &form),
        _ => {}
    }
    let Some(session) = site.sessions.find(&head.headers, site.config.listen.port()) else {
        return sign_in::ask(site, head);
    };
    let Ok(user) = site.config.tokens.authorize(Some(session.token.as_bytes()), Read) else {
        return sign_in::ask(site, head);
    };

    let visit = Visit { site, session, user, section, id, form };
    handle(&visit, &pattern).or_else(|failure| {
        let shown = page(&FailurePage { visit: &visit, failure: &failure })?;
        Ok((failure.status, shown).into_response())
    })
}

fn handle(visit: &Visit, pattern: &str) -> Result<Response> {
    let Some((_, needed, handler)) = ROUTES.iter().find(|route| route.0 == pattern) else {
        return Err(Failure::new(StatusCode::NOT_FOUND, "there is no such page"));
    };
    if !visit.user.role.allows(*needed) {
        let reason = format!("this needs the role {needed}, and yours is {}", visit.user.role);
        return Err(Failure::new(StatusCode::FORBIDDEN, reason));
    }
    handler(visit)
}

fn keep_form(visit: &Visit) -> Result<Response> {
    visit.begin(Task::default())
}

fn asset(media_type: &str, text: String) -> Result<Response> {
    Ok(([(header::CONTENT_TYPE, format!("{media_type}; charset=utf-8"))], text).into_response())
}
