//! The proxy between a client and an upstream that the test plays itself, byte by byte, on loopback.

mod breaks;
mod bytes;
mod durability;
#[cfg(unix)]
mod env_files;
mod guards;
mod labels;
mod peer;
mod rig;
mod samples;
