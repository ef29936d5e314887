//! A scratch folder to run the command in.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

/// The entry of the sample that holds an address.
pub(crate) const ADDRESS: &str = "add7e550";
pub(crate) const ERASE: &str = "erase --authority GDPR-Art17 --request dsr-7 --by desk";

/// The folder, the variables that each command gets, and their home folder.
pub(crate) struct Sandbox(TempDir, Vec<(&'static str, String)>, TempDir);

impl Sandbox {
    /// A folder that holds a copy of the samples.
    pub(crate) fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap(), Vec::new(), TempDir::new().unwrap());
        for sample in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/samples"))
            .unwrap()
            .map(Result::unwrap)
        {
            fs::copy(sample.path(), sandbox.0.path().join(sample.file_name())).unwrap();
        }
        sandbox
    }

    /// The same, with the sample sealed. Returns its episode and root too.
    pub(crate) fn sealed() -> (Self, String, String) {
        let sandbox = Self::new();
        let episode = &sandbox.json("record refund.jsonl --seal all_external")["episodes"][0];
        (sandbox, text(&episode["episode_id"]), text(&episode["episode_root_hash"]))
    }

    pub(crate) fn with(mut self, variable: &'static str, value: &str) -> Self {
        self.1.push((variable, value.into()));
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn home(&self) -> &std::path::Path {
        self.2.path()
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `ctxseal` with the words of `arguments`.
    pub(crate) fn command(&self, arguments: impl AsRef<str>) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ctxseal"));
        command
            .current_dir(&self.0)
            .env_remove("CTXSEAL_STORE")
            .env("HOME", self.home())
            .envs(self.1.clone())
            .args(arguments.as_ref().split(' ').filter(|word| !word.is_empty()));
        command
    }

    /// The same under `ulimit`, where a write past the size limit fails and does not kill.
    pub(crate) fn limited(&self, limit: &str, arguments: &str) -> Command {
        let (inner, mut command) = (self.command(arguments), Command::new("sh"));
        command.args(["-c", &format!(r#"trap "" XFSZ; ulimit {limit} && exec "$0" "$@""#)]);
        command.current_dir(&self.0).env_remove("CTXSEAL_STORE").env("RAYON_NUM_THREADS", "2");
        command.env("HOME", self.home()).arg(inner.get_program()).args(inner.get_args());
        command
    }

    /// Requires the exit status, and returns standard output and standard error.
    #[track_caller]
    pub(crate) fn exits(&self, status: i32, arguments: impl AsRef<str>) -> (String, String) {
        let Output { status: actual, stdout, stderr } = self.command(&arguments).output().unwrap();
        let (stdout, stderr) =
            (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        assert_eq!(actual.code(), Some(status), "{}\n{stdout}{stderr}", arguments.as_ref());
        (stdout, stderr)
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: impl AsRef<str>) -> String {
        self.exits(0, arguments).0
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: impl AsRef<str>) -> Value {
        serde_json::from_str(&self.ok(format!("--json {}", arguments.as_ref()))).unwrap()
    }

    /// Requires the exit status and a message, and that the store is left exactly as it was.
    #[track_caller]
    pub(crate) fn refuses(&self, status: i32, arguments: impl AsRef<str>, message: &str) {
        let before = self.store_bytes();
        let (_, stderr) = self.exits(status, arguments);
        assert!(stderr.contains(message), "{stderr}");
        assert!(self.store_bytes() == before, "the store changed");
    }

    /// The codes of the failures of a verification that must fail.
    #[track_caller]
    pub(crate) fn failures(&self, arguments: impl AsRef<str>) -> Vec<String> {
        let (stdout, _) = self.exits(1, format!("--json verify {}", arguments.as_ref()));
        codes(&serde_json::from_str::<Value>(&stdout).unwrap()["failures"])
    }

    /// The bytes of every file of the store, and then what each zstd frame among them holds.
    pub(crate) fn store_bytes(&self) -> Vec<u8> {
        let files = fs::read_dir(self.path(".ctxseal")).into_iter().flatten();
        unpacked(
            files.map(|file| fs::read(file.unwrap().path()).unwrap()).collect::<Vec<_>>().concat(),
        )
    }

    pub(crate) fn store_holds(&self, marker: &str) -> bool {
        memchr::memmem::find(&self.store_bytes(), marker.as_bytes()).is_some()
    }
}

#[track_caller]
pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}

pub(crate) fn codes(findings: &Value) -> Vec<String> {
    findings.as_array().unwrap().iter().map(|finding| text(&finding["code"])).collect()
}

pub(crate) fn has(findings: &Value, code: &str) -> bool {
    codes(findings).iter().any(|listed| listed == code)
}

/// `bytes`, and then what each zstd frame among them holds.
pub(crate) fn unpacked(bytes: Vec<u8>) -> Vec<u8> {
    let mut all = bytes.clone();
    for start in memchr::memmem::find_iter(&bytes, &[0x28, 0xb5, 0x2f, 0xfd]) {
        let frame =
            zstd::Decoder::with_dictionary(&bytes[start..], ctxseal_db::CONTENT_PHRASES).unwrap();
        let _cut_short = std::io::Read::read_to_end(&mut frame.single_frame(), &mut all);
    }
    all
}
