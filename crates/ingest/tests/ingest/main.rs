//! Logs and live calls into a real store.

mod calls;
mod erasure;
mod events;
mod fixture;
mod growing;
mod logs;
mod merging;
mod seeded;
