//! `attested capture`.

use std::{env, path::PathBuf};

use serde_json::json;

use crate::{
    app::App,
    error::{About, Result},
    input::Input,
    keys,
    options::Extension,
    output_file::Output,
};

/// Capture the seven documents of a transcript from a running server
///
/// Tokens come from the environment, so that no process list shows them, and are never written.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    CTXSEAL_ADMIN_TOKEN=… ctxseal attested capture http://127.0.0.1:8750/mcp -o transcript")]
pub(crate) struct Capture {
    /// The server's MCP endpoint
    url: String,
    /// The folder to write; call-full.json will hold the admin's whole context
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The variable that holds the admin audience's token
    #[arg(long, value_name = "VARIABLE", default_value = "CTXSEAL_ADMIN_TOKEN")]
    admin_token_env: String,
    /// The variable that holds the public audience's, if that is not anonymous
    #[arg(long, value_name = "VARIABLE")]
    public_token_env: Option<String>,
    /// The context tool [default: the first that public is shown]
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Its arguments
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = encoding::json::parse)]
    arguments: encoding::json::Value,
    /// The admin-only tool [default: the first that only admin is shown]
    #[arg(long, value_name = "NAME")]
    admin_tool: Option<String>,
    /// The issuer's JWK [default: the one in the server's discovery]
    #[arg(long, value_name = "FILE")]
    key: Option<Input>,
    #[command(flatten)]
    extension: Extension,
}

impl Capture {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let token = |variable: &str| match env::var(variable) {
            Ok(token) => Ok(token.trim().to_owned()),
            Err(_) => Err(format!("set {variable} to the bearer token")),
        };
        let capture = ctxseal_mcp::Capture {
            url: self.url,
            admin_token: token(&self.admin_token_env)?,
            public_token: self.public_token_env.as_deref().map(token).transpose()?,
            tool: self.tool,
            arguments: self.arguments,
            admin_tool: self.admin_tool,
            key: self.key.as_ref().map(keys::public).transpose()?,
            extension_id: self.extension.extension_id,
        };
        let transcript = capture.run()?;

        let folder = self.output.display().to_string();
        std::fs::create_dir_all(&self.output).about(&folder)?;
        let file = |name| Output::to(self.output.join(name));
        for (name, _) in transcript.files() {
            file(name).check()?;
        }
        for (name, document) in transcript.files() {
            file(name).document(true, document)?;
        }
        app.report(&json!({"transcript": folder}), |report| {
            report.line(format_args!("Captured seven documents in {folder}"))
        })
    }
}
