//! Transcripts, which have turns and no contexts.

use ctxseal_store::astp_context::{CallLabels, Excerpt, LoggedTurn};

use super::*;
use crate::fixture::{erasure, texts};

/// A transcript of the session `s1`, in which the user and the agent take turns.
fn transcript(texts: &[&str]) -> Excerpt {
    let mut excerpt = Excerpt { author: "agent".into(), ..Excerpt::default() };
    excerpt.labels = call(&["U:"], "").labels;
    for (index, &text) in texts.iter().enumerate() {
        let mut given = Given::text(Role::User, text);
        given.provision.provided_to = "agent".into();
        let kind = MessageKind::Segment;
        let written =
            LoggedTurn::Written { author: "agent".into(), text: text.into(), kind, at: None };
        excerpt.turns.push(if index % 2 == 0 { LoggedTurn::Given(given) } else { written });
    }
    excerpt
}

impl Scratch {
    fn log(&mut self, texts: &[&str]) -> Recorded {
        self.record_log(&[Report::Excerpt(transcript(texts))]).remove(0)
    }
}

#[test]
fn a_longer_copy_adds_its_tail_and_another_log_of_the_session_loses_nothing() {
    let mut scratch = scratch();
    let episode = scratch.log(&["hi", "Hello", "yes"]).episode_id.unwrap();
    assert_eq!(scratch.log(&["hi", "Hello", "yes", "OK"]).repeated, 3);
    for _ in 0..2 {
        scratch.log(&["back again", "Hello", "yes", "OK"]);
    }
    let both = ["hi", "Hello", "yes", "OK", "back again", "Hello", "yes", "OK"];
    assert_eq!(texts(&scratch.store, episode), both);
    scratch.seal_and_check();
    assert_eq!(scratch.log(&["hi", "Hello"]).episode_id, Some(episode));
}

#[test]
fn a_transcript_with_no_session_is_always_a_new_episode() {
    let mut scratch = scratch();
    let excerpt = Excerpt { labels: CallLabels::default(), ..transcript(&["hi", "Hello"]) };
    for _ in 0..2 {
        scratch.record_log(&[Report::Excerpt(excerpt.clone()), Report::Excerpt(excerpt.clone())]);
    }
    assert_eq!((scratch.episodes().len(), scratch.holding("Hello").len()), (2, 4));
}

#[test]
fn an_erased_transcript_does_not_come_back_from_its_log() {
    let mut scratch = scratch();
    scratch.log(&["born in 1979", "Noted"]);
    let subject = with_label("subject=u-17");
    scratch.store.erase_episodes(&subject, &erasure()).unwrap();
    let longer = scratch.log(&["born in 1979", "Noted", "a new question"]);
    assert_eq!(longer.warnings, [IntakeWarning::Erased]);
    assert_eq!(texts(&scratch.store, longer.episode_id.unwrap()), ["a new question"]);
    assert_eq!(scratch.chosen(&subject).len(), 1);
    scratch.seal_and_check();
}
