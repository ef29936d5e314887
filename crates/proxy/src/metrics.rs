//! What the proxy counts.

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

pub(crate) struct Metrics {
    pub calls: Family<[(&'static str, String); 2], Counter>,
    pub refusals: Family<[(&'static str, u16); 1], Counter>,
    pub open: Gauge,
    pub request_delay: Histogram,
    pub reply_delay: Histogram,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        // From an eighth of a millisecond to four seconds.
        let seconds = || Histogram::new(exponential_buckets(0.000_125, 2.0, 16));
        Self {
            calls: Family::default(),
            refusals: Family::default(),
            open: Gauge::default(),
            request_delay: seconds(),
            reply_delay: seconds(),
        }
    }

    pub(crate) fn register(&self, registry: &mut Registry) {
        let registry = registry.sub_registry_with_prefix("proxy");
        let help = "Model calls that ended, by upstream and outcome";
        registry.register("calls", help, self.calls.clone());
        let help = "Requests that the proxy answered itself";
        registry.register("refusals", help, self.refusals.clone());
        registry.register("open_calls", "Calls that are under way", self.open.clone());
        let help = "Time from a request's last byte until it was on record and sent on";
        registry.register("request_delay_seconds", help, self.request_delay.clone());
        let help = "Time from a reply's last piece until it was on record and sent back";
        registry.register("reply_delay_seconds", help, self.reply_delay.clone());
    }
}
