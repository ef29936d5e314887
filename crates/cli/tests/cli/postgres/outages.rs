//! `serve` on a database that does not answer.

use std::{process::Command, thread, time::Duration};

use super::Site;
use crate::served::{Served, assert_holds_each_once, conversation, post};

/// Requires 503 after `stop`, recovery after `resume`, and that the server can be stopped meanwhile.
fn assert_survives(site: &Site, stop: impl Fn(), resume: impl Fn()) {
    let served = Served::start(site.sandbox.command("serve"));
    let requests = conversation(0);
    assert_eq!((post(&served.url, &requests[0], ""), served.health()), (200, 200));
    stop();
    thread::scope(|scope| {
        let health = scope.spawn(|| served.health());
        assert_eq!((post(&served.url, &requests[1], ""), health.join().unwrap()), (503, 503));
    });
    resume();
    assert!((0..100).any(|_| {
        thread::sleep(Duration::from_millis(100));
        served.health() == 200 && post(&served.url, &requests[1], "") == 200
    }));
    assert_holds_each_once(&site.store(), 1);
    stop();
    assert_eq!(served.health(), 503);
    served.stop();
    resume();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_is_down_gives_503() {
    let site = Site::new(&[]);
    assert_survives(&site, || site.server.kill().unwrap(), || site.server.start().unwrap());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_frozen_server_gives_503() {
    let site = Site::new(&[]);
    let pid_file =
        std::fs::read_to_string(site.server.folder().join("data/postmaster.pid")).unwrap();
    let pid = pid_file.lines().next().unwrap();
    // A child may end between being listed and being signalled.
    let signal = |name| {
        let script =
            format!("kill -{name} {pid}; kill -{name} $(cat /proc/{pid}/task/{pid}/children)");
        Command::new("sh").args(["-c", &script]).status().unwrap();
    };
    assert_survives(&site, || signal("STOP"), || signal("CONT"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_absent_synchronous_standby_gives_503() {
    let site = Site::new(&[]);
    let require = |standby: &str| {
        site.server
            .write(
                "postgresql.auto.conf",
                format!("synchronous_standby_names = '{standby}'").as_bytes(),
            )
            .unwrap();
        site.server.reload().unwrap();
        // Each process of the server takes the setting up in its own time.
        thread::sleep(Duration::from_secs(1));
    };
    assert_survives(&site, || require("absent"), || require(""));
}
