use std::{fs, thread::sleep, time::Duration};

use serde_json::json;

use crate::Site;

#[test]
fn a_source_replaced_with_the_same_size_and_time_is_read_again() {
    let site = Site::new();
    let (path, modified) =
        (site.path("crm.json"), site.path("crm.json").metadata().unwrap().modified().unwrap());
    // The second change comes once the server has begun to rely on the file's stamp.
    for (name, pause) in [("Bcme", 0), ("Ccme", 3100), ("Dcme", 0)] {
        sleep(Duration::from_millis(pause));
        assert_ne!(site.context("public", "get_context")["account"]["name"], name);
        fs::write(&path, format!(r#"{{"name": "{name}", "discount": 15}}"#)).unwrap();
        fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
        assert_eq!(site.context("public", "get_context")["account"]["name"], name);
    }
}

#[test]
fn a_policy_that_no_longer_fits_fails_its_own_audience_only() {
    let site = Site::new();
    fs::write(site.path("crm.json"), r#"{"name": "Acme", "rebate": 15}"#).unwrap();
    assert_eq!(site.context("admin", "get_context")["account"]["rebate"], 15);
    for tool in ["get_context", "list_sources"] {
        assert_eq!(
            site.ask("public", "tools/call", json!({"name": tool}))["error"]["code"],
            -32603
        );
    }
    fs::write(site.path("crm.json"), r#"{"name": "Acme", "discount": 15}"#).unwrap();
    assert_eq!(site.context("public", "get_context"), json!({"account": {"name": "Acme"}}));
}

#[test]
fn an_audience_is_told_only_of_the_sources_that_it_sees() {
    let site = Site::new();
    assert_eq!(
        site.context("public", "list_sources")["sources"],
        json!([{"name": "crm", "pointer": "/account"}])
    );
    assert_eq!(site.context("admin", "list_sources")["sources"].as_array().unwrap().len(), 3);
}
