//! Fuzzes [`ctxseal_fuzz::verify`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ctxseal_fuzz::verify(bytes));
