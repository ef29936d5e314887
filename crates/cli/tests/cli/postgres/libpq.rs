//! Connecting just where `psql` does, given the same URL, variables and files.

use std::{
    fs, net::TcpListener, os::unix::fs::PermissionsExt, process::Command, thread, time::Duration,
};

use scratch_postgres::PASSWORD;

use super::{
    Site,
    connecting::{certify, openssl},
};

type Variables<'a> = &'a [(&'a str, &'a str)];

impl Site {
    /// Requires both `psql` and ctxseal to connect, or both to refuse and ctxseal to say `why`.
    #[track_caller]
    fn as_psql(&self, url: &str, variables: Variables, why: Option<&str>) {
        let run = |command: &mut Command| {
            let home = self.sandbox.path("");
            command
                .current_dir(&home)
                .env("HOME", &home)
                .envs(variables.iter().copied())
                .output()
                .unwrap()
        };
        let theirs = run(Command::new("psql").args(["-Xw", "-d", url, "-c", "SELECT"]));
        assert_eq!(theirs.status.success(), why.is_none(), "psql: {theirs:?}");
        let ours = run(self.sandbox.command("list --store").arg(url));
        let said = String::from_utf8_lossy(&ours.stderr);
        assert_eq!(ours.status.success(), why.is_none(), "{said}");
        assert!(said.contains(why.unwrap_or_default()) && !said.contains(PASSWORD), "{said}");
    }

    fn write_private(&self, name: &str, text: &str) {
        self.sandbox.write(name, text);
        fs::set_permissions(self.sandbox.path(name), fs::Permissions::from_mode(0o600)).unwrap();
    }

