//! Gathers the dialects' turns into numbered transcripts.

use std::{collections::HashMap, sync::Arc};

use astp_context::{
    CallLabels, Excerpt, Given, LoggedTurn, MessageKind, Reply, Role, Text, Timestamp, Uuid,
};

use super::finding::{Place, Turn};
use crate::{
    message::{
        Origin, Piece, ToolCalls,
        losses::{self, Trust},
    },
    options::Options,
    warning::{Cause, Loss, Note},
};

const CUT_LINE: Loss = Loss(Cause::CutOff, "the log's last line was cut off");

/// Those that may go on.
#[derive(Default)]
pub(crate) struct Transcripts {
    /// By session, with the latest of its subjects last.
    open: HashMap<Key, Vec<Transcript>>,
    /// The one that had the latest turn of this log, as an excerpt with no turns.
    latest: Option<Excerpt>,
    count: u64,
}

/// A session, and the log that it is of. A UUID means the same in every log; a name such as "1" need not.
type Key = (Option<Arc<str>>, Option<usize>);

fn key(session: &Option<Arc<str>>, place: Place) -> Key {
    let is_uuid = session.as_ref().is_some_and(|name| name.parse::<Uuid>().is_ok());
    (session.clone(), if is_uuid { None } else { Some(place.log) })
}

struct Transcript {
    /// With no turns.
    head: Excerpt,
    agents: HashMap<Text, Agent>,
}

#[derive(Default)]
struct Agent {
    tool_calls: ToolCalls,
    latest_reply: Option<Timestamp>,
    latest_turn: Option<Timestamp>,
}

impl Transcripts {
    pub(crate) fn start_log(&mut self) {
        self.latest = None;
        self.open.retain(|(_, log), _| log.is_none());
    }

    /// The transcript that these labels name. Two subjects never share one.
    fn find(&mut self, place: Place, labels: &CallLabels, author: &Text) -> &mut Transcript {
        let of_session = self.open.entry(key(&labels.session, place)).or_default();
        let fits = |transcript: &Transcript| {
            let subject = &transcript.head.labels.subject;
            labels.subject.is_none() || subject.is_none() || *subject == labels.subject
        };
        let transcript = match of_session.iter().rev().take(1024).position(fits) {
            Some(from_the_end) => of_session.remove(of_session.len() - 1 - from_the_end),
            None => Transcript::new(&mut self.count, labels, author),
        };
        self.latest = Some(transcript.head.clone());
        of_session.push_mut(transcript)
    }

    pub(crate) fn turn(
        &mut self,
        place: Place,
        turn: Turn,
        options: &Options,
    ) -> (Excerpt, Vec<Note>) {
        self.find(place, &turn.labels, &options.agent).add([turn], options)
    }

    pub(crate) fn whole(
        &mut self,
        labels: &CallLabels,
        turns: Vec<Turn>,
        options: &Options,
    ) -> (Excerpt, Vec<Note>) {
        let mut transcript = Transcript::new(&mut self.count, labels, &options.agent);
        self.latest = Some(transcript.head.clone());
        transcript.add(turns, options)
    }

    pub(crate) fn event(&mut self, place: Place, author: &Text, event: LoggedTurn) -> Excerpt {
        Excerpt {
            turns: vec![event],
            ..self.find(place, &CallLabels::default(), author).head.clone()
        }
    }

    pub(crate) fn end(&mut self, place: Place, session: &Option<Arc<str>>) {
        self.open.remove(&key(session, place));
    }

    /// A gap in `session`, or else in the latest transcript.
    pub(crate) fn cut(
        &mut self,
        place: Place,
        session: Option<Arc<str>>,
        options: &Options,
    ) -> (Excerpt, Vec<Note>) {
        let mut turn = Turn::new(Trust::Log, Origin::of(Role::User).gap(CUT_LINE));
        if let (None, Some(head)) = (&session, self.latest.clone()) {
            return Transcript { head, agents: HashMap::new() }.add([turn], options);
        }
        turn.labels.session = session;
        self.turn(place, turn, options)
    }

