use ctxseal_agent_logs::{
    Options,
    otel::{Export, Records, Signal},
};

use crate::logs::is_sound;

/// In either encoding, each call is sound, and is the same after it has waited as a line and its request
/// was sent again.
pub fn otlp(bytes: &[u8]) {
    for signal in [Signal::Traces, Signal::Logs] {
        for export in [Export::from_json(bytes, signal), Export::from_protobuf(bytes, signal)]
            .into_iter()
            .flatten()
        {
            assert_eq!(export.rejected > 0, export.rejection.is_some());
            for records in &export.calls {
                holds_of(records);
            }
        }
    }
}

fn holds_of(records: &Records) {
    let reading = records.read(&Options::default());
    is_sound(&reading.call);
    let mut kept = Records::from_line(&records.to_line()).expect("its own line");
    assert!(kept.is_same_call(records));
    kept.absorb(records.clone());
    assert_eq!((kept.id(), kept.awaits()), (records.id(), records.awaits()));
    assert_eq!(kept.read(&Options::default()), reading);
}
