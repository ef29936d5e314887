//! The store's secret, for keyed hashes. It is the same on every host, and in every backup.

use encoding::Digest;
use zeroize::Zeroizing;

use crate::{
    Db, Result,
    driver::Sealed,
    formats::unreadable,
    sql::{Sql, Table, table},
};

/// The table has one row.
const NAME: Digest = Digest([0; 32]);

struct SecretRow {
    name: Digest,
    master: i64,
    sealed: Vec<u8>,
}
table!(SecretRow in "store_secret" { name, master, sealed });

impl Db {
    /// The secret. PostgreSQL's server has it only encrypted.
    pub fn secret(&self) -> Result<&[u8; 32]> {
        if let Some(secret) = self.secret.get() {
            return Ok(secret);
        }
        let SecretRow { name, master, sealed } =
            self.select("", &[])?.pop().ok_or_else(unreadable)?;
        let bytes =
            Zeroizing::new(self.driver.open(SecretRow::NAME, name, &Sealed { master, sealed })?);
        let secret: [u8; 32] = bytes.as_slice().try_into().or(Err(unreadable()))?;
        Ok(self.secret.get_or_init(|| secret.into()))
    }

    /// Gives a store its secret, before anything has used one.
    pub(crate) fn set_secret(&self, secret: &[u8; 32]) -> Result<()> {
        for SecretRow { master, sealed, .. } in self.select("", &[])? {
            self.driver.discard(&Sealed { master, sealed })?;
        }
        let Sealed { master, sealed } = self.driver.seal(SecretRow::NAME, NAME, secret)?;
        self.upsert(&SecretRow { name: NAME, master, sealed }, "name")
    }
}
