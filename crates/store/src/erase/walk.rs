//! From what was asked for to one plan for each episode, past the holds.

use std::collections::HashSet;

use astp_context::Uuid;
use ctxseal_db::{Db, EpisodeRow, Waiting};

use super::{
    copies::Copies,
    outcome::Erased,
    plan::{Chosen, Plan, is_erasable},
    request::Erasure,
    waiting,
};
use crate::{
    Error, Result, Selector, Settings,
    holds::{self, Holds},
    read::ids::Located,
};

/// What to erase.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Turns(&'a [Uuid]),
    /// Those that the selector chooses; with a set, only if they are in it.
    Episodes(&'a Selector, Option<&'a HashSet<Uuid>>),
}

struct Walk<'a, F> {
    db: &'a Db,
    erasure: &'a Erasure,
    holds: Holds,
    apply: F,
    erased: Erased,
    copies: Copies,
    /// The waiting calls that were not chosen so far.
    waiting: Vec<Waiting>,
}

/// Has `apply` see each plan that destroys something, unless a hold forbids it.
pub(super) fn walk(
    db: &Db,
    target: Target,
    erasure: &Erasure,
    apply: impl FnMut(Plan) -> Result<()>,
) -> Result<Erased> {
    let mut walk = Walk {
        db,
        erasure,
        holds: Holds::of(db)?,
        apply,
        erased: Erased::default(),
        copies: Copies::default(),
        waiting: waiting::all(db)?,
    };
    match target {
        Target::Turns(ids) => {
            walk.take_waiting(|call| ids.contains(&waiting::id_of(call)))?;
            let mut ids = ids.to_vec();
            ids.retain(|id| !walk.erased.waiting.contains(id));
            for plan in Plan::for_each_episode(db, &ids)? {
                walk.visit(plan)?;
            }
            walk.take_copies(Chosen::ById)?;
        }
        Target::Episodes(selector, among) => {
            walk.episodes(selector, among)?;
            walk.take_copies(Chosen::BySelector)?;
        }
    }
    Ok(walk.erased)
}

impl<F: FnMut(Plan) -> Result<()>> Walk<'_, F> {
    fn episodes(&mut self, selector: &Selector, among: Option<&HashSet<Uuid>>) -> Result<()> {
        let cutoff = self.erasure.older_than.map(|age| age.before_now()).transpose()?;
        if cutoff.is_some() && Settings::of(self.db)?.retention_paused {
            return Err(Error::RetentionPaused);
        }
        let is_shown = |id| among.is_none_or(|among| among.contains(&id));
        let mut has_matched = self.take_waiting(|call| {
            selector.covers_waiting(call)
                && waiting::is_due(call, cutoff)
                && is_shown(waiting::id_of(call))
        })?;
        let db = self.db;
        let episodes: Box<dyn Iterator<Item = _>> = match cutoff {
            Some(cutoff) if selector.is_empty() => Box::new(
                db.episodes_aged_by(cutoff)?.into_iter().map(|key| EpisodeRow::at(db, key)),
            ),
            _ => Box::new(selector.rows(db)?),
        };
        for episode in episodes {
            let episode = episode?;
            has_matched = true;
            if !is_shown(episode.episode_id) {
                continue;
            }
            let mut plan = Plan::of_episode(db, episode.locked(db)?)?;
            if let Some(cutoff) = cutoff {
                plan = plan.up_to(cutoff);
            }
            self.visit(plan)?;
        }
        // A name that matches nothing is a slip, while a span of time may well be empty.
        if !has_matched && selector.has_names() && cutoff.is_none() {
            return Err(Error::NoMatch);
        }
        Ok(())
    }

    fn visit(&mut self, plan: Plan) -> Result<()> {
        if !plan.has_work() {
            self.erased.add(&plan);
            return Ok(());
        }
        let held_by = self.holds.on(self.db, &plan.episode)?;
        if self.erasure.skip_held && !held_by.is_empty() {
            self.erased.held.push(plan.episode.episode_id);
            return Ok(());
        }
        holds::refuse(&plan.episode, held_by)?;
        // A copy has the age of its original, and so is due by itself.
        if plan.chosen != Chosen::ByAge {
            self.copies.add(self.db, &plan)?;
            self.take_waiting(|call| waiting::may_continue(call, &plan.labels))?;
        }
        self.erased.add(&plan);
        (self.apply)(plan)
    }

    /// Lists the waiting calls that are wanted, unless a hold forbids it, and says whether any was.
    fn take_waiting(&mut self, is_wanted: impl Fn(&Waiting) -> bool) -> Result<bool> {
        let wanted = Vec::from_iter(self.waiting.extract_if(.., |call| is_wanted(call)));
        for call in &wanted {
            let held_by = self.holds.on_waiting(call);
            if held_by.is_empty() {
                self.erased.waiting.push(waiting::id_of(call));
            } else if !self.erasure.skip_held {
                return Err(Error::Held(waiting::id_of(call), held_by));
            }
        }
        Ok(!wanted.is_empty())
    }

    /// Takes the copies that were not chosen themselves. A hold on any of them refuses the erasure.
    fn take_copies(&mut self, chosen: Chosen) -> Result<()> {
        let mut copies = self.copies.ids(chosen);
        if copies.is_empty() {
            return Ok(());
        }
        let erased = &mut self.erased;
        let taken = erased.erased.iter().chain(&erased.messages).chain(&erased.gaps_skipped);
        let taken = HashSet::<_>::from_iter(taken);
        copies.retain(|id| !taken.contains(id));
        for mut plan in Plan::for_each_episode(self.db, &copies)? {
            plan.chosen = chosen;
            plan.turns.retain(is_erasable);
            if plan.has_work() {
                holds::refuse(&plan.episode, self.holds.on(self.db, &plan.episode)?)?;
                erased.copies.extend(plan.turns.iter().map(Located::id));
                erased.add(&plan);
                (self.apply)(plan)?;
            }
        }
        for episodes in [&mut erased.episodes, &mut erased.without_session, &mut erased.labels_kept]
        {
            let mut seen = HashSet::new();
            episodes.retain(|episode_id| seen.insert(*episode_id));
        }
        Ok(())
    }
}
