//! The public authorities that are known by name. Their roots are trusted by default.

/// A public authority that needs no enrolment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Authority {
    /// What people call it.
    pub name: &'static str,
    /// Where a request is posted.
    pub url: &'static str,
    /// Its root certificate, as PEM.
    pub(crate) root: &'static str,
}

/// Each of them. The crate's README gives the source and the digest of each root.
pub const AUTHORITIES: &[Authority] = &[
    Authority {
        name: "DigiCert",
        url: "http://timestamp.digicert.com",
        root: include_str!("../roots/digicert.pem"),
    },
    Authority {
        name: "Sigstore",
        url: "https://timestamp.sigstore.dev/api/v1/timestamp",
        root: include_str!("../roots/sigstore.pem"),
    },
    Authority {
        name: "FreeTSA",
        url: "https://freetsa.org/tsr",
        root: include_str!("../roots/freetsa.pem"),
    },
];

impl Authority {
    /// The one called `name`, in upper or lower case.
    pub fn named(name: &str) -> Option<&'static Self> {
        AUTHORITIES.iter().find(|authority| authority.name.eq_ignore_ascii_case(name))
    }
}
