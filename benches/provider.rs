//! A stand-in for Chat Completions on loopback, which answers at once.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

/// What it says when it does not stream.
pub const REPLY: &str = "Noted.";
/// A request that ends with this gets a stream, each of whose pieces says its [`clock`] time.
pub const PACED: &str = "Count slowly.";
/// A request that ends with this gets the first such piece, and then nothing.
pub const STALLED: &str = "Think for ever.";

/// The seconds since this was first called.
pub fn clock() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}

/// Starts it for the life of the process, and gives its URL.
pub fn start() -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || converse(&stream));
        }
    });
    Ok(url)
}

fn converse(mut stream: &TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let body = read_request(&mut reader)?;
        let end = String::from_utf8_lossy(&body[body.len().saturating_sub(300)..]);
        if !end.contains(PACED) && !end.contains(STALLED) {
            let message = json!({"role": "assistant", "content": REPLY});
            let reply =
                completion("", json!({"index": 0, "message": message, "finish_reason": "stop"}));
            let head = "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length";
            stream.write_all(format!("{head}: {}\r\n\r\n{reply}", reply.len()).as_bytes())?;
            continue;
        }
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")?;
        let mut send = |choice| {
            stream.write_all(format!("data: {}\n\n", completion(".chunk", choice)).as_bytes())
        };
        for _ in 0..200 {
            thread::sleep(Duration::from_millis(5));
            send(json!({"index": 0, "delta": {"content": format!("at {} ", clock())}}))?;
            if end.contains(STALLED) {
                return reader.fill_buf().map(drop);
            }
        }
        send(json!({"index": 0, "delta": {}, "finish_reason": "stop"}))?;
        return stream.write_all(b"data: [DONE]\n\n");
    }
}

fn completion(suffix: &str, choice: Value) -> String {
    let id = format!("chatcmpl-{}", clock());
    let object = format!("chat.completion{suffix}");
    json!({"id": id, "object": object, "created": 1, "model": "mock", "choices": [choice]})
        .to_string()
}

fn read_request(reader: &mut BufReader<&TcpStream>) -> io::Result<Vec<u8>> {
    let mut length = 0;
    let mut line = String::new();
    while line != "\r\n" {
        line.clear();
        if reader.read_line(&mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if let Some(value) = line.to_ascii_lowercase().strip_prefix("content-length:") {
            length = value.trim().parse().map_err(io::Error::other)?;
        }
    }
    let mut body = vec![0; length];
    reader.read_exact(&mut body)?;
    Ok(body)
}
