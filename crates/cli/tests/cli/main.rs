//! The command, run as a user runs it.

mod arp;
mod attested;
mod conformance;
mod conversations;
mod cosigning;
mod crashes;
mod evidence;
mod evidence_page;
mod limits;
mod links;
mod log;
mod main_job;
mod mutation;
mod output_files;
mod postgres;
mod privacy;
mod sandbox;
mod serve;
mod served;
mod server;
mod stamps;
mod store_files;
mod tampering;
mod text;
