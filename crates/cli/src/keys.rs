//! `keygen`, and reading key files.

use std::{
    fs::{self, OpenOptions},
    io::Write,
    path::{Path, PathBuf},
};

use attested_context::{PublicKey, SigningKey, key};
use serde_json::json;
use zeroize::Zeroizing;

use crate::{
    app::App,
    error::{About, Result},
    input::Input,
};

/// Make an Ed25519 key pair, for an issuer or an episode's witness
///
/// The private key is PKCS#8 PEM that only you can read. No file is ever overwritten.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal keygen issuer.pem")]
pub(crate) struct Keygen {
    /// Where the private key goes
    #[arg(required_unless_present = "output")]
    file: Option<PathBuf>,
    /// The same as FILE
    #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
    output: Option<PathBuf>,
    /// Where the public key goes [default: FILE.pub]
    #[arg(long, value_name = "FILE")]
    public: Option<PathBuf>,
    /// Write the public key as a JWK, not as PEM
    #[arg(long)]
    jwk: bool,
    /// The issuer that the JWK is good for
    #[arg(long, requires = "jwk", value_name = "NAME")]
    issuer: Option<String>,
}

impl Keygen {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let private_file = self.file.or(self.output).unwrap_or_default();
        if private_file.as_os_str() == "-" || self.public.as_deref() == Some(Path::new("-")) {
            return Err("keys go to files, never to standard output".into());
        }
        let public_file = self.public.unwrap_or_else(|| private_file.with_added_extension("pub"));
        if public_file.exists() || public_file == private_file {
            return Err("the file exists, and a key never overwrites one")
                .about(public_file.display());
        }
        let mut secret = Zeroizing::new([0; 32]);
        getrandom::fill(&mut *secret).map_err(|error| error.to_string())?;
        let private = SigningKey::from_bytes(&secret);
        let mut public = PublicKey::from(private.verifying_key());
        if let Some(issuer) = &self.issuer {
            public = public.for_issuer(issuer);
        }
        create(&private_file, true, &key::private_to_pem(&private))?;
        let public_text =
            if self.jwk { format!("{:#}\n", public.to_jwk()) } else { public.to_pem() };
        // A private key left behind would stand in the way of a second try.
        create(&public_file, false, &public_text)
            .inspect_err(|_| drop(fs::remove_file(&private_file)))?;

        let files = json!({
            "private_key": private_file.display().to_string(),
            "public_key": public_file.display().to_string(),
            "fingerprint": fingerprint(private.verifying_key()),
        });
        let mut json = files.clone();
        json["jwk"] = json!(public.to_jwk());
        app.report(&json, |report| report.members(&files))
    }
}

/// How a witness record names a key (ASTP §16.4.3).
pub(crate) fn fingerprint(key: impl AsRef<[u8]>) -> encoding::Digest {
    encoding::sha3(key)
}

/// Writes a file that must not exist yet, and leaves none if that fails.
fn create(path: &Path, secret: bool, text: &str) -> Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if secret { 0o600 } else { 0o666 });
    let written = options.write(true).create_new(true).open(path).and_then(|mut file| {
        let written = file.write_all(text.as_bytes()).and_then(|()| file.sync_all());
        written.inspect_err(|_| drop(fs::remove_file(path)))
    });
    written.about(path.display())
}

pub(crate) fn private(file: &Input) -> Result<SigningKey> {
    file.named(|file| Ok(key::private_from_pem(key::text(&Zeroizing::new(file.bytes()?))?)?))
}

pub(crate) fn public(file: &Input) -> Result<PublicKey> {
    file.named(|file| Ok(key::text(&file.bytes()?)?.parse()?))
}
