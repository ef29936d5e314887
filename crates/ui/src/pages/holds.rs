//! Placing and releasing holds.

use askama::Template;
use axum::response::Response;
use ctxseal_store::Hold;

use super::words::{Name, minute, reference};
use crate::{
    failure::{Failure, Result},
    visit::{Visit, page, redirect},
};

#[derive(Template)]
#[template(path = "holds.html")]
struct HoldsPage<'a> {
    visit: &'a Visit<'a>,
    /// Each, and whether it covers any conversation yet.
    holds: Vec<(Hold, bool)>,
}

pub(crate) fn show(visit: &Visit) -> Result<Response> {
    let mut holds = Vec::new();
    if let Some(store) = visit.store_if_any()? {
        for hold in store.holds()? {
            let covers_any = store.select(&hold.selector).next().transpose()?.is_some();
            holds.push((hold, covers_any));
        }
    }
    page(&HoldsPage { visit, holds })
}

pub(crate) fn place(visit: &Visit) -> Result<Response> {
    let mut store = visit.store()?;
    let selector = visit.form.selector(&store)?;
    store.place_hold(visit.form.get("name"), &selector, &visit.user.name)?;
    redirect("/holds")
}

pub(crate) fn release(visit: &Visit) -> Result<Response> {
    if !visit.form.has("sure") {
        return Err(Failure::bad_request("tick the box to say that the hold may go"));
    }
    visit.store()?.release_hold(visit.form.get("name"), &visit.user.name)?;
    redirect("/holds")
}
