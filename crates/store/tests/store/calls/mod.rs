//! Calls: what each reply had before it, which calls are one, and what stays erased.

mod contexts;
mod conversations;
mod erased;
mod generated;
mod late_labels;
mod long;
mod repeats;
mod transcripts;
mod upkeep;

use std::time::{Duration, SystemTime};

use ctxseal_store::{
    astp_context::{Call, Given, Part, Reply, Report, Role, Timestamp},
    *,
};

use crate::fixture::{Folder, assert_sound};

/// A store, and the place that it is in.
struct Scratch {
    folder: Folder,
    store: Store,
}

fn scratch() -> Scratch {
    let folder = Folder::for_a_store();
    let store = Store::open(folder.location()).unwrap();
    Scratch { folder, store }
}

/// A call of the session `s1`. Each turn is `S:`, `U:`, `T:` or `A:`, and its text.
fn call(turns: &[impl AsRef<str>], reply: &str) -> Call {
    let mut call = Call::new("agent");
    call.labels.session = Some("s1".into());
    call.labels.subject = Some("u-17".into());
    call.model = Some("m1".into());
    for turn in turns {
        match turn.as_ref().split_once(':').unwrap() {
            ("S", text) => call.setup.push(Given::text(Role::System, text)),
            ("U", text) => call.history.push(Part::Given(Given::text(Role::User, text))),
            ("T", text) => call.history.push(Part::Given(Given::text(Role::Tool, text))),
            (_, text) => call.history.push(Part::Echo(Reply::text(text))),
        }
    }
    call.replies.push(Reply::text(reply));
    call
}

fn without_labels(mut call: Call) -> Call {
    call.labels = Default::default();
    call
}

/// The same call with an id, and lasting the one second that starts `second` seconds into March 2026.
fn dated(mut call: Call, id: &str, second: u64) -> Call {
    let march: Timestamp = "2026-03-01T00:00:00Z".parse().unwrap();
    call.id = Some(id.into());
    call.started_at = Some(march.saturating_add(Duration::from_secs(second)));
    call.ended_at = Some(march.saturating_add(Duration::from_secs(second + 1)));
    call
}

/// A time after any erasure so far.
fn soon() -> Timestamp {
    (SystemTime::now() + Duration::from_secs(1)).try_into().unwrap()
}

fn with_label(label: &str) -> Selector {
    let mut selector = Selector::default();
    selector.labels.push(label.parse().unwrap());
    selector
}

fn only(episode: Uuid) -> Selector {
    let mut selector = Selector::default();
    selector.episodes.push(episode);
    selector
}

fn reports(calls: impl IntoIterator<Item = Call>) -> Vec<Report> {
    calls.into_iter().map(|call| Report::Call(Box::new(call))).collect()
}

impl Scratch {
    /// Records a call, as after a restart.
    fn record(&mut self, call: Call) -> Recorded {
        self.store.record_call(call).unwrap()
    }

    fn reply(&mut self, call: Call) -> Uuid {
        self.record(call).replies[0]
    }

    fn episode(&mut self, call: Call) -> Uuid {
        self.record(call).episode_id.unwrap()
    }

    /// Records the reports as one log.
    fn record_log(&mut self, reports: &[Report]) -> Vec<Recorded> {
        let mut intake = Intake::new(IntakeOptions::default());
        self.store.batch(|batch| batch.record_all(&mut intake, reports)).unwrap()
    }

    /// A reply's context, written as for [`call`]. An unmatched echo is `?:`, and a gap is its role.
    fn context(&self, reply: Uuid) -> Vec<String> {
        let line = |turn: &ContextTurn| {
            let Some(text) = self.store.content_in_context(turn).unwrap() else {
                return if turn.turn.erasure.is_some() {
                    "erased".into()
                } else {
                    turn.role.to_string()
                };
            };
            let letter = match turn.role {
                Role::System => 'S',
                Role::User => 'U',
                Role::Tool => 'T',
                Role::Provider => 'P',
                Role::Assistant => 'A',
                _ => '?',
            };
            format!("{letter}:{}", String::from_utf8(text).unwrap())
        };
        self.store.context(reply).unwrap().turns.iter().map(line).collect()
    }

    fn chosen(&self, selector: &Selector) -> Vec<EpisodeSummary> {
        self.store.select(selector).map(Result::unwrap).collect()
    }

    fn episodes(&self) -> Vec<Uuid> {
        self.chosen(&Selector::default()).iter().map(|episode| episode.episode_id).collect()
    }

    /// The turns of all episodes that hold `text`.
    fn holding(&self, text: &str) -> Vec<Turn> {
        let mut turns = Vec::new();
        for episode in self.episodes() {
            turns.extend(self.store.conversation(episode).unwrap());
        }
        turns.retain(|turn| {
            let content = self.store.content(turn.id).unwrap().unwrap_or_default();
            String::from_utf8_lossy(&content).contains(text)
        });
        turns
    }

    /// Seals what is open, and checks the store and each episode's full proof.
    fn seal_and_check(&mut self) {
        for episode in self.chosen(&Selector::default()) {
            if episode.seal.is_none() {
                self.store.seal(episode.episode_id, Posture::DeclaredOnly).unwrap();
            }
            let proof = self.store.export(episode.episode_id, Profile::Full).unwrap();
            assert_eq!(proof.check().violations(), []);
        }
        assert_sound(&self.store);
    }
}
