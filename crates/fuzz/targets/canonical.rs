//! Fuzzes [`ctxseal_fuzz::canonical`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ctxseal_fuzz::canonical(bytes));
