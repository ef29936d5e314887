#![cfg_attr(feature = "server", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "server"), doc = "The HTTP client that ctxseal's commands share.")]
#![forbid(unsafe_code)]

#[cfg(feature = "client")]
mod client;
#[cfg(any(feature = "client", feature = "server"))]
mod crypto;
#[cfg(feature = "server")]
mod server;

#[cfg(feature = "client")]
pub use client::{client, client_tls, post, post_bytes};
#[cfg(feature = "server")]
pub use server::{
    Denied, Holder, Limits, Listener, Role, Sites, Tls, Tokens, TokensError, bearer, read_body,
    serve, stop_signal,
};
