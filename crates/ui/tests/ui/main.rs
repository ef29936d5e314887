//! The web interface over HTTP. The tests in a browser are `xtask/interop/browser/test_ui.py`.

mod access;
mod fixture;
mod tasks;
