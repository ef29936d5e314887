//! Seeded conversations with trims, edits, summaries, changed prompts, retries, forks and two agents.

use ctxseal_store::astp_context::Outcome;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};

use super::*;
use crate::fixture::erasure;

/// A client that keeps a history, and makes up its next call.
struct Client {
    name: String,
    prompt: usize,
    history: Vec<String>,
    calls: usize,
    /// Whether its last call is sent again.
    retries: bool,
    /// Whether every text differs from every other.
    is_unique: bool,
}

impl Client {
    fn new(name: String, is_unique: bool) -> Self {
        Self { name, prompt: 0, history: Vec::new(), calls: 0, retries: false, is_unique }
    }

    fn text(&self, random: &mut StdRng, kind: &str) -> String {
        if self.is_unique || random.random_bool(0.6) {
            format!("<{} {kind} {}>", self.name, self.calls)
        } else {
            "yes".into()
        }
    }

    fn change_history(&mut self, random: &mut StdRng) {
        let index = random.random_range(0..self.history.len());
        match random.random_range(0..12) {
            0 => drop(self.history.drain(..index.min(self.history.len() - 1))),
            1 => {
                self.history[index] =
                    format!("{}{}", &self.history[index][..2], self.text(random, "edit"))
            }
            2 => self.history = vec![format!("U:{}", self.text(random, "summary"))],
            3 => self.prompt = random.random_range(0..3),
            // A fork, which goes on from an earlier reply.
            4 if self.history[index].starts_with('A') => self.history.truncate(index + 1),
            _ => {}
        }
    }

    /// The next call, and its context.
    fn next(&mut self, random: &mut StdRng) -> (Call, Vec<String>) {
        self.calls += 1;
        if !self.retries {
            if !self.history.is_empty() {
                self.change_history(random);
            }
            self.history.push(format!("U:{}", self.text(random, "question")));
        }
        let sent = [&[format!("S:prompt {}", self.prompt)], &self.history[..]].concat();
        let reply = self.text(random, "reply");
        let mut call = dated(
            call(&sent, &reply),
            &format!("{} {}", self.name, self.calls),
            2 * self.calls as u64,
        );
        call.labels.session = Some(self.name.as_str().into());
        call.labels.subject = call.labels.session.clone();
        call.agent = if random.random_bool(0.2) { "billing" } else { "agent" }.into();
        self.retries = random.random_bool(0.2);
        if !self.retries {
            self.history.push(format!("A:{reply}"));
        } else if random.random_bool(0.5) {
            (call.outcome, call.replies) = (Outcome::Failed, Vec::new());
        }
        (call, sent)
    }
}

/// Two hosts of one store, each of which may restart before any request.
struct Hosts([(Store, Intake); 2]);

impl Hosts {
    fn new(scratch: &Scratch) -> Self {
        Self([(); 2].map(|()| (Store::open(scratch.folder.location()).unwrap(), Self::intake())))
    }

    fn intake() -> Intake {
        Intake::new(IntakeOptions { is_live: true, ..IntakeOptions::default() })
    }

    fn send(&mut self, random: &mut StdRng, calls: Vec<Call>) -> Vec<Recorded> {
        let (store, intake) = &mut self.0[random.random_range(0..2)];
        if random.random_bool(0.2) {
            *intake = Self::intake();
        }
        store.batch(|batch| batch.record_all(intake, &reports(calls))).unwrap()
    }
}

#[test]
fn every_reply_has_exactly_the_context_that_was_sent() {
    for seed in 0..8 {
        let mut random = StdRng::seed_from_u64(seed);
        let mut calls = Vec::new();
        for name in 0..3 {
            let mut client = Client::new(format!("client {name}"), false);
            calls.extend((0..14).map(|_| client.next(&mut random)));
        }
        let replies = calls.iter().filter(|(call, _)| !call.replies.is_empty()).count();
        for _ in 0..10 {
            calls.push(calls[random.random_range(0..calls.len())].clone());
        }
        if seed % 2 == 1 {
            calls.shuffle(&mut random);
        }

        let mut scratch = scratch();
        let mut hosts = Hosts::new(&scratch);
        let mut answered = Vec::new();
        for batch in calls.chunks(1 + seed as usize) {
            let recorded =
                hosts.send(&mut random, batch.iter().map(|(call, _)| call.clone()).collect());
            for (recorded, (_, sent)) in recorded.iter().zip(batch) {
                answered.extend(recorded.replies.iter().map(|&reply| (reply, sent)));
            }
            if random.random_bool(0.1) {
                scratch.seal_and_check();
            }
        }
        scratch.seal_and_check();
        assert_eq!(answered.len(), replies, "seed {seed}");
        for (reply, sent) in answered {
            let context = scratch.context(reply).into_iter().map(|turn| turn.replace("?:", "A:"));
            assert_eq!(&Vec::from_iter(context), sent, "seed {seed}");
        }
    }
}

#[test]
fn no_erased_byte_comes_back_and_every_new_turn_is_under_its_label() {
    for seed in 0..5 {
        let mut random = StdRng::seed_from_u64(seed);
        let mut scratch = scratch();
        let mut hosts = Hosts::new(&scratch);
        let mut client = Client::new("client".into(), true);
        let subject = with_label("subject=client");
        let mut sent = Vec::new();
        let mut erased = Vec::new();
        for _ in 0..20 {
            let is_retry = client.retries;
            let (mut call, context) = client.next(&mut random);
            (call.started_at, call.ended_at) = (Some(soon()), None);
            sent.push(call.clone());
            let repeat = sent[random.random_range(0..sent.len())].clone();
            let recorded = hosts.send(&mut random, vec![call, repeat]).remove(0);
            let labelled = scratch.chosen(&subject);
            assert!(labelled.iter().any(|episode| Some(episode.episode_id) == recorded.episode_id));
            if let (false, [reply]) = (is_retry, &recorded.replies[..]) {
                assert_eq!(scratch.context(*reply).last(), context.last(), "seed {seed}");
            }

            let held = scratch.holding("<client");
            let text = |turn: &Turn| {
                String::from_utf8(scratch.store.content(turn.id).unwrap().unwrap()).unwrap()
            };
            for turn in &held {
                assert!(!erased.contains(&text(turn)), "seed {seed}: {} came back", text(turn));
            }
            // A call with no history starts afresh, whatever it holds.
            let has_history = client.history.iter().any(|turn| turn.starts_with('A'));
            match random.random_range(0..8) {
                0 if has_history => {
                    erased.extend(held.iter().map(text));
                    scratch.store.erase_episodes(&subject, &erasure()).unwrap();
                }
                1 if has_history && !held.is_empty() => {
                    let turn = &held[random.random_range(0..held.len())];
                    erased.push(text(turn));
                    scratch.store.erase(&[turn.id], &erasure()).unwrap();
                }
                2 => scratch.seal_and_check(),
                _ => {}
            }
        }
        scratch.seal_and_check();
        assert!(!erased.iter().any(|text| scratch.folder.holds(text)), "seed {seed}");
    }
}