    /// An excerpt which says that the latest transcript lacks something, if this log has had one.
    pub(crate) fn unread_input(&self) -> Option<Excerpt> {
        self.latest.clone().map(|head| Excerpt { has_unread_input: true, ..head })
    }
}

impl Transcript {
    fn new(count: &mut u64, labels: &CallLabels, author: &Text) -> Self {
        *count += 1;
        let head = Excerpt {
            transcript: *count,
            labels: labels.clone(),
            author: author.clone(),
            ..Excerpt::default()
        };
        Self { head, agents: HashMap::new() }
    }

    fn add(
        &mut self,
        turns: impl IntoIterator<Item = Turn>,
        options: &Options,
    ) -> (Excerpt, Vec<Note>) {
        let mut excerpt = self.head.clone();
        let mut notes = Vec::new();
        for mut turn in turns {
            let name = match &turn.subagent {
                Some(subagent) => format!("{}/{subagent}", self.head.author).into(),
                None => self.head.author.clone(),
            };
            let agent = self.agents.entry(name.clone()).or_default();
            let mut pieces = Vec::new();
            if !turn.is_inherited {
                pieces = agent.tool_calls.follow(&mut turn.pieces, turn.reply_id.as_deref());
            }
            pieces.extend(losses::declare(
                std::mem::take(&mut turn.pieces),
                turn.trust,
                Role::MissingReply,
            ));
            for mut logged in logged_turns(pieces, turn.is_inherited, &mut notes) {
                let is_reply = matches!(logged, LoggedTurn::Written { .. });
                let time = agent.date(&turn, is_reply, &mut notes);
                match &mut logged {
                    LoggedTurn::Written { author, at, .. } => {
                        *author = name.clone();
                        *at = time;
                    }
                    LoggedTurn::Given(Given { provision, .. }) => {
                        provision.provided_to = name.clone();
                        provision.provided_at = time;
                        provision.pii_classification = options.classification;
                    }
                }
                excerpt.turns.push(logged);
            }
        }
        excerpt.has_unread_input = notes.iter().any(Note::is_unread_input);
        (excerpt, notes)
    }
}

/// The entries and messages in `pieces`, with no agent or time yet. Written parts in a row are one message.
fn logged_turns(pieces: Vec<Piece>, is_inherited: bool, notes: &mut Vec<Note>) -> Vec<LoggedTurn> {
    let mut turns = Vec::new();
    let mut reply = Reply::default();
    let mut pieces = pieces.into_iter().peekable();
    while let Some(piece) = pieces.next() {
        match piece {
            Piece::Given(given) => turns.push(LoggedTurn::Given(*given)),
            Piece::Written(part) => reply.parts.push(part),
            Piece::Note(note) => notes.push(note),
            Piece::ResultOf(_) | Piece::NullContent => {}
        }
        if reply.parts.is_empty() || matches!(pieces.peek(), Some(Piece::Written(_))) {
            continue;
        }
        let text = std::mem::take(&mut reply).message_text().into_owned();
        turns.push(if is_inherited {
            let mut given = Given::text(Role::UnmatchedReply, text);
            given.provision.title = Some("inherited history".into());
            LoggedTurn::Given(given)
        } else {
            LoggedTurn::Written {
                author: Text::default(),
                text,
                kind: MessageKind::Segment,
                at: None,
            }
        });
    }
    turns
}

impl Agent {
    /// The time of a turn. One that is dated loosely is no earlier than its place allows: an input comes
    /// after the reply before it, and a reply after its inputs (ASTP §4.8.2).
    fn date(&mut self, turn: &Turn, is_reply: bool, notes: &mut Vec<Note>) -> Option<Timestamp> {
        let stated = turn.time?;
        let earliest = if is_reply { self.latest_turn } else { self.latest_reply };
        let time = earliest
            .filter(|_| turn.is_dated_loosely)
            .map_or(stated, |earliest| earliest.max(stated));
        self.latest_turn = self.latest_turn.max(Some(time));
        if is_reply {
            self.latest_reply = Some(time);
        }
        if time.millis() >= stated.millis() + 1000 {
            let text = "a turn is dated before one that it follows, and gets that one's time, here and where \
                        this recurs";
            notes.push(Note::warning(Cause::Time, text));
        }
        Some(time)
    }
}
