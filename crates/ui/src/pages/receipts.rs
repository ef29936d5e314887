//! What was erased under each request, and its receipt.

use std::io;

use askama::Template;
use axum::response::Response;
use ctxseal_store::ErasureRequest;

use super::words::{Name, count, minute};
use crate::{
    failure::Result,
    visit::{Visit, download, page},
};

const ROWS: usize = 100;

#[derive(Template)]
#[template(path = "receipts.html")]
struct ReceiptsPage<'a> {
    visit: &'a Visit<'a>,
    requests: Vec<ErasureRequest>,
}

pub(crate) fn show(visit: &Visit) -> Result<Response> {
    let mut requests = match visit.store_if_any()? {
        Some(store) => store.erasure_requests(visit.form.all("request").first().copied())?,
        None => Vec::new(),
    };
    requests.truncate(ROWS);
    page(&ReceiptsPage { visit, requests })
}

pub(crate) fn file(visit: &Visit) -> Result<Response> {
    let (json, _) = visit.store()?.receipt_to_draw(Some(visit.form.get("request")))?;
    download("receipt.html", ctxseal_verifier::receipt_page(&json).map_err(io::Error::other)?)
}
