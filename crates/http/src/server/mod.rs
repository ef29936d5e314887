//! The guards of a server.

mod body;
mod connections;
mod signal;
mod sites;
mod tokens;

pub use body::read_body;
pub use connections::{Limits, serve};
pub use signal::stop_signal;
pub use sites::Sites;
pub use tokens::{Caller, Tokens};
