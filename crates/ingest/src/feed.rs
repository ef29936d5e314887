//! Reads, salts and hashes logs on a second thread, while the first writes to the store.

use std::{
    collections::HashSet,
    io, mem,
    sync::mpsc::{self, Receiver, SyncSender},
    thread,
};

use crate::{
    Error, Options, Result, SESSION, SUBJECT, Source,
    hint::Hint,
    logs::{
        self, Action, Body, Content, Conversation, ConversationId, Reader, Step, Summary, Turn,
    },
    scribe::Ready,
    source::Origin,
    store::Posture,
};

/// Steps cross between the threads in parcels of about this many bytes.
const PARCEL: usize = 256 << 10;

pub(crate) struct Item {
    /// The index of its source.
    pub source: usize,
    pub line: usize,
    pub task: Task,
}

pub(crate) enum Task {
    /// A conversation starts, which may join another.
    Begin(Box<Conversation>, bool),
    Resume(ConversationId),
    /// A turn of a conversation that joins no other.
    Write(Ready),
    /// A turn that may be on record already.
    Compare(Turn),
    Warning(String),
    /// A warning that holds whether or not the next turn is recorded.
    Notice(String),
}

pub(crate) enum Parcel {
    Items(Vec<Item>),
    /// The end, so that a reader that died is never taken for one that finished.
    End {
        summary: Summary,
        hint: Hint,
        has_unknown: bool,
    },
}

/// The line of a step, in the source of this name.
pub(crate) fn place(name: &str, line: usize) -> String {
    if line == 0 { name.into() } else { format!("{name}: line {line}") }
}

pub(crate) fn start(
    sources: Vec<Source>,
    options: Options,
    progress: impl Fn(u64) + Send + 'static,
) -> Receiver<Result<Parcel>> {
    let (sender, parcels) = mpsc::sync_channel(2);
    thread::spawn(move || {
        let names = sources.iter().map(|source| source.name.clone()).collect();
        let end = Feed { sender: Some(&sender), options, names, ..Feed::default() }
            .run(sources, &progress);
        let _writer_gave_up = sender.send(end);
    });
    parcels
}

#[derive(Default)]
struct Feed<'a> {
    sender: Option<&'a SyncSender<Result<Parcel>>>,
    options: Options,
    names: Vec<String>,
    /// The source of each log that the reader was given.
    read: Vec<usize>,
    items: Vec<Item>,
    weight: usize,
    joining: HashSet<ConversationId>,
    is_joining: bool,
    hint: Hint,
    has_unknown: bool,
    /// The unknown items that rule out the seal which was asked for.
    unknown: Vec<String>,
}

