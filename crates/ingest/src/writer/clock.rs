use std::{io, time::SystemTime};

use crate::{error::Result, store::astp_context::Timestamp};

pub(super) fn now() -> Result<Timestamp> {
    SystemTime::now()
        .try_into()
        .map_err(|_| io::Error::other("the system clock is before 1970").into())
}
