//! libpq's options for TLS, and the files that it looks for in `~/.postgresql`.

use std::{
    env,
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{ClientConfig, SupportedProtocolVersion, pki_types::pem::PemObject, version};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    certificates::{Roots, Verifier},
    options::{Options, refuse},
};
use crate::Result;

encoding::vocabulary! {
    /// The values of `sslmode`.
    Mode {
        Disable = "disable",
        Allow = "allow",
        Prefer = "prefer",
        Require = "require",
        VerifyCa = "verify-ca",
        VerifyFull = "verify-full",
    }
}

/// The value of `sslrootcert` that stands for the operating system's roots.
const SYSTEM: &str = "system";
const ONLY_TLS_1_3: &[&SupportedProtocolVersion] = &[&version::TLS13];

pub(super) struct Tls {
    mode: Mode,
    versions: &'static [&'static SupportedProtocolVersion],
    roots: Option<PathBuf>,
    revocations: Option<PathBuf>,
    /// The client's certificate and its key.
    identity: Option<(PathBuf, PathBuf)>,
}

impl Tls {
    pub(super) fn of(options: &mut Options) -> Result<Self> {
        let roots = file(options, "sslrootcert", "root.crt");
        let uses_system = roots.as_deref() == Some(Path::new(SYSTEM));
        let modes = "is one of disable, allow, prefer, require, verify-ca and verify-full";
        let mode = match options.take("sslmode") {
            Some(mode) => mode.parse().map_err(|_| refuse("sslmode", modes))?,
            None if uses_system => Mode::VerifyFull,
            None => Mode::Prefer,
        };
        let roots = match (mode, roots) {
            (Mode::Disable, _) => None,
            (Mode::VerifyFull, roots) => roots.or_else(|| Some(SYSTEM.into())),
            // Anyone can get a certificate from a public root, so only the name tells the server.
            _ if uses_system => {
                return Err(refuse("sslrootcert", "can be system only under verify-full"));
            }
            (Mode::VerifyCa, None) => {
                return Err(refuse("sslrootcert", "is needed under verify-ca"));
            }
            (_, roots) => roots,
        };
        let oldest = options.take("ssl_min_protocol_version").map(|name| name.to_lowercase());
        let versions = match oldest.as_deref() {
            None | Some("tlsv1" | "tlsv1.1" | "tlsv1.2") => rustls::DEFAULT_VERSIONS,
            Some("tlsv1.3") => ONLY_TLS_1_3,
            Some(_) => return Err(refuse("ssl_min_protocol_version", "is TLSv1.2 or TLSv1.3")),
        };
        if !matches!(options.take("gssencmode").as_deref(), None | Some("disable" | "prefer")) {
            let why = "can only be disable or prefer: GSSAPI is not supported";
            return Err(refuse("gssencmode", why));
        }
        let certificate =
            file(options, "sslcert", "postgresql.crt").filter(|_| mode != Mode::Disable);
        let key = file(options, "sslkey", "postgresql.key");
        if certificate.is_some() && key.is_none() {
            return Err(refuse("sslkey", "is needed beside a client certificate"));
        }
        let revocations = file(options, "sslcrl", "root.crl");
        Ok(Self { mode, versions, roots, revocations, identity: certificate.zip(key) })
    }

    /// How to ask for TLS, and how to ask again if that fails.
    pub(super) fn attempts(&self) -> &'static [SslMode] {
        match self.mode {
            Mode::Disable => &[SslMode::Disable],
            Mode::Allow => &[SslMode::Disable, SslMode::Require],
            Mode::Prefer => &[SslMode::Prefer, SslMode::Disable],
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => &[SslMode::Require],
        }
    }

    pub(super) fn connector(&self) -> io::Result<MakeRustlsConnect> {
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds far faster"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = Verifier {
            roots: self.roots.as_deref().map(|path| self.read_roots(path)).transpose()?,
            checks_name: self.mode == Mode::VerifyFull,
            provider: provider.clone(),
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(self.versions)
            .map_err(io::Error::other)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match &self.identity {
            Some((certificate, key)) => builder
                .with_client_auth_cert(
                    read(certificate, "certificate")?,
                    read(key, "unencrypted key")?.remove(0),
                )
                .map_err(|error| io::Error::other(format!("{}: {error}", certificate.display())))?,
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"postgresql".into()];
        Ok(MakeRustlsConnect::new(config))
    }

    fn read_roots(&self, path: &Path) -> io::Result<Roots> {
        let certificates = if path == SYSTEM {
            rustls_native_certs::load_native_certs().certs
        } else {
            read(path, "certificate")?
        };
        let revocations = self.revocations.as_deref().map(|path| read(path, "revocation list"));
        Ok(Roots { certificates, revocations: revocations.transpose()?.unwrap_or_default() })
    }
}

/// The file that an option names, or else its default, if that exists.
fn file(options: &mut Options, name: &str, default: &str) -> Option<PathBuf> {
    let default = env::home_dir().map(|home| home.join(".postgresql").join(default));
    options.take(name).map(PathBuf::from).or(default.filter(|path| path.exists()))
}

/// All things of one `kind` in a PEM file. There is at least one.
fn read<T: PemObject>(path: &Path, kind: &str) -> io::Result<Vec<T>> {
    let refuse = |why: String| io::Error::other(format!("{}: {why}", path.display()));
    let text = File::open(path).and_then(|file| io::read_to_string(encoding::decode(file)));
    let text = zeroize::Zeroizing::new(text.map_err(|error| refuse(error.to_string()))?);
    let found = T::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>();
    let found = found.map_err(|error| refuse(error.to_string()))?;
    if found.is_empty() {
        return Err(refuse(format!("it holds no {kind} in PEM")));
    }
    Ok(found)
}
