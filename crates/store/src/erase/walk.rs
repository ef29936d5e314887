//! From what was asked for to one plan for each episode, past the holds.

use std::collections::HashSet;

use astp_context::Uuid;
use ctxseal_db::Db;

use super::{
    copies,
    holds::{self, Holds},
    outcome::Erased,
    plan::{Chosen, Plan, is_erasable},
    request::Erasure,
};
use crate::{Error, Result, Selector, Settings, read::ids::Located};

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
    /// The copies of the turns that were chosen so far.
    copies: Vec<Uuid>,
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
        copies: Vec::new(),
    };
    match target {
        Target::Turns(ids) => {
            for plan in Plan::for_each_episode(db, ids)? {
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
        let mut has_matched = false;
        for episode in selector.rows(self.db)? {
            let episode = episode?;
            has_matched = true;
            if among.is_some_and(|among| !among.contains(&episode.episode_id)) {
                continue;
            }
            let plan = Plan::of_episode(self.db, episode.locked(self.db)?)?;
            self.visit(cutoff.into_iter().fold(plan, Plan::up_to))?;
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
            self.copies.extend(copies::of(self.db, &plan)?);
        }
        self.erased.add(&plan);
        (self.apply)(plan)
    }

    /// Takes the copies that were not chosen themselves. A hold on any of them refuses the erasure.
    fn take_copies(&mut self, chosen: Chosen) -> Result<()> {
        if self.copies.is_empty() {
            return Ok(());
        }
        let erased = &mut self.erased;
        let taken = erased.erased.iter().chain(&erased.messages).chain(&erased.gaps_skipped);
        let taken = HashSet::<_>::from_iter(taken);
        self.copies.retain(|id| !taken.contains(id));
        for mut plan in Plan::for_each_episode(self.db, &self.copies)? {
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