impl Feed<'_> {
    fn run(mut self, sources: Vec<Source>, progress: &dyn Fn(u64)) -> Result<Parcel> {
        let mut reader = Reader::new(self.options.logs.clone());
        let mut first_error = None;
        for (index, source) in sources.into_iter().enumerate() {
            if !source.may_be_log() {
                self.push(
                    index,
                    0,
                    Task::Notice("passed over, as it is not named like a log".into()),
                )?;
                continue;
            }
            let was_found = matches!(source.origin, Origin::Found(_));
            let Err(error) = self.read(&mut reader, index, source, progress)? else {
                continue;
            };
            match error {
                logs::Error::Empty => {
                    self.push(index, 0, Task::Notice("passed over, as it is empty".into()))?
                }
                logs::Error::Unrecognized if was_found => {
                    self.unknown(
                        index,
                        0,
                        "passed over, as it is no log that ctxseal recognizes".into(),
                    )?;
                }
                _ => return Err(Error::from(error).at(&self.names[index])),
            }
            first_error.get_or_insert(Error::from(error).at(&self.names[index]));
        }
        let rest = reader.finish();
        if reader.is_empty() {
            return Err(first_error.unwrap_or(logs::Error::Empty.into()));
        }
        rest.into_iter().try_for_each(|step| self.take(step))?;
        if !self.unknown.is_empty() {
            return Err(Error::UnknownItems(self.unknown));
        }
        self.send()?;
        Ok(Parcel::End {
            summary: reader.summary().clone(),
            hint: self.hint,
            has_unknown: self.has_unknown,
        })
    }

    /// The inner error is the reader's own.
    fn read(
        &mut self,
        reader: &mut Reader,
        index: usize,
        source: Source,
        progress: &dyn Fn(u64),
    ) -> Result<Result<(), logs::Error>> {
        let named = |error: io::Error| Error::from(error).at(&self.names[index]);
        let file = source.path().filter(|_| source.length().is_some()).map(std::path::absolute);
        let folder = file.transpose().map_err(named)?.and_then(|file| Some(file.parent()?.into()));
        let bytes = source.open(progress).map_err(named)?;
        self.read.push(index);
        for step in reader.read(bytes, folder) {
            match step {
                Ok(step) => self.take(step)?,
                Err(error) => return Ok(Err(error)),
            }
        }
        Ok(Ok(()))
    }

    fn take(&mut self, Step { log, line, action, .. }: Step) -> Result<()> {
        let source = self.read[log];
        let task = match action {
            Action::Begin(conversation) => self.begin(conversation),
            Action::Resume(id) => {
                self.is_joining = self.joining.contains(&id);
                self.hint.turn_to(None);
                Task::Resume(id)
            }
            Action::Turn(turn) => {
                self.turn(turn).map_err(|error| error.at(place(&self.names[source], line)))?
            }
            Action::Warning(warning) => Task::Warning(warning),
            Action::Unknown(warning) => return self.unknown(source, line, warning),
            _ => return Err(Error::StrayStep),
        };
        self.push(source, line, task)
    }

    fn begin(&mut self, mut conversation: Conversation) -> Task {
        let Options { author, labels, merge, .. } = &self.options;
        let label =
            |key| labels.iter().rfind(|label| label.key() == key).map(|own| own.value().into());
        conversation.session = label(SESSION).or(conversation.session);
        conversation.subject = label(SUBJECT).or(conversation.subject);
        conversation.author = author.as_deref().map_or(conversation.author, Into::into);
        self.is_joining = *merge || (conversation.is_request && conversation.merges_by_default);
        if self.is_joining {
            self.joining.insert(conversation.id);
        }
        self.hint.turn_to(Some(&conversation).filter(|_| !self.is_joining));
        Task::Begin(conversation.into(), self.is_joining)
    }

    fn turn(&mut self, mut turn: Turn) -> Result<Task> {
        self.weight += match &mut turn.body {
            Body::Given { provision, content } => {
                provision.retain &= !self.options.no_retain;
                if let Content::Bytes(bytes) = content { bytes.len() } else { 0 }
            }
            Body::Written { content, .. } | Body::Signal(content) => content.len(),
            _ => 0,
        };
        self.hint.add(&turn);
        Ok(if self.is_joining { Task::Compare(turn) } else { Task::Write(Ready::new(turn)?) })
    }

    fn unknown(&mut self, source: usize, line: usize, warning: String) -> Result<()> {
        self.has_unknown = true;
        if self.options.seal == Some(Posture::AllExternal) {
            self.unknown.push(format!("{}: {warning}", place(&self.names[source], line)));
        }
        self.push(source, line, Task::Notice(warning))
    }

    fn push(&mut self, source: usize, line: usize, task: Task) -> Result<()> {
        self.items.push(Item { source, line, task });
        self.weight += size_of::<Item>();
        if self.weight >= PARCEL { self.send() } else { Ok(()) }
    }

    /// Once the seal is ruled out, the rest is read only to name every unknown item.
    fn send(&mut self) -> Result<()> {
        self.weight = 0;
        let items = Parcel::Items(mem::take(&mut self.items));
        match self.sender {
            Some(sender) if self.unknown.is_empty() && sender.send(Ok(items)).is_err() => {
                Err(io::Error::other("recording stopped").into())
            }
            _ => Ok(()),
        }
    }
}
