//! `attested sign`.

use attested_context::{Bundle, Issuer, Policy, Source};
use encoding::json;

use crate::{app::now, error::Result, input::Input, keys, options::Extension, output_file::Output};

/// Sign a bundle, and write the tool result
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    ctxseal attested sign account.json --source crm --key issuer.pem --issuer https://context.example")]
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
        let allowed = self.allow.iter().fold(Policy::new(), Policy::allow);
        let policy = self.deny.iter().fold(allowed, Policy::deny);
        let bundle = self.file.named(|file| {
            let value = json::parse(&file.text()?)?;
            let mut bundle = Bundle::new();
            if let Some(name) = &self.source {
                bundle.add("", value, Source::new(name, now()?))?;
            } else if value.get("provenance").is_some() {
                bundle = Bundle::try_from(&value)?;
            } else {
                return Err(
                    "it has no `provenance`; to sign it as context, name its --source".into()
                );
            }
            Ok(policy.apply(&bundle)?)
        })?;
        self.output.document(false, &issuer.sign(&bundle, now()?)?)
    }
}
