//! The MCP side: discovery and the two tools.

use std::{io::Write, sync::Arc};

use axum::http::request::Parts;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        self, CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
        Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
        ToolAnnotations,
    },
    service::RequestContext,
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{About, Error, audience::Audience, config::Tool, sources::now, state::State};

impl Tool {
    fn name(self) -> &'static str {
        match self {
            Self::GetContext => "get_context",
            Self::ListSources => "list_sources",
        }
    }

    fn listing(self) -> model::Tool {
        let description = match self {
            Self::GetContext => {
                "Returns the context that you may see, with each value's source, signed by the issuer."
            }
            Self::ListSources => {
                "Returns the name and place of each source of your context, signed by the issuer."
            }
        };
        let schema =
            model::object(serde_json::json!({"type": "object", "additionalProperties": false}));
        model::Tool::new(self.name(), description, schema)
            .with_annotations(ToolAnnotations::new().read_only(true))
    }
}

#[derive(Clone)]
pub(crate) struct Handler {
    pub state: Arc<State>,
    /// The one audience of stdio. Over HTTP, each request brings its own.
    pub fixed: Option<Audience>,
}

/// Our JSON as one of the SDK's types. It lies within L0, so nothing is lost.
fn converted<T: DeserializeOwned>(value: impl Serialize) -> serde_json::Result<T> {
    serde_json::from_value(serde_json::to_value(value)?)
}

impl Handler {
    fn caller(
        &self,
        context: &RequestContext<RoleServer>,
    ) -> Result<(Audience, &[Tool]), ErrorData> {
        let audience =
            self.fixed.or_else(|| context.extensions.get::<Parts>()?.extensions.get().copied());
        let found = audience.and_then(|audience: Audience| {
            Some((audience, &self.state.config.audiences.values().nth(audience.0)?.tools[..]))
        });
        found.ok_or_else(|| ErrorData::internal_error("The request has no audience", None))
    }

    fn attest(&self, tool: Tool, audience: Audience) -> Result<CallToolResult, Error> {
        let view = self.state.sources.current(&self.state.config, audience)?;
        let bundle = match tool {
            Tool::GetContext => &view.context,
            Tool::ListSources => &view.sources,
        };
        converted(self.state.issuer.sign(bundle, now()?).about("signing")?).about("the result")
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder().enable_tools().build();
        capabilities.extensions = converted(self.state.issuer.extensions()).ok();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("ctxseal", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        // The list is one page, so no cursor was ever given out.
        if page.is_some_and(|page| page.cursor.is_some()) {
            return Err(ErrorData::invalid_params("Invalid cursor", None));
        }
        let tools = self.caller(&context)?.1.iter().map(|tool| tool.listing()).collect();
        Ok(ListToolsResult::with_all_items(tools)
            .with_ttl_ms(0)
            .with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (audience, tools) = self.caller(&context)?;
        // A hidden tool answers exactly as one that does not exist.
        let tool = tools
            .iter()
            .find(|tool| tool.name() == request.name)
            .ok_or_else(|| ErrorData::invalid_params("Unknown tool", None))?;
        if request.arguments.is_some_and(|arguments| !arguments.is_empty()) {
            // A result, not a protocol error, so that the model reads it and can try again.
            let advice =
                ContentBlock::text("This tool takes no arguments. Call it again with none.");
            return Ok(CallToolResult::error(vec![advice]).into());
        }
        self.attest(*tool, audience).map(Into::into).map_err(|error| {
            // The cause may name a withheld pointer, so only the operator learns it.
            let _nowhere_left_to_report =
                writeln!(std::io::stderr(), "error: {}", error.to_string().escape_debug());
            ErrorData::internal_error("The context is unavailable", None)
        })
    }
}
