//! Where every reader puts what it finds, and what readers remember from one line to the next.

use std::{
    collections::{BTreeMap, HashMap, HashSet, VecDeque},
    hash::{BuildHasher, Hash, Hasher, RandomState},
};

use astp_context::{Text, Timestamp};
use encoding::json::Value;

use crate::{
    Action, Body, Content, Conversation, ConversationId, Options, Place, Step, Summary, Turn,
    calls::{batch::Batches, pairing::Unanswered, stream::Streams},
    dialects::{claude_code, codex::Rollout, mcp},
    event::tally,
    otel, session,
    time::Clocks,
    value::{self, is_present},
};

#[derive(Default)]
pub(crate) struct Sink {
    pub options: Options,
    pub steps: VecDeque<Step>,
    pub summary: Summary,
    pub log: usize,
    pub line: usize,
    /// The time that the log gives for the turns that come next.
    pub time: Option<Timestamp>,
    /// Whether that time may be earlier than those of turns that certainly came before.
    pub is_dated_loosely: bool,
    /// The session named beside the half of a call that the current line wraps.
    pub wrapper_session: Option<String>,
    pub place: Place,
    /// The agent to which the main one handed the current line's work.
    pub delegate: Option<Text>,
    /// Whether the current line is another agent's history, all of which this one was given.
    pub is_inherited: bool,
    /// The conversation that turns go to.
    pub current: Option<ConversationId>,
    conversations: u64,
    /// Conversations that any log may go on with, by the fingerprint of a name for them.
    pub named: HashMap<u64, ConversationId>,
    /// The fingerprint of what each conversation was last given under a title.
    settings: HashMap<(Option<ConversationId>, &'static str), u64>,
    /// What was reported as unknown since the conversation last changed.
    reported: HashSet<String>,
    /// The tool that each unanswered call names.
    pub tool_names: HashMap<u64, String>,
    pub batches: Batches,
    pub claude_code: claude_code::Sessions,
    pub otel: otel::Held,
    pub file: FileState,
    key: RandomState,
}

/// What holds for one log alone.
#[derive(Default)]
pub(crate) struct FileState {
    /// The conversation that a message continues when it names none.
    pub running: Option<ConversationId>,
    pub unanswered: Unanswered,
    pub streams: Streams,
    pub rollout: Option<Rollout>,
    pub mcp: mcp::Requests,
    /// Those of the sessions that the current line is not in.
    pub other_mcp: BTreeMap<String, mcp::Requests>,
    /// The position in `steps` of each ARP envelope that is to be bound to its snapshot's root.
    pub awaiting_root: Vec<(usize, arp::Row)>,
    /// Whether a conversation has begun that is still to learn its author.
    pub awaits_author: bool,
    /// Whether the log has added to any conversation, or will.
    pub has_conversation: bool,
    pub has_unknown: bool,
    pub has_warned_of_time: bool,
    pub clocks: Clocks,
}

impl Sink {
    pub(crate) fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    /// Forgets what held for the last line alone.
    pub(crate) fn next_line(&mut self, line: usize) {
        self.line = line;
        (self.time, self.place, self.delegate, self.is_inherited) = Default::default();
        (self.is_dated_loosely, self.wrapper_session) = Default::default();
    }

    /// Whether the steps so far must wait, because a later line may change them or come before them.
    pub(crate) fn is_held(&self) -> bool {
        self.current.is_none() || self.file.awaits_author || !self.file.awaiting_root.is_empty()
    }

    fn act(&mut self, action: Action) {
        self.steps.push_back(Step { log: self.log, line: self.line, action });
    }

    /// A conversation with an id of its own, to fill in and [`begin`](Self::begin).
    pub(crate) fn conversation(&mut self) -> Conversation {
        self.conversations += 1;
        Conversation::new(ConversationId(self.conversations), &self.options.agent)
    }

    pub(crate) fn begin(&mut self, conversation: Conversation) -> ConversationId {
        let id = conversation.id;
        self.file.has_conversation = true;
        self.reported.clear();
        self.act(Action::Begin(conversation));
        // The first step is a beginning, also when warnings about earlier lines wait.
        if self.current.replace(id).is_none() {
            self.steps.rotate_right(1);
        }
        id
    }

    pub(crate) fn resume(&mut self, id: ConversationId) {
        self.file.has_conversation = true;
        if self.current.replace(id) != Some(id) {
            self.reported.clear();
            self.act(Action::Resume(id));
        }
    }

    /// Goes on with the conversation called `session`, or with the running one, or begins one.
    pub(crate) fn enter(&mut self, session: Option<String>) -> ConversationId {
        self.enter_for(session, None)
    }

