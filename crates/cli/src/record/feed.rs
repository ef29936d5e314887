//! Reads, salts and hashes logs on a second thread, while the first writes to the store.

use std::{
    collections::VecDeque,
    sync::mpsc::{self, Receiver, SyncSender},
    thread,
};

use anyhow::{Context, Result, bail};
use astp_context::{Provision, Text};
use ctxseal_agent_logs::{Content, Event, Log, Options, Summary};
use ctxseal_store::Prepared;
use indicatif::ProgressBar;

use crate::{app::now, input::Input};

/// Steps cross between the threads in parcels of about this many bytes.
const PARCEL: usize = 256 << 10;

pub(super) struct Step {
    /// The index of its log.
    pub log: usize,
    pub line: usize,
    pub agent: Option<Text>,
    pub action: Action,
}

pub(super) enum Action {
    Conversation,
    Entry(Prepared),
    File(Provision, Input),
    Segment { content: String, ephemeral: bool },
    Signal(String),
    Warning(String),
    EndOfLog(Summary),
}

/// `None` marks the end, so that a reader that died is never taken for one that finished.
type Parcel = Result<Option<Vec<Step>>>;

pub(super) struct Feed {
    parcels: Receiver<Parcel>,
    steps: VecDeque<Step>,
    finished: bool,
}

impl Feed {
    pub(super) fn start(
        logs: Vec<Input>,
        options: Options,
        retain: bool,
        bar: ProgressBar,
    ) -> Self {
        let (sender, parcels) = mpsc::sync_channel(2);
        let reader = Reader { sender, options, retain, bar };
        thread::spawn(move || {
            let read = logs
                .iter()
                .enumerate()
                .try_for_each(|(index, log)| log.named(|log| reader.read(index, log)));
            let _writer_gave_up = reader.sender.send(read.map(|()| None));
        });
        Self { parcels, steps: VecDeque::new(), finished: false }
    }

    pub(super) fn peek(&mut self) -> Result<Option<&Step>> {
        while self.steps.is_empty() && !self.finished {
            match self.parcels.recv().context("reading the log stopped early")?? {
                Some(steps) => self.steps = steps.into(),
                None => self.finished = true,
            }
        }
        Ok(self.steps.front())
    }

    pub(super) fn next_if(&mut self, wanted: impl FnOnce(&Step) -> bool) -> Result<Option<Step>> {
        Ok(if self.peek()?.is_some_and(wanted) { self.steps.pop_front() } else { None })
    }
}

struct Reader {
    sender: SyncSender<Parcel>,
    options: Options,
    retain: bool,
    bar: ProgressBar,
}

impl Reader {
    fn read(&self, index: usize, input: &Input) -> Result<()> {
        let mut options = self.options.clone();
        let file = input
            .path()
            .filter(|_| input.length().is_some())
            .map(std::path::absolute)
            .transpose()?;
        options.folder = file.and_then(|file| Some(file.parent()?.into()));
        let mut log = Log::new(self.bar.wrap_read(input.open()?), options);
        let (mut steps, mut weight) = (Vec::new(), 0);
        for item in &mut log {
            let item = item?;
            weight += size_of::<Step>() + bytes_in(&item.event);
            let (agent, action) =
                self.prepare(item.event).with_context(|| format!("line {}", item.line))?;
            steps.push(Step { log: index, line: item.line, agent, action });
            if weight >= PARCEL {
                self.send(std::mem::take(&mut steps))?;
                weight = 0;
            }
        }
        steps.push(Step {
            log: index,
            line: 0,
            agent: None,
            action: Action::EndOfLog(log.summary().clone()),
        });
        self.send(steps)
    }

    fn send(&self, steps: Vec<Step>) -> Result<()> {
        self.sender.send(Ok(Some(steps))).ok().context("recording stopped")
    }

    fn prepare(&self, event: Event) -> Result<(Option<Text>, Action)> {
        Ok(match event {
            Event::Conversation => (None, Action::Conversation),
            Event::Context { mut provision, content, .. } => {
                provision.retain &= self.retain;
                let agent = provision.provided_to.clone();
                let action = match content {
                    Content::Bytes(bytes) => Action::Entry(Prepared::captured(provision, bytes)?),
                    Content::File(path) => {
                        // Its neighbours are stamped here too, long before it is written.
                        provision.provided_at.get_or_insert(now()?);
                        Action::File(provision, Input::file(path))
                    }
                    _ => Action::Entry(Prepared::incomplete(provision)?),
                };
                (Some(agent), action)
            }
            Event::Segment { author, content, ephemeral, .. } => {
                (Some(author), Action::Segment { content, ephemeral })
            }
            Event::Signal(content) => (None, Action::Signal(content)),
            Event::Warning(warning) => (None, Action::Warning(warning)),
            _ => bail!("an event of a kind that this version cannot record"),
        })
    }
}

fn bytes_in(event: &Event) -> usize {
    match event {
        Event::Context { content: Content::Bytes(bytes), .. } => bytes.len(),
        Event::Segment { content, .. } | Event::Signal(content) => content.len(),
        _ => 0,
    }
}
