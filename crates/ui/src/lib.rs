#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod failure;
mod form;
mod guards;
mod pages;
mod routes;
mod server;
mod sessions;
mod site;
mod visit;

pub use server::{Error, Server};
pub use site::Config;
