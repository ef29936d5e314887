//! Gathers the dialects' turns into numbered transcripts.

use std::{collections::HashMap, sync::Arc};

use astp_context::{
    CallLabels, Excerpt, Given, LoggedTurn, MessageKind, Part, Report, Role, Text, Timestamp, Uuid,
};

use super::finding::{Place, Turn};
use crate::{
    labels,
    message::{Origin, ToolCalls, Trust},
    options::Options,
    warning::{Cause, Loss, Note},
};

/// Those that may go on.
#[derive(Default)]
pub(crate) struct Transcripts {
    /// By session, with the latest of its subjects last.
    open: HashMap<Key, Vec<Transcript>>,
    /// The one that had the latest turn of this log, as an excerpt with no turns.
    pub latest: Option<Excerpt>,
    count: u64,
}

/// A session, and the log that it is of. A UUID means the same in every log; a name such as "1" need not.
type Key = (Option<Arc<str>>, Option<usize>);

fn key(labels: &CallLabels, place: Place) -> Key {
    let is_uuid = labels.session.as_ref().is_some_and(|name| name.parse::<Uuid>().is_ok());
    (labels.session.clone(), if is_uuid { None } else { Some(place.log) })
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
        let of_session = self.open.entry(key(labels, place)).or_default();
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
        mut turn: Turn,
        options: &Options,
        notes: &mut Vec<Note>,
    ) -> Option<Report> {
        if turn.is_first {
            self.open.remove(&key(&turn.labels, turn.place));
        }
        if turn.parts.list.is_empty() && !turn.parts.notes.iter().any(Note::is_unread_input) {
            notes.append(&mut turn.parts.notes);
            return None;
        }
        self.find(turn.place, &turn.labels, &options.agent).add(vec![turn], options, notes)
    }

    pub(crate) fn whole(
        &mut self,
        turns: Vec<Turn>,
        options: &Options,
        notes: &mut Vec<Note>,
    ) -> Option<Report> {
        let mut transcript =
            Transcript::new(&mut self.count, &turns.first()?.labels, &options.agent);
        self.latest = Some(transcript.head.clone());
        transcript.add(turns, options, notes)
    }

    pub(crate) fn event(&mut self, place: Place, author: &Text, event: LoggedTurn) -> Report {
        let head = self.find(place, &CallLabels::default(), author).head.clone();
        Report::Excerpt(Excerpt { turns: vec![event], ..head })
    }

    /// A gap in the session that the start of a line names, or else in the latest one.
    pub(crate) fn gap_for_cut_line(&self, place: Place, start: &str) -> Turn {
        let mut strings = start.split('"').skip(1).step_by(2);
        let session =
            strings.find(|key| labels::SESSION.contains(key)).and_then(|_| strings.next());
        let is_whole = |name: &&str| !start.ends_with(name) && (1..4000).contains(&name.len());
        let labels = match (session.filter(is_whole), &self.latest) {
            (None, Some(latest)) => latest.labels.clone(),
            (session, _) => CallLabels { session: session.map(Arc::from), ..CallLabels::default() },
        };
        let loss = Loss(Cause::CutOff, "the log's last line was cut off");
        Turn::new(place, labels, Trust::Log).with_gap(Origin::USER, loss)
    }
}

impl Transcript {
    fn new(count: &mut u64, labels: &CallLabels, author: &Text) -> Self {
        *count += 1;
        let mut head = Excerpt { transcript: *count, ..Excerpt::default() };
        head.labels = labels.clone();
        head.author = author.clone();
        Self { head, agents: HashMap::new() }
    }

    fn add(
        &mut self,
        turns: Vec<Turn>,
        options: &Options,
        notes: &mut Vec<Note>,
    ) -> Option<Report> {
        let mut excerpt = self.head.clone();
        for mut turn in turns {
            let name = match &turn.subagent {
                Some(subagent) => format!("{}/{subagent}", self.head.author).into(),
                None => self.head.author.clone(),
            };
            let agent = self.agents.entry(name.clone()).or_default();
            if !turn.is_inherited {
                let gaps = agent.tool_calls.follow(&mut turn.parts, turn.reply_id.as_deref());
                turn.parts.list.splice(..0, gaps.list);
                notes.extend(gaps.notes);
            }
            notes.append(&mut turn.parts.notes);
            for part in std::mem::take(&mut turn.parts.list) {
                let mut given = match part {
                    Part::Given(given) => given,
                    Part::Echo(reply) if turn.is_inherited => {
                        let mut given = Given::text(Role::UnmatchedReply, reply.message_text());
                        given.provision.title = Some("inherited history".into());
                        given
                    }
                    Part::Echo(reply) => {
                        excerpt.turns.push(LoggedTurn::Written {
                            author: name.clone(),
                            text: reply.message_text().into_owned(),
                            kind: MessageKind::Segment,
                            at: agent.date(&turn, true, notes),
                        });
                        continue;
                    }
                    Part::Held { .. } => continue,
                };
                given.provision.provided_to = name.clone();
                given.provision.provided_at = agent.date(&turn, false, notes);
                given.provision.pii_classification = options.classification;
                excerpt.turns.push(LoggedTurn::Given(given));
            }
        }
        let is_empty = excerpt.turns.is_empty() && !notes.iter().any(Note::is_unread_input);
        if is_empty { None } else { Some(Report::Excerpt(excerpt)) }
    }
}

impl Agent {
    /// The time of a turn. One that is dated loosely is no earlier than its place allows: an input comes
    /// after the reply before it, and a reply after its inputs (ASTP §4.8.2).
    fn date(&mut self, turn: &Turn, is_reply: bool, notes: &mut Vec<Note>) -> Option<Timestamp> {
        let stated = turn.time?;
        let earliest = if is_reply { self.latest_turn } else { self.latest_reply };
        let time = if turn.is_dated_loosely { earliest.max(turn.time)? } else { stated };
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
