//! ASTP's vectors for reproducibility and trust, each computed from its inputs.

mod anchors;
mod fixture;
mod reproducibility;
mod signal_order;
mod witnesses;
