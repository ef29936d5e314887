//! One message a line, each answered before the next is read.

use std::io::{self, BufRead, Read, Write};

use rmcp::{
    RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    service::ServerInitializeError,
    transport::Transport,
};
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    runtime::Runtime,
    sync::mpsc::{UnboundedReceiver, UnboundedSender, error::SendError, unbounded_channel},
};

use crate::{
    About, Error,
    jsonrpc::{self, Received},
    tools::Handler,
};

const MAX_LINE_LENGTH: u64 = 16 << 20;

pub(crate) fn serve(
    handler: Handler,
    runtime: &Runtime,
    input: impl BufRead,
    output: impl Write,
) -> Result<(), Error> {
    let (to_server, from_client) = unbounded_channel();
    let (to_client, from_server) = unbounded_channel();
    let server = runtime.spawn(async {
        match handler.serve(ServerEnd { from_client, to_client }).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            running => running.about("stdio")?.waiting().await.map(drop).about("stdio"),
        }
    });
    ClientEnd { to_server, from_server, may_batch: false }.relay(input, output).about("stdio")?;
    runtime.block_on(server).about("stdio")?
}

/// Stands for the client before the SDK.
struct ClientEnd {
    to_server: UnboundedSender<ClientJsonRpcMessage>,
    from_server: UnboundedReceiver<ServerJsonRpcMessage>,
    may_batch: bool,
}

impl ClientEnd {
    fn relay(mut self, mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
        let mut line = Vec::new();
        while !self.to_server.is_closed()
            && input.by_ref().take(MAX_LINE_LENGTH).read_until(b'\n', &mut line)? > 0
        {
            // What is kept of a longer line is no JSON, and is answered as such.
            if line.len() as u64 == MAX_LINE_LENGTH && !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            if let Some(reply) = self.answer(&line) {
                output.write_all(format!("{reply}\n").as_bytes())?;
                output.flush()?;
            }
            line.clear();
        }
        Ok(())
    }

    fn answer(&mut self, line: &[u8]) -> Option<Value> {
        if line.trim_ascii().is_empty() {
            return None;
        }
        match jsonrpc::read(line, self.may_batch) {
            Ok(Received::One(message)) => self.exchange(&message),
            Ok(Received::Batch(messages)) => {
                let replies: Vec<_> =
                    messages.iter().filter_map(|message| self.exchange(message)).collect();
                (!replies.is_empty()).then(|| replies.into())
            }
            Err(refusal) => Some(refusal),
        }
    }

    /// The reply to `message`, if it is of a kind that has one.
    fn exchange(&mut self, message: &Value) -> Option<Value> {
        let Ok(parsed) = ClientJsonRpcMessage::deserialize(message) else {
            let is_notification = message["method"].is_string() && message.get("id").is_none();
            return (!is_notification).then(|| jsonrpc::invalid(message));
        };
        let is_request = matches!(parsed, ClientJsonRpcMessage::Request(_));
        self.to_server.send(parsed).ok().filter(|()| is_request)?;
        let reply = serde_json::to_value(self.from_server.blocking_recv()?).ok()?;
        if message["method"] == "initialize" {
            self.may_batch = reply["result"]["protocolVersion"] == jsonrpc::BATCHING;
        }
        Some(reply)
    }
}

struct ServerEnd {
    from_client: UnboundedReceiver<ClientJsonRpcMessage>,
    to_client: UnboundedSender<ServerJsonRpcMessage>,
}

impl Transport<RoleServer> for ServerEnd {
    type Error = SendError<ServerJsonRpcMessage>;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + 'static {
        std::future::ready(self.to_client.send(message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.from_client.recv().await
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}
