//! `Host` and `Origin`, which keep a web page from reaching a server on its visitor's machine.

use std::net::IpAddr;

use axum::http::{HeaderMap, HeaderValue, Uri, header, uri::Authority};

/// The names that a server answers to, and the pages that may call it.
///
/// Its own names are `localhost`, the loopback addresses and the address that it listens on.
#[derive(Debug, Clone)]
pub struct Sites {
    address: IpAddr,
    hosts: Vec<String>,
    origins: Vec<String>,
}

impl Sites {
    /// Allows only the own names of a server that listens on `address`, and pages that it served itself.
    pub fn new(address: IpAddr) -> Self {
        Self { address, hosts: Vec::new(), origins: Vec::new() }
    }

    /// Also allows these hosts, such as `context.example`. One with no port matches any.
    #[must_use]
    pub fn hosts(self, hosts: &[String]) -> Self {
        Self { hosts: hosts.into(), ..self }
    }

    /// Also allows these origins, such as `https://app.example`. One with no port, or `*`, matches any.
    #[must_use]
    pub fn origins(self, origins: &[String]) -> Self {
        Self { origins: origins.into(), ..self }
    }

    /// Passes a request with one allowed `Host` and no other `Origin`, or says which header is at fault.
    pub fn check(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        let mut hosts = headers.get_all(header::HOST).iter();
        let host = hosts
            .next()
            .and_then(|host| Authority::try_from(host.as_bytes()).ok())
            .filter(|host| hosts.next().is_none() && self.allows_host(host))
            .ok_or("the Host header names a host that this server does not answer to")?;
        let allowed = |origin: &HeaderValue| {
            origin.to_str().is_ok_and(|origin| self.allows_origin(origin, &host))
        };
        if headers.get_all(header::ORIGIN).iter().all(allowed) {
            Ok(())
        } else {
            Err("the Origin header names a site that may not call this server")
        }
    }

    fn is_ours(&self, name: &str) -> bool {
        let address = unbracketed(name).parse::<IpAddr>();
        name.eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|address| address.is_loopback() || address == self.address)
    }

    fn allows_host(&self, host: &Authority) -> bool {
        let names = |listed: &str| {
            [host.as_str(), host.host(), unbracketed(host.host())]
                .iter()
                .any(|form| form.eq_ignore_ascii_case(listed))
        };
        self.is_ours(host.host()) || self.hosts.iter().any(|listed| names(listed.trim()))
    }

    fn allows_origin(&self, origin: &str, host: &Authority) -> bool {
        let mut listed = self.origins.iter().map(|listed| listed.trim());
        let Some(origin) = Origin::parse(origin) else {
            return origin == "null" && listed.any(|listed| listed.eq_ignore_ascii_case("null"));
        };
        let is_ours =
            origin.scheme == "http" && self.is_ours(&origin.host) && origin.port == host.port_u16();
        let port = origin.port.unwrap_or(if origin.scheme == "https" { 443 } else { 80 });
        is_ours
            || listed.filter_map(|listed| Origin::parse(listed.trim_end_matches(":*"))).any(
                |listed| {
                    (&listed.scheme, &listed.host) == (&origin.scheme, &origin.host)
                        && listed.port.is_none_or(|listed| listed == port)
                },
            )
    }
}

fn unbracketed(host: &str) -> &str {
    host.trim_start_matches('[').trim_end_matches(']')
}

struct Origin {
    scheme: String,
    host: String,
    port: Option<u16>,
}

impl Origin {
    fn parse(text: &str) -> Option<Self> {
        let uri: Uri = text.to_ascii_lowercase().parse().ok()?;
        Some(Self {
            scheme: uri.scheme_str()?.into(),
            host: uri.host()?.into(),
            port: uri.port_u16(),
        })
    }
}