    /// Restarts the server with TLS, this certificate, and this line in `pg_hba.conf`.
    fn serve_tls(&self, certificate: &str, access: &str) {
        let read = |ending| self.sandbox.read(&format!("{certificate}.{ending}"));
        self.server.write("server.crt", read("crt").as_bytes()).unwrap();
        self.server.write("server.key", read("key").as_bytes()).unwrap();
        self.server.write("clients.crt", self.sandbox.read("root.crt").as_bytes()).unwrap();
        self.server.write("tls.conf", b"ssl = on\nssl_ca_file = 'clients.crt'").unwrap();
        self.server.write("pg_hba.conf", access.as_bytes()).unwrap();
        self.server.kill().and_then(|()| self.server.start()).unwrap();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn variables_and_the_password_file_fill_in_the_url() {
    let site = Site::new(&[]);
    site.sandbox.ok("init");
    let url = site.database.url();
    let database = url.rsplit('/').next().unwrap();
    let port = site.server.port().to_string();
    let all = [
        ("PGHOST", "127.0.0.1"),
        ("PGPORT", &*port),
        ("PGUSER", "agent"),
        ("PGDATABASE", database),
    ];
    site.as_psql("postgres://", &all, Some("password"));

    let lines = format!(
        "# mine\n127.0.0.1:1:*:*:wrong\n*:{port}:{database}:agent:\\{PASSWORD}\r\n*:*:*:*:wrong\n"
    );
    site.write_private(".pgpass", &lines);
    site.as_psql("postgres://", &all, None);
    site.as_psql(&url.replace(PASSWORD, "wrong"), &[], Some("authentication failed"));
    site.as_psql(&url, &[("PGPORT", "1"), ("PGUSER", "other"), ("PGPASSWORD", "wrong")], None);
    site.write_private("other", &lines);
    fs::set_permissions(site.sandbox.path(".pgpass"), fs::Permissions::from_mode(0o644)).unwrap();
    site.as_psql("postgres://", &all, Some("chmod 600"));
    site.as_psql("postgres://?passfile=other", &all, None);

    site.as_psql(&format!("{url}?colour=blue"), &[], Some("colour"));
    site.as_psql(&url, &[("PGSERVICE", "absent")], Some("PGSERVICE"));
    site.as_psql(&url, &[("PGGSSENCMODE", "require")], Some("PGGSSENCMODE"));
    site.as_psql(&url, &[("PGTARGETSESSIONATTRS", "read-only")], Some("read only"));

    // It takes connections, and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let silent_first = url.replace('@', &format!("@{},", silent.local_addr().unwrap()));
    site.as_psql(&silent_first, &[("PGCONNECT_TIMEOUT", "2")], None);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_certificate_or_password_is_accepted_that_psql_refuses() {
    const BY_PASSWORD: &str = "hostssl all all 127.0.0.1/32 password";
    const LEAF: &str = "-addext basicConstraints=CA:false";
    let site = Site::new(&["include_if_exists = 'tls.conf'"]);
    let sandbox = &site.sandbox;
    sandbox.ok("init");
    let url = |options: &str| {
        format!("{}?{options}", site.database.url().replace("127.0.0.1", "localhost"))
    };
    let loopback = [("PGHOSTADDR", "127.0.0.1")];
    let with = |options: &str, why| site.as_psql(&url(options), &loopback, why);
    for name in ["root", "other", "pinned", "lapsed"] {
        certify(sandbox, name, "");
    }
    openssl(sandbox, "x509 -in lapsed.crt -key lapsed.key -days 0 -out lapsed.crt");
    certify(sandbox, "server", &format!("-CA root.crt -CAkey root.key {LEAF}"));
    certify(sandbox, "agent", &format!("-CA root.crt -CAkey root.key {LEAF}"));
    certify(sandbox, "orphan", &format!("-CA lapsed.crt -CAkey lapsed.key {LEAF}"));
    thread::sleep(Duration::from_secs(1));

    site.serve_tls("server", BY_PASSWORD);
    with("sslmode=allow", None);
    with("sslmode=verify-full&sslrootcert=root.crt", None);
    with("sslmode=verify-full&sslrootcert=server.crt", Some("certificate"));
    with("channel_binding=require", Some("channel binding"));
    site.as_psql(&site.database.url(), &[("PGCHANNELBINDING", "require")], Some("channel binding"));

    sandbox.write(
        "ca.conf",
        "[ca]\ndefault_ca=a\n[a]\ndatabase=index\ndefault_md=sha256\ncrlnumber=number",
    );
    sandbox.write("index", "");
    sandbox.write("number", "01");
    let authority = "ca -config ca.conf -cert root.crt -keyfile root.key";
    openssl(sandbox, &format!("{authority} -gencrl -crldays 1 -out none.crl"));
    openssl(sandbox, &format!("{authority} -revoke server.crt"));
    openssl(sandbox, &format!("{authority} -gencrl -crldays 1 -out revoked.crl"));
    with("sslmode=verify-ca&sslrootcert=root.crt&sslcrl=none.crl", None);
    with("sslmode=verify-ca&sslrootcert=root.crt&sslcrl=revoked.crl", Some("Revoked"));

    fs::create_dir(sandbox.path(".postgresql")).unwrap();
    sandbox.write(".postgresql/root.crt", sandbox.read("other.crt"));
    with("sslmode=require", Some("certificate"));
    with("sslmode=prefer", Some("certificate"));
    sandbox.write(".postgresql/root.crt", sandbox.read("root.crt"));
    with("sslmode=verify-full", None);

    site.serve_tls("server", "hostssl all all 127.0.0.1/32 cert");
    with("sslmode=require", Some("client certificate"));
    with("sslmode=require&sslcert=agent.crt&sslkey=agent.key", None);

    site.serve_tls("pinned", "host all all 127.0.0.1/32 scram-sha-256");
    with("sslmode=verify-full&sslrootcert=pinned.crt&channel_binding=require", None);
    with("sslmode=prefer", None);
    for certificate in ["lapsed", "orphan"] {
        site.serve_tls(certificate, BY_PASSWORD);
        with("sslmode=verify-full&sslrootcert=lapsed.crt", Some("Expired"));
    }
}
