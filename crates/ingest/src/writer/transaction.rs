//! A transaction in which what one sender got wrong spoils nothing of the others'.

use std::slice;

use crate::{
    error::{Error, Result},
    store::{self, Batch, Intake, Recorded, Store, astp_context::Report},
};

pub(super) struct Transaction<'a> {
    pub batch: &'a Batch<'a>,
    intake: &'a mut Intake,
    /// Whether each part can be undone alone. That is slow, and few parts ever fail.
    isolates: bool,
}

/// Runs `write` in one transaction. If a part of it fails, it runs again with each part on its own.
pub(super) fn transact<T>(
    store: &mut Store,
    intake: &mut Intake,
    write: impl Fn(&mut Transaction) -> Result<T>,
) -> Result<T> {
    let mut run = |isolates| {
        store.batch_retrying(|batch| write(&mut Transaction { batch, intake, isolates }))
    };
    match run(false) {
        Err(error) if !is_unavailable(&error) => run(true),
        result => result,
    }
}

pub(super) fn is_unavailable(error: &Error) -> bool {
    matches!(error, Error::Store(error) if error.is_unavailable())
}

impl Transaction<'_> {
    /// Runs one part. The inner error is that part's alone, and the outer one ends the transaction.
    pub(super) fn part<T>(
        &mut self,
        write: impl FnOnce(&Batch, &mut Intake) -> Result<T>,
    ) -> Result<Result<T>> {
        if !self.isolates {
            return write(self.batch, self.intake).map(Ok);
        }
        match self.batch.attempt(|| write(self.batch, self.intake)) {
            Err(error) if is_unavailable(&error) => Err(error),
            result => Ok(result),
        }
    }

    /// What became of each report.
    pub(super) fn record(&mut self, reports: &[Report]) -> Result<Vec<Result<Recorded>>> {
        if reports.is_empty() {
            return Ok(Vec::new());
        }
        if !self.isolates {
            return Ok(self.batch.record_all(self.intake, reports)?.into_iter().map(Ok).collect());
        }
        let mut results = Vec::new();
        for report in reports {
            results.push(self.part(|batch, intake| {
                match batch.record_all(intake, slice::from_ref(report)) {
                    Ok(mut recorded) => Ok(recorded.remove(0)),
                    Err(store::Error::Report(_, cause)) => Err((*cause).into()),
                    Err(error) => Err(error.into()),
                }
            })?);
        }
        Ok(results)
    }
}
