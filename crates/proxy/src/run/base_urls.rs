//! Pointing a command's clients at the proxy, and the proxy at where they pointed before.

use std::{env, net::SocketAddr, process::Command};

use crate::{error::Error, upstream::Upstream};

pub(super) struct BaseUrls {
    /// The proxy's URL.
    origin: String,
    /// The names of the upstreams that the user gave.
    given: Vec<String>,
    pub upstreams: Vec<Upstream>,
}

/// A setting that is already there: its name, and its value.
pub(super) type Setting = (&'static str, String);

fn variable(name: &'static str) -> Option<Setting> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_string();
    if value.is_empty() { None } else { Some((name, value)) }
}

impl BaseUrls {
    pub(super) fn new(address: SocketAddr, upstreams: Vec<Upstream>) -> Self {
        let given = upstreams.iter().map(|upstream| upstream.name().into()).collect();
        Self { origin: format!("http://{address}"), given, upstreams }
    }

    /// Sets the command's variables, and gives the base URL for OpenAI's clients.
    pub(super) fn set_variables(&mut self, command: &mut Command) -> Result<String, Error> {
        // LangChain and LiteLLM also read this older name, and differ in which they prefer.
        let older = variable("OPENAI_API_BASE");
        let openai = self.take_over("openai", variable("OPENAI_BASE_URL").or(older.clone()))?;
        command.env("OPENAI_BASE_URL", &openai);
        if older.is_some() {
            let url = if self.is_given("openai") {
                openai.clone()
            } else {
                self.take_over("openai-api-base", older)?
            };
            command.env("OPENAI_API_BASE", url);
        }
        for (name, key) in
            [("anthropic", "ANTHROPIC_BASE_URL"), ("gemini", "GOOGLE_GEMINI_BASE_URL")]
        {
            command.env(key, self.take_over(name, variable(key))?);
        }
        let azure = variable("AZURE_OPENAI_ENDPOINT");
        if azure.is_some() || self.is_given("azure") {
            command.env("AZURE_OPENAI_ENDPOINT", self.take_over("azure", azure)?);
        }
        command.env("CTXSEAL_PROXY", &self.origin);

        // A company's proxy cannot reach this machine's loopback.
        for (name, other) in [("NO_PROXY", "no_proxy"), ("no_proxy", "NO_PROXY")] {
            let hosts = match variable(name).or_else(|| variable(other)) {
                Some((_, hosts)) if hosts == "*" => hosts,
                Some((_, hosts)) => format!("{hosts},127.0.0.1"),
                None => "127.0.0.1".into(),
            };
            command.env(name, hosts);
        }
        Ok(openai)
    }

    pub(super) fn is_given(&self, name: &str) -> bool {
        self.given.iter().any(|given| given == name)
    }

    /// The URL that leads to the upstream `name`, which `setting` becomes unless the user gave one.
    pub(super) fn take_over(
        &mut self,
        name: &str,
        setting: Option<Setting>,
    ) -> Result<String, Error> {
        let url = format!("{}/proxy/{name}", self.origin);
        match setting {
            Some((setting, value)) if !self.is_given(name) => {
                let upstream = Upstream::new(name, &value)
                    .map_err(|error| Error::BaseUrl(setting, error.into()))?;
                self.upstreams.push(upstream);
                Ok(url)
            }
            // Only OpenAI's clients expect the version in the base URL.
            _ if name == "openai" => Ok(url + "/v1"),
            _ => Ok(url),
        }
    }
}
