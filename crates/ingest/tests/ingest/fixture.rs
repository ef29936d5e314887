//! Conversations written as words. `SYS…` is a system prompt, `TOOLS…` tool definitions and `?` a gap.
//! Any other word is the agent's if it starts with a capital, and else the user's.

use std::{
    fs,
    io::Cursor,
    time::{Duration, UNIX_EPOCH},
};

use ctxseal_ingest::{
    Delivery, Error, Live, LiveOptions, Options, Outcome, Receipt, Recording, Source,
    logs::{Action, Body, Content, Conversation, ConversationId, Place, Step, Turn},
    store::{EntryType, Erasure, Provision, Store, TurnKind, Uuid, astp_context::Timestamp},
};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) struct Folder(pub TempDir);

impl Folder {
    /// With a store as `init` makes it.
    pub(crate) fn new() -> Self {
        let folder = Self::bare();
        Store::init(folder.0.path()).unwrap();
        folder
    }

    pub(crate) fn bare() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Another connection, as another process would have.
    pub(crate) fn store(&self) -> Store {
        Store::open(self.0.path()).unwrap()
    }

    pub(crate) fn live(&self) -> Live {
        Live::open(self.store(), LiveOptions::default()).unwrap()
    }

    /// Each episode as its words; `-` stands for a turn whose content is not held.
    pub(crate) fn episodes(&self) -> Vec<String> {
        let store = self.store();
        let words = |episode_id| {
            let turns = store.conversation(episode_id).unwrap().into_iter();
            let words = turns.map(|turn| match store.content(turn.id).unwrap() {
                Some(text) => String::from_utf8(text).unwrap(),
                None if turn.kind == TurnKind::Gap => "?".into(),
                None => "-".into(),
            });
            Vec::from_iter(words).join(" ")
        };
        store.episodes().unwrap().into_iter().map(|episode| words(episode.episode_id)).collect()
    }

    /// Erases every turn that holds `text`.
    pub(crate) fn erase(&self, text: &str) {
        let mut store = self.store();
        let found =
            store.search(&ctxseal_ingest::store::Query::new(text), &Default::default()).unwrap();
        let ids = found.entries.iter().map(|own| own.place.entry_id);
        let ids: Vec<Uuid> =
            ids.chain(found.messages.iter().map(|own| own.place.message_id)).collect();
        assert!(!ids.is_empty());
        store.erase(&ids, &Erasure::under("law").request("1").by("desk")).unwrap();
    }

    pub(crate) fn holds(&self, text: &str) -> bool {
        let files = fs::read_dir(self.0.path()).unwrap().map(|file| file.unwrap().path());
        let mut files = files.filter(|file| file.is_file()).map(|file| fs::read(file).unwrap());
        files.any(|bytes| bytes.windows(text.len()).any(|own| own == text.as_bytes()))
    }

    pub(crate) fn try_record(
        &self,
        logs: &[&str],
        set: impl FnOnce(&mut Options),
    ) -> Result<Outcome, Error> {
        let mut options = Options::default();
        set(&mut options);
        let sources = logs.iter().map(|log| Source::stream("log", Cursor::new(log.to_string())));
        Recording::start(sources.collect(), options, |_| {})?.store(&mut self.store())
    }

    /// Records `log` under `merge`, as the session `s`.
    pub(crate) fn merge(&self, log: &str, set: impl FnOnce(&mut Options)) -> Outcome {
        let options = |options: &mut Options| {
            (options.merge, options.labels) = (true, vec!["session=s".parse().unwrap()]);
            set(options);
        };
        self.try_record(&[log], options).unwrap()
    }
}

fn is_reply(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && !word.starts_with("SYS") && !word.starts_with("TOOLS")
}

pub(crate) fn turn(word: &str, place: Place, second: u64) -> Step {
    let time = Timestamp::try_from(UNIX_EPOCH + Duration::from_secs(second)).ok();
    let is_tools = word.starts_with("TOOLS");
    let mut turn = Turn::new(if is_reply(word) {
        Body::Written { author: "bot".into(), content: word.into(), ephemeral: false }
    } else {
        let entry_type = if is_tools || word.starts_with("SYS") {
            EntryType::Attachment
        } else {
            EntryType::External
        };
        let mut provision = Provision::new(entry_type, "bot");
        provision.provided_at = time;
        provision.media_type = is_tools.then(|| "application/json".into());
        let content = if word == "?" { Content::Incomplete } else { Content::Bytes(word.into()) };
        Body::Given { provision, content }
    });
    turn.time = time;
    turn.place = if is_tools { Place::Setting } else { place };
    Step::new(0, 1, Action::Turn(turn))
}

/// A call as `input > output`, made at `second`, from which its id comes too.
#[derive(Clone)]
pub(crate) struct Call {
    pub conversation: Conversation,
    pub words: String,
    pub second: u64,
}

pub(crate) fn call(second: u64, words: &str) -> Call {
    let mut conversation = Conversation::new(ConversationId(second), "bot");
    (conversation.is_request, conversation.call_id) = (true, Some(format!("call-{second}")));
    Call { conversation, words: words.into(), second }
}

impl Call {
    pub(crate) fn session(mut self, session: &str) -> Self {
        self.conversation.session = Some(session.into());
        self
    }

    pub(crate) fn subject(mut self, subject: &str) -> Self {
        self.conversation.subject = Some(subject.into());
        self
    }

    pub(crate) fn steps(&self) -> Vec<Step> {
        let (input, output) = self.words.split_once('>').unwrap();
        let input = input.split_whitespace().map(|word| turn(word, Place::History, self.second));
        let output = output.split_whitespace().map(|word| turn(word, Place::New, self.second));
        let begin = Step::new(0, 1, Action::Begin(self.conversation.clone()));
        [begin].into_iter().chain(input).chain(output).collect()
    }
}

/// The calls of one session, a second apart.
pub(crate) fn session(calls: &[&str]) -> Vec<Call> {
    (1..).zip(calls).map(|(second, words)| call(second, words).session("s")).collect()
}

pub(crate) fn send(live: &mut Live, calls: &[Call]) -> Vec<Receipt> {
    let deliveries = calls.iter().map(|call| Delivery::calls(call.steps())).collect();
    live.commit(deliveries).unwrap().into_iter().map(Result::unwrap).collect()
}

/// A Chat Completions request on each line.
pub(crate) fn requests(requests: &[&str]) -> String {
    let message = |word: &str| {
        let role = if word.starts_with("SYS") {
            "system"
        } else if is_reply(word) {
            "assistant"
        } else {
            "user"
        };
        json!({"role": role, "content": word})
    };
    let line = |words: &&str| {
        format!("{}\n", json!({"messages": Value::from_iter(words.split(' ').map(message))}))
    };
    requests.iter().map(line).collect()
}

/// An event log.
pub(crate) fn transcript(words: &str) -> String {
    let event = |word: &str| match is_reply(word) {
        true => json!({"kind": "segment", "author": "bot", "text": word}),
        false => {
            json!({"kind": "context", "entry_type": "external", "provided_to": "bot", "text": word})
        }
    };
    words.split(' ').map(|word| format!("{}\n", event(word))).collect()
}
