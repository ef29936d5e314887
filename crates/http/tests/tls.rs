//! HTTPS, with certificates that `openssl` makes for the test.

use std::{fs, path::Path, process::Command, sync::Arc};

use axum::{Router, routing::get};
use ctxseal_http::{Limits, Listener, Tls, serve};
use tempfile::TempDir;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// Writes `NAME.crt` and `NAME.key`, for 127.0.0.1.
fn certify(folder: &Path, name: &str) {
    let request = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -out {name}.crt \
         -keyout {name}.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    );
    let made =
        Command::new("openssl").current_dir(folder).args(request.split(' ')).output().unwrap();
    assert!(made.status.success(), "{made:?}");
}

#[test]
fn it_answers_only_over_tls_and_only_a_client_that_trusts_it() {
    let folder = TempDir::new().unwrap();
    certify(folder.path(), "server");
    let [certificate, key] = ["server.crt", "server.key"].map(|name| folder.path().join(name));
    let tls = Tls::from_pem_files(&certificate, &key).unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let tcp = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = tcp.local_addr().unwrap();
    let router = Router::new().route("/", get("ok"));
    runtime.spawn(serve(
        Listener::new(tcp, Some(tls)),
        router,
        Limits::default(),
        std::future::pending(),
    ));

    let provider = ctxseal_http::client_tls().unwrap().crypto_provider().clone();
    let get = |scheme: &str, roots: Vec<Certificate<'static>>| {
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(provider.clone())
            .root_certs(RootCerts::Specific(Arc::new(roots)));
        let agent =
            ureq::Agent::config_builder().proxy(None).tls_config(tls.build()).build().new_agent();
        agent.get(format!("{scheme}://{address}/")).call()?.body_mut().read_to_string()
    };
    let root = Certificate::from_pem(&fs::read(certificate).unwrap()).unwrap();
    assert!(get("http", vec![]).is_err());
    assert!(get("https", vec![]).is_err());
    assert_eq!(get("https", vec![root]).unwrap(), "ok");
}

#[test]
fn files_as_users_save_them_are_read_and_wrong_ones_are_named() {
    let folder = TempDir::new().unwrap();
    certify(folder.path(), "one");
    certify(folder.path(), "other");
    let path = |name: &str| folder.path().join(name);
    let both = ["one.crt", "one.key"].map(|name| fs::read_to_string(path(name)).unwrap()).concat();
    fs::write(path("both.pem"), format!("\u{feff}{}", both.replace('\n', "\r\n"))).unwrap();
    Tls::from_pem_files(&path("both.pem"), &path("both.pem")).unwrap();

    for (certificate, key, message) in [
        ("one.key", "one.crt", "one.key: it holds no certificate"),
        ("one.crt", "one.crt", "one.crt: it holds no unencrypted private key"),
        ("one.crt", "other.key", "other.key: it is not the key of the first certificate"),
        ("one.crt", "absent", "absent: No such file"),
    ] {
        let error = Tls::from_pem_files(&path(certificate), &path(key)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
