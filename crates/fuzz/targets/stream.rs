//! Fuzzes [`ctxseal_fuzz::stream`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ctxseal_fuzz::stream(bytes));
