//! The reader of RFC 3161 time stamps.

use timestamp::{Roots, Token, imprint};

/// The root of the authority that made the seeds. Its key was not kept.
const ROOT: &[u8] = include_bytes!("../seeds/token/root.pem");
/// When it stamped.
const SECONDS: u64 = 1798720426;

/// No bytes make the readers of tokens and roots panic, and none get the seeds' authority to say more
/// than it did: that `seed` existed at one time.
pub fn token(bytes: &[u8]) {
    let _ = Roots::none().add(bytes);
    let Ok(token) = Token::read(bytes) else { return };
    let mut roots = Roots::pinned().clone();
    roots.add(ROOT).expect("the root is a certificate");
    assert!(token.verify(&imprint(b"other"), &roots).is_err());
    assert!(token.verify(&imprint(b"seed"), Roots::pinned()).is_err());
    if let Ok(stamp) = token.verify(&imprint(b"seed"), &roots) {
        assert_eq!((&*stamp.authority, stamp.time.millis() / 1000), ("Seed Authority", SECONDS));
    }
}
