//! The command, run as a user runs it.

mod arp;
mod attested;
mod evidence;
mod links;
mod main_job;
mod sandbox;
mod server;
mod tampering;
