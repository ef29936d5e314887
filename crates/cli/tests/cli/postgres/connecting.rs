//! Passwords, TLS, and a server that goes away.

use std::{fs, process::Command, thread, time::Duration};

use ctxseal_store::{Error, Posture};
use scratch_postgres::PASSWORD;

use super::Site;
use crate::{
    sandbox::Sandbox,
    served::{Served, assert_holds_each_once, conversation, post},
};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_password_may_be_in_the_environment_and_is_never_printed() {
    let site = Site::new(&[]);
    let (url, sandbox) = (site.database.url(), &site.sandbox);
    let bare = url.replace(&format!(":{PASSWORD}"), "");
    let mut printed = vec![sandbox.exits(0, "list"), sandbox.exits(0, "init")];
    sandbox.refuses(2, format!("--store {bare} list"), "password");
    let mut listed = sandbox.command(format!("--store {bare} list"));
    assert!(listed.env("PGPASSWORD", PASSWORD).output().unwrap().status.success());

    printed.extend(["--help", "config", "--json check"].map(|command| sandbox.exits(0, command)));
    printed.extend(["init", "lsit", "list --limit many"].map(|command| sandbox.exits(2, command)));
    for wrong in [
        url.replace(PASSWORD, &format!("{PASSWORD}-mistyped")),
        url.replace("store_", "absent_"),
        url.replace('@', "/"),
        url.replace("postgres:", "posgres:"),
        format!("{url}?colour=blue"),
        format!("{url}?sslmode=always"),
        format!("{bare}&password={PASSWORD}"),
        format!("Host=127.0.0.1;Port={};Password={PASSWORD}", site.server.port()),
    ] {
        printed.push(sandbox.exits(2, format!("--store {wrong} record refund.jsonl")));
    }
    for misplaced in ["list", "backup", "restore --new-log", "log export", "record", ""] {
        printed.push(sandbox.exits(2, format!("{misplaced} {url}")));
    }
    assert!(!format!("{printed:?}").contains(PASSWORD), "{printed:#?}");
}

/// Makes `NAME.key` and `NAME.crt`, a certificate for `localhost`.
pub(super) fn certify(sandbox: &Sandbox, name: &str, options: &str) {
    let arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
         -keyout {name}.key -out {name}.crt -addext subjectAltName=DNS:localhost {options}"
    );
    openssl(sandbox, &arguments);
}

