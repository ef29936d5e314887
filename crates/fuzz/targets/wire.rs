//! Fuzzes [`ctxseal_fuzz::wire`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ctxseal_fuzz::wire(bytes));
