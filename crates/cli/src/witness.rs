//! `witness`.

use clap::builder::NonEmptyStringValueParser;
use ctxseal_store::WitnessState;
use ctxseal_verifier::{Digest, Expectations, Role};

use crate::{
    app::{App, now},
    error::{About, Result, Status},
    input::Input,
    keys,
    options::one_of,
    output,
    output_file::{self, Output},
    verify,
};

/// Verify one episode's proof and sign it as its witness, or import such signatures
///
/// An episode's witness is a person or firm with a key, and needs no store. It remembers what it signed,
/// and refuses another root of the same episode. The log's witnesses are another thing: see
/// `ctxseal log cosign`.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  ctxseal witness episode.json --key notary.pem --as notary -o witnessed.json
  ctxseal witness witnessed.json --import")]
pub(crate) struct Witness {
    /// The proof of an episode, or of one of its turns
    file: Input,
    /// The witness's private key
    #[arg(long, value_name = "FILE", required_unless_present = "import")]
    key: Option<Input>,
    /// The witness's name, which may not be the episode's author
    #[arg(long = "as", value_name = "NAME", required_unless_present = "import")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// What the witness attests to
    #[arg(long, default_value = "SEAL_WITNESS", value_parser = one_of!(Role))]
    role: Role,
    /// More about that role, signed with it
    #[arg(long, value_name = "TEXT", required_if_eq_any = [("role", "CUSTOM"), ("role", "custom")])]
    role_detail: Option<String>,
    /// Sign only if the proof reaches this root
    #[arg(long, value_name = "HEX", value_parser = verify::root)]
    root: Option<Digest>,
    /// Where to remember what was signed [default: ~/.ctxseal-witness]
    #[arg(long, value_name = "DIR")]
    state: Option<std::path::PathBuf>,
    #[command(flatten)]
    output: Output,
    /// Take the proof's witness records into the store, so that later proofs carry them
    #[arg(long, conflicts_with_all = ["key", "name", "role", "role_detail", "state", "output"])]
    import: bool,
}

impl Witness {
    pub(crate) fn run(self, app: &App) -> Result<Status> {
        let document = self.file.named(Input::text)?;
        let expectations = Expectations::new().roots(self.root);
        let (Some(key), Some(name)) = (&self.key, &self.name) else {
            return self.file.named(|file| import(app, file, &document, &expectations));
        };
        let output = self.output.updating(self.file.path_or_stdin());
        let mut signer = ctxseal_verifier::Witness::new(name, keys::private(key)?).role(self.role);
        if let Some(detail) = &self.role_detail {
            signer = signer.detail(detail);
        }
        let signed = ctxseal_verifier::witness(&document, &expectations, &signer, now()?)
            .about(&self.file)?;
        let claim = &signed.record.claim;
        let fingerprint = signed.record.public_key_fingerprint;
        let folder = self.state.or_else(WitnessState::usual_folder);
        let folder = folder.ok_or("you have no home folder, so give --state")?;
        output_file::protect(&folder);
        output.check()?;
        WitnessState::new(&folder).remember(&signed.record).about(folder.display())?;
        output.json_from(signed.is_secret, |out| {
            Ok(write!(out, "{}", signed.document.trim_end())?)
        })?;
        output::note(format_args!("witnessed root {} of episode {}", claim.root, claim.node_id));
        output::note(format_args!("the key's fingerprint is {fingerprint}"));
        Ok(Status::Done)
    }
}

fn import(app: &App, file: &Input, document: &str, expectations: &Expectations) -> Result<Status> {
    let verdict = ctxseal_verifier::verify(document, expectations)?;
    if !verdict.ok() {
        return verify::show(app, file, &verdict, false);
    }
    let records = Vec::from_iter(verdict.witnesses().iter().map(|valid| valid.record().clone()));
    if records.is_empty() {
        return Err("it carries no witness record".into());
    }
    let mut store = app.store()?;
    let added = store.add_witnesses(&records)?;
    let status = store.episode(records[0].claim.node_id)?.status;
    let counts = serde_json::json!({"added": added, "already_held": records.len() - added, "status": status});
    app.report_members(&counts).map(|()| Status::Done)
}