pub(super) fn openssl(sandbox: &Sandbox, arguments: &str) {
    let mut openssl = Command::new("openssl");
    let made = openssl.args(arguments.split_whitespace()).current_dir(sandbox.path("")).output();
    assert!(made.as_ref().unwrap().status.success(), "{made:?}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_sslmode_checks_what_it_promises() {
    let site = Site::new(&["include_if_exists = 'tls.conf'"]);
    let (sandbox, server) = (&site.sandbox, &site.server);
    let list = |host: &str, options: &str| {
        format!("--store {}?{options} list", site.database.url().replace("127.0.0.1", host))
    };
    sandbox.ok("init");
    sandbox.refuses(2, list("localhost", "sslmode=require"), "TLS");

    certify(sandbox, "root", "");
    certify(sandbox, "other", "");
    certify(sandbox, "server", "-CA root.crt -CAkey root.key -addext basicConstraints=CA:false");
    for name in ["server.crt", "server.key"] {
        server.write(name, &fs::read(sandbox.path(name)).unwrap()).unwrap();
    }
    server.write("tls.conf", b"ssl = on").unwrap();
    server.write("pg_hba.conf", b"hostssl all all 127.0.0.1/32 trust").unwrap();
    server.kill().and_then(|()| server.start()).unwrap();

    sandbox.write(
        "resaved.crt",
        format!("\u{feff}{}", sandbox.read("root.crt").replace('\n', "\r\n")),
    );
    for (host, options) in [
        ("127.0.0.1", ""),
        ("127.0.0.1", "sslmode=require"),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert=root.crt"),
        ("localhost", "sslmode=verify-full&sslrootcert=root.crt"),
        ("localhost", "sslmode=verify-full&sslrootcert=resaved.crt"),
    ] {
        sandbox.ok(list(host, options));
    }
    for (host, options, why) in [
        ("localhost", "sslmode=disable", "no encryption"),
        ("localhost", "sslmode=verify-full", "certificate"),
        ("localhost", "sslmode=require&sslrootcert=other.crt", "certificate"),
        ("localhost", "sslmode=verify-ca&sslrootcert=other.crt", "certificate"),
        ("localhost", "sslmode=verify-ca&sslrootcert=root.key", "no certificate"),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert=root.crt", "not valid for name"),
    ] {
        sandbox.refuses(2, list(host, options), why);
    }

    // As in PostgreSQL's manual. Before OpenSSL 3.2 this gives a certificate of version 1.
    openssl(sandbox, "req -new -key server.key -subj /CN=localhost -out plain.csr");
    openssl(sandbox, "x509 -req -in plain.csr -CA root.crt -CAkey root.key -out plain.crt");
    server.write("server.crt", &fs::read(sandbox.path("plain.crt")).unwrap()).unwrap();
    server.kill().and_then(|()| server.start()).unwrap();
    for options in ["", "sslmode=require"] {
        sandbox.ok(list("localhost", options));
    }
    sandbox.refuses(2, list("localhost", "sslmode=verify-ca&sslrootcert=other.crt"), "certificate");
    let full = list("localhost", "sslmode=verify-full&sslrootcert=root.crt");
    sandbox.refuses(2, full, "subjectAltName");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_restart_is_waited_for_between_batches_and_undoes_one_under_way() {
    let site = Site::new(&[]);
    let (mut store, server) = (site.store(), &site.server);
    let episode = store.begin("agent").unwrap();
    let cut_off = store.record(episode, |recorder| {
        server.kill().and_then(|()| server.start()).unwrap();
        recorder.message(&ctxseal_store::NewMessage::new("agent", "lost"))
    });
    assert!(matches!(cut_off, Err(Error::Unreachable(_))), "{cut_off:?}");

    let in_attempt = store.batch(|batch| {
        server.kill().and_then(|()| server.start()).unwrap();
        Ok(batch.attempt(|| batch.begin("agent", None)).is_ok())
    });
    assert!(matches!(in_attempt, Err(Error::Unreachable(_))), "{in_attempt:?}");

    store.message(episode, "agent", "kept").unwrap();
    assert_eq!(store.episode(episode).unwrap().segments, 1);
    server.kill().and_then(|()| server.start()).unwrap();
    assert_eq!(store.seal(episode, Posture::None).unwrap().leaf_count, 1);
    site.sandbox.ok("check");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_connection_that_may_not_write_is_not_kept() {
    let site = Site::new(&[]);
    site.sandbox.ok("init");
    let set = |value| {
        let sql = format!(
            "BEGIN READ WRITE; ALTER ROLE agent SET default_transaction_read_only = {value}; COMMIT"
        );
        site.database.sql(&sql).unwrap()
    };
    set("on");
    let mut store = site.store();
    assert!(matches!(store.begin("agent"), Err(Error::ReadOnly)));
    set("off");
    store.begin("agent").unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn serve_answers_503_until_the_server_is_back() {
    let site = Site::new(&[]);
    let (served, requests) = (Served::start(site.sandbox.command("serve")), conversation(0));
    assert_eq!(post(&served.url, &requests[0], ""), 200);
    site.server.kill().unwrap();
    assert_eq!(post(&served.url, &requests[1], ""), 503);
    site.sandbox.refuses(2, "list", "there is no connection to the database");

    site.server.start().unwrap();
    assert!((0..600).any(|_| {
        thread::sleep(Duration::from_millis(100));
        post(&served.url, &requests[1], "") == 200
    }));
    assert!(!served.stop().contains(PASSWORD));
    assert_holds_each_once(&site.store(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn serve_acknowledges_nothing_while_its_key_folder_is_gone() {
    let site = Site::new(&[]);
    let (served, requests) = (Served::start(site.sandbox.command("serve")), conversation(0));
    let [keys, elsewhere] = ["keys", "elsewhere"].map(|name| site.sandbox.path(name));
    assert_eq!(post(&served.url, &requests[0], ""), 200);
    fs::rename(&keys, &elsewhere).unwrap();
    assert_eq!(post(&served.url, &requests[1], ""), 503);

    fs::rename(&elsewhere, &keys).unwrap();
    assert_eq!(post(&served.url, &requests[1], ""), 200);
    assert!(served.stop().contains("keys is missing"));
    assert_holds_each_once(&site.store(), 1);
}
