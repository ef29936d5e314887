//! Fuzzes [`ctxseal_fuzz::tlog`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ctxseal_fuzz::tlog(bytes));
