//! What must hold of a recorded log: one case of an `expected.json`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::{Run, items, recorded::Recorded};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expected {
    given: Vec<String>,
    not_given: Vec<String>,
    said: Vec<String>,
    not_said: Vec<String>,
    given_or_gap: Vec<String>,
    count: BTreeMap<String, usize>,
    replies: Option<usize>,
    context: Vec<ExpectedContext>,
    to: BTreeMap<String, String>,
    kinds: BTreeMap<String, String>,
    not_from: BTreeMap<String, String>,
    /// `None` for any number.
    pub episodes: Option<usize>,
    together: Vec<[String; 2]>,
    labels: BTreeMap<String, String>,
    /// The least number, where 0 means none at all. `None` for any number.
    gaps: Option<usize>,
    quiet: bool,
    warns: bool,
    pub may_refuse: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectedContext {
    reply: String,
    #[serde(rename = "in")]
    present: Vec<String>,
    #[serde(rename = "out")]
    absent: Vec<String>,
    gap: Option<bool>,
}

impl Default for Expected {
    fn default() -> Self {
        Self {
            given: Vec::new(),
            not_given: Vec::new(),
            said: Vec::new(),
            not_said: Vec::new(),
            given_or_gap: Vec::new(),
            count: BTreeMap::new(),
            replies: None,
            context: Vec::new(),
            to: BTreeMap::new(),
            kinds: BTreeMap::new(),
            not_from: BTreeMap::new(),
            episodes: Some(1),
            together: Vec::new(),
            labels: BTreeMap::new(),
            gaps: Some(0),
            quiet: false,
            warns: false,
            may_refuse: false,
        }
    }
}

impl Expected {
    /// Checks what was recorded last, which is still in the store.
    pub(super) fn check(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        self.check_counts(recorded)?;
        self.check_texts(recorded)?;
        self.check_places(recorded)?;
        for context in &self.context {
            context.check(run, recorded).with_context(|| format!("before {:?}", context.reply))?;
        }
        Ok(())
    }

    fn check_counts(&self, recorded: &Recorded) -> Result<()> {
        let warnings = &recorded.warnings;
        let episodes = recorded.episodes.len();
        ensure!(self.episodes.is_none_or(|count| count == episodes), "{episodes} episodes");
        let replies = recorded.of_kind("message").len();
        ensure!(self.replies.is_none_or(|count| count == replies), "{replies} replies");
        let gaps = recorded.of_kind("gap").len();
        let fits = |least| if least == 0 { gaps == 0 } else { gaps >= least };
        ensure!(self.gaps.is_none_or(fits), "{gaps} gaps; {warnings}");
        ensure!(!self.quiet || warnings.is_empty(), "{warnings}");
        ensure!(!self.warns || !warnings.is_empty(), "no warning");
        Ok(())
    }

    fn check_texts(&self, recorded: &Recorded) -> Result<()> {
        let count = |kind, text: &str| {
            recorded.of_kind(kind).iter().filter(|turn| holds(turn, text)).count()
        };
        for (kind, once, never) in
            [("entry", &self.given, &self.not_given), ("message", &self.said, &self.not_said)]
        {
            for text in once {
                ensure!(only(&recorded.turns, text)?["kind"] == kind, "{text:?} is in no {kind}");
            }
            for text in never {
                ensure!(count(kind, text) == 0, "{text:?} is in some {kind}");
            }
        }
        for (text, times) in &self.count {
            ensure!(
                count("entry", text) == *times,
                "{text:?} is in {} entries",
                count("entry", text)
            );
        }
        let declares_loss = !recorded.of_kind("gap").is_empty() && !recorded.warnings.is_empty();
        for text in &self.given_or_gap {
            ensure!(count("entry", text) > 0 || declares_loss, "{text:?} is lost in silence");
        }
        Ok(())
    }

    fn check_places(&self, recorded: &Recorded) -> Result<()> {
        let facts = [
            (&self.to, "agent", true),
            (&self.kinds, "entry_type", true),
            (&self.not_from, "source_ref", false),
        ];
        for (values, fact, is_equal) in facts {
            for (text, value) in values {
                let found = &only(&recorded.turns, text)?[fact];
                ensure!((found == value) == is_equal, "{text:?} has the {fact} {found}");
            }
        }
        for [one, other] in &self.together {
            let episode = |text| only(&recorded.turns, text).map(|turn| &turn["episode"]);
            ensure!(episode(one)? == episode(other)?, "{one:?} and {other:?} are apart");
        }
        ensure!(
            self.labels.is_empty() || !recorded.episodes.is_empty(),
            "no episode has the labels"
        );
        for labels in recorded.episodes.iter().map(|episode| &episode["labels"]) {
            ensure!(
                self.labels.iter().all(|(key, value)| labels[key] == *value),
                "an episode has {labels}"
            );
        }
        Ok(())
    }
}

impl ExpectedContext {
    fn check(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        let reply = only(recorded.of_kind("message"), &self.reply)?;
        let context = run.json(&["context", reply["id"].as_str().context("no id")?])?;
        let turns = items(&context["turns"]);
        let mut rest = turns;
        for text in &self.present {
            let place = rest.iter().position(|turn| holds(turn, text));
            rest =
                &rest[place.with_context(|| format!("{text:?} is missing, or out of order"))?..];
        }
        for text in &self.absent {
            ensure!(!turns.iter().any(|turn| holds(turn, text)), "{text:?} is there");
        }
        let has_gap = turns.iter().any(|turn| turn["kind"] == "gap");
        ensure!(self.gap.is_none_or(|gap| gap == has_gap), "a gap: {has_gap}");
        Ok(())
    }
}

fn holds(turn: &Value, text: &str) -> bool {
    turn["text"].as_str().is_some_and(|whole| whole.contains(text))
}

fn only<'a>(turns: impl IntoIterator<Item = &'a Value>, text: &str) -> Result<&'a Value> {
    match Vec::from_iter(turns.into_iter().filter(|turn| holds(turn, text)))[..] {
        [turn] => Ok(turn),
        ref others => bail!("{text:?} is in {} turns", others.len()),
    }
}
