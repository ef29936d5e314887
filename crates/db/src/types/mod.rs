//! The rows that a transaction holds in memory, and other plain values. They know no database.

mod episode;
mod history;
mod places;
mod reports;
mod turns;

pub use self::{episode::*, history::*, places::*, reports::*, turns::*};