    /// The same, where one that begins is with the person `subject`.
    pub(crate) fn enter_for(
        &mut self,
        session: Option<String>,
        subject: Option<String>,
    ) -> ConversationId {
        // A UUID means the same in every log. A name such as "1" need not.
        let key = session.as_ref().map(|name| {
            let scope = name.parse::<astp_context::Uuid>().is_err().then_some(self.log);
            self.fingerprint(("session", scope, name))
        });
        let id = key.map_or(self.file.running, |key| self.named.get(&key).copied()).unwrap_or_else(
            || {
                let conversation = Conversation { session, subject, ..self.conversation() };
                self.named.extend(key.map(|key| (key, conversation.id)));
                self.begin(conversation)
            },
        );
        self.resume(id);
        self.file.running = Some(id);
        id
    }

    pub(crate) fn push(&mut self, body: Body) {
        let summary = &mut self.summary;
        let (counts, kind) = match &body {
            Body::Given { provision, content: Content::Incomplete } => {
                (&mut summary.declared_incomplete, provision.entry_type.as_str())
            }
            Body::Given { provision, .. } => (&mut summary.recorded, provision.entry_type.as_str()),
            Body::Written { .. } => (&mut summary.recorded, "segment"),
            Body::Signal(_) => (&mut summary.recorded, "signal"),
        };
        tally(counts, kind, 1);
        let turn = Turn::new(body);
        let mut turn = Turn { time: turn.time.or(self.time), place: self.place, ..turn };
        self.keep_in_order(&mut turn);
        self.act(Action::Turn(turn));
    }

    pub(crate) fn agent(&self) -> &Text {
        self.delegate.as_ref().unwrap_or(&self.options.agent)
    }

    /// Makes the turns that come next those of a subagent.
    pub(crate) fn delegate_to(&mut self, name: &str) {
        self.delegate = Some(format!("{}/{name}", self.options.agent).into());
    }

    pub(crate) fn warn(&mut self, warning: impl ToString) {
        self.act(Action::Warning(warning.to_string()));
    }

    /// Counts a line, an item or a part that is bookkeeping.
    pub(crate) fn pass_over(&mut self, kind: &str) {
        tally(&mut self.summary.passed_over, shortened(kind), 1);
    }

    /// Reports a `what`, such as an item type, that is on no list.
    pub(crate) fn unknown(&mut self, what: &str, name: &str) {
        self.file.has_unknown = true;
        self.pass_over(if name.is_empty() { what } else { name });
        let name = if name.is_empty() { String::new() } else { format!(" {:?}", shortened(name)) };
        let warning =
            format!("unknown {what}{name}: the record may lack something that a model was given");
        if self.reported.insert(warning.clone()) {
            self.act(Action::Unknown(warning));
        }
    }

    /// Reports each member of `holder` that is on none of these lists, and could hold content.
    pub(crate) fn check_members(&mut self, holder: &Value, lists: &[&[&str]]) {
        let unknown = unlisted(holder, lists).filter(|key| !session::MEMBERS.contains(key));
        unknown.for_each(|key| self.unknown("member", key));
    }

    /// Whether `value` differs from what the current conversation was last given under `title`.
    pub(crate) fn has_changed(&mut self, title: &'static str, value: &Value) -> bool {
        let fingerprint = self.fingerprint(Hashed(value));
        self.settings.insert((self.current, title), fingerprint) != Some(fingerprint)
    }

    pub(crate) fn was_given(&self, title: &'static str) -> bool {
        self.settings.contains_key(&(self.current, title))
    }

    /// Stands for `value` in memory. Its key is random, so no log can make two of them collide.
    pub(crate) fn fingerprint(&self, value: impl Hash) -> u64 {
        self.key.hash_one(value)
    }
}

/// The members of `holder` on none of these lists. A number or a flag is a setting, never content.
pub(crate) fn unlisted<'a>(
    holder: &'a Value,
    lists: &'a [&[&str]],
) -> impl Iterator<Item = &'a str> {
    value::members(holder)
        .filter(|(_, value)| {
            is_present(value) && !matches!(value, Value::Number(_) | Value::Bool(_))
        })
        .map(|(key, _)| key)
        .filter(|key| !lists.iter().any(|list| list.contains(key)))
}

fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(64)]
}

/// JSON, for a [fingerprint](Sink::fingerprint).
pub(crate) struct Hashed<'a>(pub &'a Value);

impl Hash for Hashed<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self.0).hash(state);
        match self.0 {
            Value::String(text) => text.hash(state),
            Value::Array(items) => items.iter().for_each(|item| (true, Hashed(item)).hash(state)),
            Value::Object(object) => {
                object.iter().for_each(|(key, own)| (true, key, Hashed(own)).hash(state))
            }
            other => other.to_string().hash(state),
        }
        false.hash(state);
    }
}
