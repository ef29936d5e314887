//! `-o` destroys nothing, and writes a file whole or not at all.

use std::{
    fs::{self, File, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use crate::sandbox::{ADDRESS, Sandbox};

fn with_a_proof() -> (Sandbox, String) {
    let (sandbox, episode, _) = Sandbox::sealed();
    sandbox.ok(format!("export {episode} -o record.json"));
    sandbox.ok("keygen notary.pem");
    (sandbox, episode)
}

#[track_caller]
fn leaves_alone(sandbox: &Sandbox, arguments: &str, file: &str, message: &str) {
    let before = sandbox.read(file);
    sandbox.refuses(2, format!("{arguments} -o {file}"), message);
    assert_eq!(sandbox.read(file), before);
}

#[test]
fn no_input_is_overwritten_under_any_name() {
    let (sandbox, _) = with_a_proof();
    symlink("notary.pem.pub", sandbox.path("alias")).unwrap();
    let report = "report record.json --key notary.pem.pub --content refund-policy.md";
    for file in ["record.json", "./record.json", "notary.pem.pub", "alias", "refund-policy.md"] {
        leaves_alone(&sandbox, report, file, "it is an input");
    }
    let piped = File::open(sandbox.path("record.json")).unwrap();
    let output = sandbox.command("report - -o record.json").stdin(piped).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    sandbox.ok("verify record.json");
}

#[test]
fn no_private_key_is_overwritten_though_the_command_does_not_read_it() {
    let (sandbox, episode) = with_a_proof();
    sandbox.write("noted.pem", format!("The notary's key\r\n{}", sandbox.read("notary.pem")));
    sandbox.write("key.jwk", r#"{"kty":"OKP","crv":"Ed25519","x":"","d":""}"#);
    for file in ["notary.pem", "noted.pem", "key.jwk"] {
        leaves_alone(&sandbox, &format!("export {episode}"), file, "private key");
    }
}

#[test]
fn no_link_leads_the_output_into_a_store() {
    let (sandbox, episode) = with_a_proof();
    symlink(".ctxseal/ctxseal.db", sandbox.path("database")).unwrap();
    symlink("database", sandbox.path("twice")).unwrap();
    symlink(".ctxseal/ctxseal.db-wal", sandbox.path("dangling")).unwrap();
    for file in ["database", "twice", "dangling", ".ctxseal/setup.lock"] {
        sandbox.refuses(2, format!("report record.json -o {file}"), "a store's own files");
    }

    fs::rename(sandbox.path(".ctxseal/ctxseal.db"), sandbox.path("elsewhere")).unwrap();
    symlink("../elsewhere", sandbox.path(".ctxseal/ctxseal.db")).unwrap();
    sandbox.refuses(2, format!("export {episode} -o elsewhere"), "it is an input");
    fs::hard_link(sandbox.path("elsewhere"), sandbox.path("twin")).unwrap();
    sandbox.ok(format!("export {episode} -o twin"));
    sandbox.ok("check");
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_no_other() {
    let (sandbox, _) = with_a_proof();
    let files = || fs::read_dir(sandbox.path("")).unwrap().count();
    let before = (sandbox.read("record.json"), files());
    for target in ["record.json", "new.json"] {
        let witness = format!("witness record.json --key notary.pem --as notary -o {target}");
        let output = sandbox.limited("-f 1", &witness).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        assert_eq!((sandbox.read("record.json"), files()), before);
    }
    assert!(!sandbox.limited("-f 0", "keygen new.pem").output().unwrap().status.success());
    assert_eq!(files(), before.1);
}

#[test]
fn a_command_that_cannot_run_leaves_a_good_report() {
    let (sandbox, _) = with_a_proof();
    sandbox.ok("report record.json -o report.html");
    leaves_alone(&sandbox, "report record.json --key mistyped.pub", "report.html", "mistyped.pub");
    leaves_alone(&sandbox, "report refund-policy.md", "report.html", "refund-policy.md");
}

#[test]
fn a_secret_is_owner_only_whatever_was_there_and_a_link_stays_a_link() {
    let (sandbox, _) = with_a_proof();
    let mode = || sandbox.path("record.json").metadata().unwrap().permissions().mode() & 0o777;
    symlink("record.json", sandbox.path("link")).unwrap();
    fs::set_permissions(sandbox.path("record.json"), Permissions::from_mode(0o664)).unwrap();
    sandbox.ok(format!("prove {ADDRESS} -o link"));
    assert_eq!(mode(), 0o664);
    sandbox.ok(format!("prove {ADDRESS} --reveal -o link"));
    assert_eq!(mode(), 0o600);
    assert!(sandbox.path("link").is_symlink());
    assert_eq!(
        sandbox.ok(format!("prove {ADDRESS} --reveal -o /dev/stdout")),
        sandbox.read("link")
    );
}
