//! The command, run as a user runs it.

mod arp;
mod links;
mod main_job;
mod sandbox;
mod tampering;
