//! What a caller says of a recording, and what it gets back.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
};

use astp_context::{CallLabels, Uuid};
use ctxseal_db::EpisodeKey;

use super::{
    cache::Cache, earlier::EarlierReplies, recent_spans::RecentSpans, repeats::Unrepeated,
    transcript::Progress,
};
use crate::{Label, Labels};

/// How the reports of one recording are stored.
#[derive(Debug, Clone, Default)]
pub struct IntakeOptions {
    /// Labels for each episode. A `session`, `subject` or `service` here takes the place of the source's.
    pub labels: Vec<Label>,
    /// The one episode that takes everything. It is begun if it is not there.
    pub episode: Option<Uuid>,
    /// The author of each episode, in place of its first agent.
    pub author: Option<String>,
    /// Whether turns are committed to with no copy kept.
    pub no_retain: bool,
    /// Whether a service is recording, so that turns age from their arrival and idle episodes are sealed.
    pub is_live: bool,
}

/// One recording: a set of logs, or the life of a service. It is passed to each
/// [`Batch::record_all`](crate::Batch::record_all) of that recording.
pub struct Intake {
    pub(super) options: IntakeOptions,
    pub(super) cache: Cache,
    pub(super) transcripts: HashMap<u64, Transcript>,
    pub(super) unrepeated: HashMap<EpisodeKey, Unrepeated>,
    pub(super) earlier_replies: HashMap<EpisodeKey, EarlierReplies>,
    pub(super) recent_spans: RecentSpans,
}

/// Where the turns of a transcript go.
pub(super) enum Transcript {
    /// It has no session, and so an episode of its own.
    Alone(Uuid),
    Of(EpisodeKey, Progress),
}

impl Intake {
    /// A recording that has had no report.
    pub fn new(options: IntakeOptions) -> Self {
        Self {
            options,
            cache: Cache::default(),
            transcripts: HashMap::new(),
            unrepeated: HashMap::new(),
            earlier_replies: HashMap::new(),
            recent_spans: RecentSpans::default(),
        }
    }
}

impl fmt::Debug for Intake {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Intake").finish_non_exhaustive()
    }
}

/// What became of one report.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recorded {
    /// The episode that has it, or that a parent span gave a label. None for what an erasure keeps out.
    pub episode_id: Option<Uuid>,
    /// Whether the call was on record already.
    pub is_repeat: bool,
    /// The messages that a call added, one for each choice.
    pub replies: Vec<Uuid>,
    /// How many entries it added, by type.
    pub entries: BTreeMap<&'static str, u64>,
    /// How many gaps it added, by type.
    pub gaps: BTreeMap<&'static str, u64>,
    /// How many entries it added, by what people call them.
    pub roles: BTreeMap<&'static str, u64>,
    /// How many segments it added.
    pub messages: u64,
    /// How many signals it added.
    pub signals: u64,
    /// How many of its turns were on record already.
    pub repeated: u64,
    /// What the person recording should know.
    pub warnings: Vec<IntakeWarning>,
}

impl Recorded {
    pub(super) fn warn(&mut self, warning: IntakeWarning) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// Something about a report that the person recording should know.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum IntakeWarning {
    /// A call with history and no session id began an episode.
    NoSession,
    /// A call with history began an episode, because only one side names a subject.
    SubjectOnOneSide,
    /// A span named another subject for a call than its episode has.
    TwoSubjects,
    /// Something was left out because of an erasure.
    Erased,
    /// The history that a provider holds is not on record.
    HeldHistory,
    /// A session, subject or service is too long for a label.
    LongLabel,
}

impl IntakeWarning {
    /// A stable name for it.
    pub fn cause(self) -> &'static str {
        match self {
            Self::NoSession => "no_session",
            Self::SubjectOnOneSide => "subject_on_one_side",
            Self::TwoSubjects => "two_subjects",
            Self::Erased => "erased",
            Self::HeldHistory => "held_history",
            Self::LongLabel => "long_label",
        }
    }
}

impl fmt::Display for IntakeWarning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::NoSession => {
                "a call has history but no session id, and continues no episode exactly, so it began a new \
                 one; send a session id (`session.id` on spans, the Ctxseal-Session header, or `session_id` \
                 in a log) to keep a conversation together"
            }
            Self::SubjectOnOneSide => {
                "only some calls of a session name a subject, so one began a new episode; send the subject \
                 with every call"
            }
            Self::TwoSubjects => {
                "two people used one session id at once, and their subjects came only later, so they share \
                 an episode; give each conversation an id of its own, or send the subject with every call"
            }
            Self::Erased => "some turns from before an erasure were sent again, and were left out",
            Self::HeldHistory => {
                "a call goes on from a response that is not on record, so its history is a gap; record \
                 every call of the conversation"
            }
            Self::LongLabel => "a session, subject or service is longer than 4,096 bytes, and is no label",
        })
    }
}

/// Whose conversation a report is, with the caller's labels in place of the source's.
#[derive(Debug, Clone, Default)]
pub(crate) struct Whose {
    pub names: CallLabels,
    pub labels: Labels,
    pub has_long_label: bool,
}

impl Whose {
    pub(super) fn new(source: &CallLabels, options: &IntakeOptions) -> Self {
        let mut whose = Self { names: source.clone(), ..Self::default() };
        for label in &options.labels {
            whose.labels.insert(label.key().into(), label.value().into());
        }
        let CallLabels { session, subject, service } = &mut whose.names;
        for (key, name) in [("session", session), ("subject", subject), ("service", service)] {
            name.take_if(|name| name.trim().is_empty());
            if let Some(value) = whose.labels.get(key) {
                *name = Some(value.as_str().into());
            } else if let Some(value) = name {
                match Label::new(key, value) {
                    Ok(label) => drop(whose.labels.insert(key.into(), label.value().into())),
                    Err(_) => whose.has_long_label = true,
                }
            }
        }
        whose
    }

    pub(super) fn of_episode(labels: &Labels) -> Self {
        Self { names: names(labels), labels: labels.clone(), has_long_label: false }
    }

    /// Whether no label of an episode has another value here.
    pub(super) fn agrees_with(&self, labels: &Labels) -> bool {
        labels.iter().all(|(key, value)| self.labels.get(key).is_none_or(|ours| ours == value))
    }
}

/// As [`names`].
pub(crate) fn names_in(labels: &[Label]) -> CallLabels {
    names(&labels.iter().map(|label| (label.key().into(), label.value().into())).collect())
}

/// The session, subject and service among an episode's labels.
pub(crate) fn names(labels: &Labels) -> CallLabels {
    let name = |key| labels.get(key).map(|value| value.as_str().into());
    CallLabels { session: name("session"), subject: name("subject"), service: name("service") }
}
