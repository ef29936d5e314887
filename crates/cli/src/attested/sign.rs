use anyhow::{Result, bail};
use attested_context::{Bundle, Issuer, Policy, Source};
use encoding::json;

use crate::{
    app::now,
    input::Input,
    keys::{self, Extension},
    output::Output,
};

/// Sign a bundle, and write the tool result
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal attested sign account.json --source crm --key issuer.pem --issuer https://context.example"
)]
pub(crate) struct Sign {
    /// A bundle, {"context": …, "provenance": […]}; or with --source, the context alone
    file: Input,
    /// The issuer's private key
    #[arg(long, value_name = "FILE")]
    key: Input,
    /// The issuer's name, usually a URL
    #[arg(long, value_name = "NAME")]
    issuer: String,
    /// Give every member of FILE this source, retrieved now
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// Sign only what lies at these JSON pointers [default: everything]
    #[arg(long, value_name = "POINTER", default_value = "", hide_default_value = true)]
    allow: Vec<String>,
    /// Withhold what lies at these
    #[arg(long, value_name = "POINTER")]
    deny: Vec<String>,
    #[command(flatten)]
    extension: Extension,
    #[command(flatten)]
    output: Output,
}

impl Sign {
    pub(super) fn run(self) -> Result<()> {
        let issuer = Issuer::new(&self.issuer, keys::private(&self.key)?)?
            .extension_id(&self.extension.extension_id);
        let policy = self
            .deny
            .iter()
            .fold(self.allow.iter().fold(Policy::new(), Policy::allow), Policy::deny);
        let bundle = self.file.named(|file| {
            let (value, mut bundle) = (json::parse(&file.text()?)?, Bundle::new());
            match &self.source {
                Some(name) => _ = bundle.add("", value, Source::new(name, now()?))?,
                None if value.get("provenance").is_none() => {
                    bail!("it has no `provenance`; to sign it as context, name its --source")
                }
                None => bundle = Bundle::try_from(&value)?,
            }
            Ok(policy.apply(&bundle)?)
        })?;
        self.output.document(false, &issuer.sign(&bundle, now()?)?)
    }
}
