//! Fuzzes [`ctxseal_fuzz::logs`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ctxseal_fuzz::logs(bytes));
