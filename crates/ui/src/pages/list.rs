//! Lists of conversations: all, those of a filter, and those of one person.

use askama::Template;
use axum::response::Response;
use ctxseal_store::Overview;

use super::words::{Name, count, minute, reference};
use crate::{
    failure::Result,
    form::Form,
    visit::{Visit, page},
};

const ROWS: usize = 50;

#[derive(Default)]
struct Rows {
    overviews: Vec<Overview>,
    has_older: bool,
    /// What is wrong with the form.
    problem: Option<String>,
}

#[derive(Template)]
#[template(path = "list.html")]
struct ListPage<'a> {
    visit: &'a Visit<'a>,
    form: Form,
    rows: Rows,
}

#[derive(Template)]
#[template(path = "person.html")]
struct PersonPage<'a> {
    visit: &'a Visit<'a>,
    form: Form,
    rows: Rows,
}

pub(crate) fn show(visit: &Visit) -> Result<Response> {
    let form = visit.task_form()?;
    page(&ListPage { visit, rows: rows(visit, &form)?, form })
}

pub(crate) fn person(visit: &Visit) -> Result<Response> {
    let mut form = visit.task_form()?;
    if !form.has("value") {
        return page(&PersonPage { visit, form, rows: Rows::default() });
    }
    form.push("label", format!("{}={}", form.get("key"), form.get("value")));
    page(&PersonPage { visit, rows: rows(visit, &form)?, form })
}

fn rows(visit: &Visit, form: &Form) -> Result<Rows> {
    let Some(store) = visit.store_if_any()? else { return Ok(Rows::default()) };
    let selector = match form.selector(&store) {
        Ok(selector) => selector,
        Err(failure) => return Ok(Rows { problem: Some(failure.message), ..Rows::default() }),
    };
    let mut overviews = store.latest(&selector, visit.form.id("after")?, ROWS + 1)?;
    let has_older = overviews.len() > ROWS;
    overviews.truncate(ROWS);
    Ok(Rows { overviews, has_older, problem: None })
}
