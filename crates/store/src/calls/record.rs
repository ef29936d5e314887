//! The ways in: one call, or a batch of reports.

use astp_context::{Call, CallLabels, Report, Uuid};
use hashbrown::HashMap;

use super::{
    fingerprint::Hasher,
    intake::{Intake, IntakeOptions, Recorded, Whose},
    recording::{Item, Recording},
    repeats::Relation,
    request::Request,
    route::{Routed, SessionKeys},
};
use crate::{Batch, Error, Result, Store};

impl Store {
    /// Records a call to a model: its reply, and exactly what the model had before it.
    pub fn record_call(&mut self, call: Call) -> Result<Recorded> {
        let reports = [Report::Call(Box::new(call))];
        let mut intake = Intake::new(IntakeOptions::default());
        // Each call is a recording of its own, so only the cache carries over.
        intake.cache = self.intake.take().map(|earlier| earlier.cache).unwrap_or_default();
        let recorded = self.batch_retrying(|batch| batch.record_all(&mut intake, &reports));
        self.intake = Some(intake);
        match recorded {
            Ok(mut recorded) => Ok(recorded.remove(0)),
            Err(Error::Report(_, error)) => Err(*error),
            Err(error) => Err(error),
        }
    }
}

impl Batch<'_> {
    /// Records the reports, each in its conversation, and says what became of each. Thousands take
    /// hardly more statements than one. A report that is refused gives [`Error::Report`].
    pub fn record_all(&self, intake: &mut Intake, reports: &[Report]) -> Result<Vec<Recorded>> {
        self.step(|| {
            let hasher = Hasher::new(self.db.secret()?);
            for report in reports {
                if let Report::Parent(span) = report {
                    intake.recent_spans.add(span);
                }
            }
            let mut items = Vec::new();
            for (index, report) in reports.iter().enumerate() {
                items
                    .push(Item::new(&hasher, report, intake).map_err(|error| about(index, error))?);
            }
            let is_live = intake.options.is_live;
            let mut recording = Recording::load(self, &hasher, intake, &items)?;
            let mut all = vec![Recorded::default(); reports.len()];
            let mut items = Vec::from_iter(items.into_iter().zip(0..));
            let order = order(reports);
            items.sort_by_key(|&(_, index)| order[index]);
            let last_of_session = HashMap::<_, _>::from_iter(
                items.iter().filter_map(|(item, index)| Some((item.session()?, *index))),
            );
            for (item, index) in items {
                let is_last = item.session().is_some_and(|key| last_of_session[&key] == index);
                all[index] = recording.record(item).map_err(|error| about(index, error))?;
                // The database can then work on its rows while the next calls are planned.
                if let Some(episode_id) = all[index].episode_id.filter(|_| is_live && is_last) {
                    self.put_away(episode_id)?;
                }
            }
            recording.finish()?;
            Ok(all)
        })
    }

    /// Whether each of these calls is on record already, so that more of it would add nothing.
    pub fn has_replies(&self, calls: &[Call]) -> Result<Vec<bool>> {
        let hasher = Hasher::new(self.db.secret()?);
        let mut items = Vec::new();
        for call in calls {
            items.push(Item::Call(Box::new(Routed::new(
                &hasher,
                Request::new(&hasher, call)?,
                Whose::default(),
            ))));
        }
        let mut intake = Intake::new(IntakeOptions::default());
        let mut recording = Recording::load(self, &hasher, &mut intake, &items)?;
        for item in &items {
            if let Item::Call(call) = item {
                recording.load_earlier_reports(call)?;
            }
        }
        let router = recording.router();
        let has_reply = |item: &Item| match item {
            Item::Call(call) => match router.same_call(call) {
                Some((first, Relation::Repeats(number))) => {
                    !router.conversations[&first].history.calls[number].replies.is_empty()
                }
                _ => recording.was_recorded_by_0_1(call.request.call),
            },
            _ => false,
        };
        Ok(items.iter().map(has_reply).collect())
    }

    /// The episodes of a session's conversation, oldest first.
    pub fn episodes_of(&self, labels: &CallLabels) -> Result<Vec<Uuid>> {
        self.with_session(
            &mut Intake::new(IntakeOptions::default()),
            labels,
            |recording, keys, whose| {
                let router = recording.router();
                let episodes = router
                    .by_session(keys, whose)
                    .map(|first| &router.conversations[&first].episodes);
                Ok(episodes.into_iter().flatten().map(|episode| episode.id).collect())
            },
        )
    }

    /// The episode in which a session goes on. It is begun, by `author`, if there is none or that is sealed.
    pub fn open_episode(
        &self,
        intake: &mut Intake,
        labels: &CallLabels,
        author: &str,
    ) -> Result<Uuid> {
        self.with_session(intake, labels, |recording, keys, whose| {
            let found = recording.router().by_session(keys, whose);
            let first = recording.open(found, whose, author)?;
            Ok(recording.router().conversations[&first].latest().id)
        })
    }

    fn with_session<T>(
        &self,
        intake: &mut Intake,
        labels: &CallLabels,
        run: impl FnOnce(&mut Recording, &SessionKeys, &Whose) -> Result<T>,
    ) -> Result<T> {
        self.step(|| {
            let hasher = Hasher::new(self.db.secret()?);
            let whose = Whose::new(labels, &intake.options);
            let keys = SessionKeys::of(&hasher, &whose);
            let mut recording = Recording::load_session(self, &hasher, intake, &keys)?;
            let value = run(&mut recording, &keys, &whose)?;
            recording.finish()?;
            Ok(value)
        })
    }
}

/// Names the report that was refused. A failure of the store is no report's.
fn about(index: usize, error: Error) -> Error {
    if error.is_input() { Error::Report(index, Box::new(error)) } else { error }
}

/// A sort key for each report. They keep their order, except that a call comes after those nested in it,
/// which were nearer to the model, and a parent span after the calls that it labels.
fn order(reports: &[Report]) -> Vec<(usize, usize)> {
    let mut last_nested = HashMap::new();
    for (index, report) in reports.iter().enumerate() {
        if let Report::Call(call) = report {
            for (parent, height) in call.parents.iter().zip(1..) {
                last_nested.insert(parent, (index, height));
            }
        }
    }
    let key = |(index, report): (usize, &Report)| match report {
        Report::Call(call) => {
            let nested = call.id.as_ref().and_then(|id| last_nested.get(id));
            nested.map_or((index, 0), |&nested| nested.max((index, 0)))
        }
        Report::Excerpt(_) => (index, 0),
        // The later that a span started, the deeper it lies, and its labels come first.
        Report::Parent(span) => {
            (usize::MAX, usize::MAX - span.started_at.map_or(0, |at| at.millis() as usize))
        }
    };
    reports.iter().enumerate().map(key).collect()
}
