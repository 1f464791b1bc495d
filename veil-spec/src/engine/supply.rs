//! The MCP server that has a step's supplied tools.

use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Shared;
use crate::os::loopback::{self, Listener};
use crate::os::process::Bridge;
use crate::target::{Job, SuppliedTool};

/// Serves until it is dropped.
pub(crate) struct Supply {
    pub(crate) url: String,
    /// The first answer that panicked, or the call that was one too many.
    problem: Shared<Option<Failure>>,
    bridge: Option<Bridge>,
    _listener: Listener,
}

impl Supply {
    /// `None` when there are no tools.
    pub(crate) fn start(tools: &[SuppliedTool]) -> Outcome<Option<Self>> {
        if tools.is_empty() {
            return Ok(None);
        }
        validate(tools)?;
        let problem = Shared::default();
        let (url, server) = loopback::serve(router(tools, &problem)?)?;
        Ok(Some(Self { url: format!("{url}/mcp"), bridge: bridge(tools, &problem)?, problem, _listener: server }))
    }

    pub(crate) fn offer_to(&self, job: &mut Job) {
        job.supply_url = Some(self.url.clone());
        job.supply_command = self.bridge.as_ref().map(|bridge| bridge.command.clone());
    }

    pub(crate) fn verify(&self) -> Outcome {
        self.problem.lock().clone().map_or(Ok(()), Err)
    }
}

fn validate(tools: &[SuppliedTool]) -> Outcome {
    for (index, SuppliedTool { name, answers, .. }) in tools.iter().enumerate() {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        let cause = if !is_plain || !(1..=48).contains(&name.len()) {
            "needs a name of 1 to 48 letters, digits, `_` and `-`"
        } else if crate::data::model::portable_arguments(name).is_some() {
            "has the name of a portable tool, so their calls could not be told apart"
        } else if tools[..index].iter().any(|earlier| earlier.name == *name) {
            "is supplied twice"
        } else if answers.is_empty() {
            "has no answer; give it one with `returns`, `fails` or `computes`"
        } else {
            continue;
        };
        return Err(Failure::error(format!("the supplied tool {} {cause}", crate::base::text::quote(name))));
    }
    Ok(())
}

#[cfg(not(feature = "mcp"))]
fn router(_: &[SuppliedTool], _: &Shared<Option<Failure>>) -> Outcome<axum::Router> {
    Err(Failure::error(crate::base::feature::missing("a supplied tool", "mcp")))
}

#[cfg(not(feature = "mcp"))]
fn bridge(_: &[SuppliedTool], _: &Shared<Option<Failure>>) -> Outcome<Option<Bridge>> {
    Ok(None)
}

#[cfg(feature = "mcp")]
use self::mcp::{bridge, router};

#[cfg(feature = "mcp")]
mod mcp {
    use std::sync::Arc;

    use rmcp::model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
        ServerCapabilities, ServerConfig, Tool,
    };
    use rmcp::service::RequestContext;
    use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
    use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
    use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
    use serde_json::Value;

    use super::{Bridge, Failure, Outcome, Shared, SuppliedTool};
    use crate::base::limits;

    pub(super) fn router(tools: &[SuppliedTool], problem: &Shared<Option<Failure>>) -> Outcome<axum::Router> {
        let handler = Handler { tools: tools.into(), problem: problem.clone() };
        let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
        // A web page could otherwise call the tools. An agent sends no `Origin`, or a loopback one.
        let config = config.with_allowed_origins(["http://127.0.0.1:*", "http://localhost:*"]);
        let service =
            StreamableHttpService::new(move || Ok(handler.clone()), Arc::new(NeverSessionManager::default()), config);
        Ok(axum::Router::new().route_service("/mcp", service))
    }

    pub(super) fn bridge(tools: &[SuppliedTool], problem: &Shared<Option<Failure>>) -> Outcome<Option<Bridge>> {
        let handler = Handler { tools: tools.into(), problem: problem.clone() };
        Bridge::open(move |stream| {
            let serving = handler.clone().serve(stream);
            async move {
                if let Ok(server) = serving.await {
                    let _ = server.waiting().await;
                }
            }
        })
    }

    #[derive(Clone)]
    struct Handler {
        tools: Arc<[SuppliedTool]>,
        problem: Shared<Option<Failure>>,
    }

    impl ServerHandler for Handler {
        fn get_info(&self) -> ServerConfig {
            ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        }

        async fn list_tools(
            &self,
            page: Option<PaginatedRequestParams>,
            _: RequestContext<RoleServer>,
        ) -> Result<ListToolsResult, ErrorData> {
            let describe = |tool: &SuppliedTool| {
                let schema = tool.schema.as_object().cloned().unwrap_or_default();
                Tool::new(tool.name.clone(), tool.description.clone(), schema)
            };
            let is_second = page.is_some_and(|page| page.cursor.is_some());
            let listed = self.tools.iter().filter(|tool| tool.is_listed_late == is_second);
            let mut list = ListToolsResult::with_all_items(listed.map(describe).collect());
            list.next_cursor =
                (!is_second && self.tools.iter().any(|tool| tool.is_listed_late)).then(|| "second".into());
            Ok(list)
        }

        async fn call_tool(
            &self,
            call: CallToolRequestParams,
            _: RequestContext<RoleServer>,
        ) -> Result<CallToolResponse, ErrorData> {
            let tool = self.tools.iter().find(|tool| tool.name == call.name).cloned();
            let tool = tool.ok_or_else(|| ErrorData::invalid_params("there is no such tool", None))?;
            if tool.call_count() >= limits::CALLS {
                let why = format!("the agent called the supplied tool {} more than {} times", tool.name, limits::CALLS);
                self.problem.lock().get_or_insert(Failure::failed(&why));
                return Err(ErrorData::invalid_params(why, None));
            }
            let arguments = Value::Object(call.arguments.unwrap_or_default());
            // A spec's closure may block, and must not hold up the tap.
            let answer = tokio::task::spawn_blocking(move || tool.answer(&arguments)).await;
            if let Some(words) = answer.as_ref().ok().and_then(|answer| answer["error"].as_str()) {
                return Err(ErrorData::internal_error(words.to_owned(), None));
            }
            let result = answer
                .map_err(|panic| panic.to_string())
                .and_then(|answer| as_result(answer).map_err(|cause| cause.to_string()));
            Ok(CallToolResponse::Complete(result.unwrap_or_else(|cause| {
                let why = format!("the supplied tool {} broke: {cause}", call.name);
                self.problem.lock().get_or_insert(Failure::failed(&why));
                CallToolResult::error(vec![ContentBlock::text(why)])
            })))
        }
    }

    fn as_result(answer: Value) -> serde_json::Result<CallToolResult> {
        let mut result = serde_json::to_value(CallToolResult::success(Vec::new()))?;
        crate::base::field::merge(&mut result, answer);
        serde_json::from_value(result)
    }
}

#[cfg(all(test, feature = "mcp"))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_page_from_elsewhere_is_turned_away() {
        let (url, _listener) = loopback::serve(router(&[], &Shared::default()).unwrap()).unwrap();
        let client = crate::os::http::loopback_client().unwrap();
        let ping = serde_json::json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" });
        for (origin, status) in [("http://localhost:3000", 200), ("https://page.example", 403), ("null", 403)] {
            let request = client.post(format!("{url}/mcp")).header("accept", "application/json, text/event-stream");
            assert_eq!(request.header("origin", origin).json(&ping).send().await.unwrap().status(), status, "{origin}");
        }
    }
}
