//! The guards of a server.

mod activity;
mod body;
mod connections;
mod roles;
mod signal;
mod sites;
mod tls;
mod tokens;

pub use body::read_body;
pub use connections::{Limits, Listener, serve};
pub use roles::{Holder, Role};
pub use signal::stop_signal;
pub use sites::Sites;
pub use tls::Tls;
pub use tokens::{Denied, Tokens, TokensError, bearer};
