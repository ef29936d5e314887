//! The three functions that `page/worker.js` calls. Rust owns every buffer, and reads no raw pointer.
#![expect(unsafe_code, reason = "JavaScript finds these by their unmangled names")]

use std::cell::RefCell;

thread_local! {
    /// The request, then each file that it labels.
    static ARGUMENTS: RefCell<Vec<Vec<u8>>> = RefCell::default();
    static ANSWER: RefCell<String> = RefCell::default();
}

/// Makes room for the next argument, and gives its address for the caller to fill.
#[unsafe(no_mangle)]
extern "C" fn ctxseal_argument(length: usize) -> *mut u8 {
    ARGUMENTS.with_borrow_mut(|arguments| arguments.push_mut(vec![0; length]).as_mut_ptr())
}

/// Takes the arguments, and gives the address of the answer.
#[unsafe(no_mangle)]
extern "C" fn ctxseal_answer() -> *const u8 {
    let arguments = ARGUMENTS.take();
    ANSWER.set(crate::answer(&String::from_utf8_lossy(&arguments[0]), &arguments[1..]));
    ANSWER.with_borrow(|answer| answer.as_ptr())
}

/// The length of that answer.
#[unsafe(no_mangle)]
extern "C" fn ctxseal_answer_length() -> usize {
    ANSWER.with_borrow(String::len)
}
