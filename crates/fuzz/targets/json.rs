//! Fuzzes [`ctxseal_fuzz::json`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ctxseal_fuzz::json(bytes));
