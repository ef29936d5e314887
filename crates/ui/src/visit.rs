//! One request of someone who is signed in, and the kinds of answer to it.

use std::{io, sync::Arc, time::SystemTime};

use askama::Template;
use axum::{
    http::{StatusCode, header},
    response::{Html, IntoResponse, Redirect, Response},
};
use ctxseal_http::{Holder, Role};
use ctxseal_store::{Kind, Store, Uuid, astp_context::Timestamp};

use crate::{
    failure::{Failure, Result},
    form::Form,
    sessions::{Session, SharedTask, Task, lock, random_id},
    site::Site,
};

pub(crate) struct Visit<'a> {
    pub site: &'a Site,
    pub session: Arc<Session>,
    pub user: Holder,
    /// The path's first part.
    pub section: &'a str,
    /// Its second part, or the empty text.
    pub id: &'a str,
    /// The body of a POST, or else the query.
    pub form: Form,
}

impl Visit<'_> {
    /// A connection for this request alone, so none outlives a restore or a lost server.
    pub(crate) fn store(&self) -> Result<Store> {
        Ok(Store::open_existing(&self.site.location)?)
    }

    /// The same, for a page that is shown empty until something is recorded.
    pub(crate) fn store_if_any(&self) -> Result<Option<Store>> {
        match Store::open_existing(&self.site.location) {
            Err(ctxseal_store::Error::NoStore(_)) => Ok(None),
            opened => Ok(Some(opened?)),
        }
    }

    /// The store, and the id in it that the path names, whole or by its start.
    pub(crate) fn find(&self, kind: Kind) -> Result<(Store, Uuid)> {
        let store = self.store()?;
        let id = store.resolve(kind, self.id)?;
        Ok((store, id))
    }

    pub(crate) fn may_erase(&self) -> bool {
        self.user.role.allows(Role::Erase)
    }

    /// The task that the path names.
    pub(crate) fn task(&self) -> Result<SharedTask> {
        self.task_at(&format!("/{}/{}", self.section, self.id))
    }

    pub(crate) fn task_at(&self, path: &str) -> Result<SharedTask> {
        let reason =
            "this page belonged to an earlier visit, and is gone; start again from the menu";
        self.session.task(path).ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, reason))
    }

    /// The form that began that task, or an empty one if the path names none.
    pub(crate) fn task_form(&self) -> Result<Form> {
        if self.id.is_empty() {
            return Ok(Form::default());
        }
        let task = self.task()?;
        Ok(lock(&task).form.clone())
    }

    /// Keeps the form and `task` together, and sends the browser to their page.
    pub(crate) fn begin(&self, task: Task) -> Result<Response> {
        let path = format!("/{}/{}", self.section, random_id()?);
        self.session.add_task(&path, Task { form: self.form.clone(), ..task });
        redirect(&path)
    }
}

pub(crate) fn now() -> Result<Timestamp> {
    Ok(SystemTime::now().try_into().map_err(io::Error::other)?)
}

pub(crate) fn page(template: &impl Template) -> Result<Response> {
    Ok(Html(template.render()?).into_response())
}

pub(crate) fn redirect(path: &str) -> Result<Response> {
    Ok(Redirect::to(path).into_response())
}

/// A file to save, which no browser draws as a page of ours. `name` is never users' text.
pub(crate) fn download(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Response> {
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".into()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
    ];
    Ok((headers, bytes.into()).into_response())
}
