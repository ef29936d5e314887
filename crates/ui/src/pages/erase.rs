//! Seeing what an erasure would take, and confirming it.

use askama::Template;
use axum::{http::StatusCode, response::Response};
use ctxseal_store::{Access, Erased, Erasure, Overview, Store};
use encoding::sha3;

use super::{
    turns::{Drawn, Renderer},
    words::{Name, count, minute, reference},
};
use crate::{
    failure::{Failure, Result},
    form::Form,
    visit::{Visit, page, redirect},
};

/// How many conversations or turns are drawn. The rest are named by their references.
const ROWS: usize = 50;

#[derive(Template)]
#[template(path = "erase.html")]
struct ErasePage<'a> {
    visit: &'a Visit<'a>,
    plan: Erased,
    taken: Vec<Overview>,
    held: Vec<Overview>,
    /// The turns that would go, unless whole conversations do.
    turns: Vec<Drawn>,
}

/// It changes if one more turn or label would go, or one less.
fn fingerprint(plan: &Erased) -> String {
    sha3(format!("{plan:?}")).to_string()
}

pub(crate) fn preview(visit: &Visit) -> Result<Response> {
    let form = visit.task_form()?;
    let mut store = visit.store()?;
    let plan = dry_run(&mut store, &form)?;
    let taken = store.overviews(&plan.episodes[..plan.episodes.len().min(ROWS)])?;
    let held = store.overviews(&plan.held[..plan.held.len().min(ROWS)])?;
    let mut turns = Vec::new();
    if form.has("turn") {
        let mut renderer = Renderer::new(&store);
        for &id in plan.erased.iter().chain(&plan.messages).take(ROWS) {
            turns.push(renderer.draw(&store.turn(id)?, 0, None)?);
        }
        store.note_access(&visit.user.name, Access::Opened, &plan.episodes)?;
    }
    page(&ErasePage { visit, plan, taken, held, turns })
}

pub(crate) fn confirm(visit: &Visit) -> Result<Response> {
    let form = visit.task_form()?;
    if !visit.form.has("sure") {
        return Err(Failure::bad_request("tick the box to say that this cannot be undone"));
    }
    let request = visit.form.get("request");
    let erasure = Erasure::under(visit.form.get("authority"))
        .request(request)
        .by(&visit.user.name)
        .skip_held(true);
    let agrees = |plan: &Erased| fingerprint(plan) == visit.form.get("plan");
    let mut store = visit.store()?;
    let erased = if !form.has("turn") {
        let selector = form.selector(&store)?;
        store.erase_episodes_if(&selector, &erasure, agrees)?
    } else if agrees(&dry_run(&mut store, &form)?) {
        Some(store.erase(&form.ids("turn")?, &erasure)?)
    } else {
        None
    };
    if erased.is_none() {
        let reason = "nothing was erased, because what would go has changed since you saw it; go back and reload";
        return Err(Failure::new(StatusCode::CONFLICT, reason));
    }
    let query =
        form_urlencoded::Serializer::new(String::new()).append_pair("request", request).finish();
    redirect(&format!("/receipts?{query}"))
}

fn dry_run(store: &mut Store, form: &Form) -> Result<Erased> {
    let erasure = Erasure::under("").skip_held(true).dry_run(true);
    let selector = form.selector(store)?;
    match (form.has("turn"), selector.is_empty()) {
        (true, _) => Ok(store.erase(&form.ids("turn")?, &erasure)?),
        (false, false) => Ok(store.erase_episodes(&selector, &erasure)?),
        (false, true) => Err(Failure::bad_request("tick at least one turn")),
    }
}
