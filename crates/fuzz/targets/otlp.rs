//! Fuzzes [`ctxseal_fuzz::otlp`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ctxseal_fuzz::otlp(bytes));
