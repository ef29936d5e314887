//! Calls that have arrived in part, kept in a shared store, since the rest may reach any host.

use std::{collections::HashMap, io, time::Duration};

use ctxseal_agent_logs::otel::Call;
use ctxseal_store::{Store, Ticket};

use crate::{
    Error,
    waiting::{MAX_BYTES, Waiting, patience},
};

#[derive(Default)]
pub(crate) struct Parked {
    /// The version of each call that this host has been given to record.
    tickets: HashMap<String, Ticket>,
    /// Those of the calls that are now on record.
    spent: Vec<Ticket>,
    /// How many calls all hosts had parked when this one last looked.
    count: usize,
}

fn read(bytes: &[u8]) -> Result<Call, Error> {
    let call = Call::from_line(&String::from_utf8_lossy(bytes));
    call.map_err(|error| Error::Io("read a parked call", io::Error::other(error)))
}

impl Waiting for Parked {
    fn join(
        &mut self,
        store: &mut Store,
        parts: &mut [&mut Call],
        idle: Duration,
    ) -> Result<(), Error> {
        let names = Vec::from_iter(parts.iter().map(|part| format!("call {}", part.id())));
        store.batch(|batch| {
            batch.lock(&names)?;
            for (part, name) in parts.iter_mut().zip(&names) {
                let Some(known) = batch.take_parked(name)? else {
                    if part.awaits().is_some() {
                        batch.park(
                            name,
                            part.to_line().as_bytes(),
                            patience(part.awaits(), idle),
                        )?;
                    }
                    continue;
                };
                // What was acknowledged stays parked until it is on record, even if it is now whole.
                part.absorb(read(&known)?);
                let line = part.to_line();
                let patience = if line.len() > MAX_BYTES {
                    Duration::ZERO
                } else {
                    patience(part.awaits(), idle)
                };
                let ticket = batch.park(name, line.as_bytes(), patience)?;
                self.tickets.extend(part.awaits().is_none().then(|| (part.id().into(), ticket)));
            }
            Ok(())
        })
    }

    fn remove(&mut self, id: &str) {
        self.spent.extend(self.tickets.remove(id));
    }

    fn overdue(&mut self, store: &mut Store, _idle: Duration) -> Result<Vec<Call>, Error> {
        // A call that could not be recorded falls due again.
        self.tickets.clear();
        self.tidy(store)?;
        let (overdue, mut calls) = (store.overdue()?, Vec::new());
        self.count = overdue.parked as usize;
        for (ticket, bytes) in overdue.values {
            self.tickets.insert(calls.push_mut(read(&bytes)?).id().into(), ticket);
        }
        calls.sort_by_key(Call::started);
        Ok(calls)
    }

    /// Other hosts go on, and may yet receive their content.
    fn ended(&self) -> Vec<Call> {
        Vec::new()
    }

    fn tidy(&mut self, store: &mut Store) -> Result<(), Error> {
        let spent = std::mem::take(&mut self.spent);
        if spent.is_empty() { Ok(()) } else { Ok(store.batch(|batch| batch.unpark(&spent))?) }
    }

    fn len(&self) -> usize {
        self.count
    }

    fn is_full(&self) -> bool {
        false
    }
}
