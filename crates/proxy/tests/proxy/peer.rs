//! One end of a connection to the proxy.

use std::{
    io::{BufRead, BufReader, ErrorKind, Read, Write},
    net::TcpStream,
    time::Duration,
};

const LONG: Duration = Duration::from_secs(60);

pub(crate) struct Peer(BufReader<TcpStream>);

/// The first line and the headers of a message.
#[derive(Debug)]
pub(crate) struct Head(pub String);

impl Head {
    pub(crate) fn first_line(&self) -> &str {
        self.0.lines().next().unwrap()
    }

    pub(crate) fn status(&self) -> u16 {
        self.0[9..12].parse().unwrap()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

impl Peer {
    pub(crate) fn new(stream: TcpStream) -> Self {
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(LONG)).unwrap();
        Self(BufReader::new(stream))
    }

    pub(crate) fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    /// Writes a whole message. Each of `headers` ends in a line feed.
    pub(crate) fn write_message(
        &mut self,
        first_line: &str,
        headers: &str,
        body: impl AsRef<[u8]>,
    ) {
        let head = format!("{first_line}\n{headers}content-length: {}\n\n", body.as_ref().len());
        self.write([head.replace('\n', "\r\n").as_bytes(), body.as_ref()].concat());
    }

    pub(crate) fn answer(&mut self, body: impl AsRef<[u8]>) {
        self.write_message(
            "HTTP/1.1 200 OK",
            "content-type: application/json\nconnection: close\n",
            body,
        );
    }

    pub(crate) fn begin_chunks(&mut self, headers: &str) {
        let head =
            format!("HTTP/1.1 200 OK\n{headers}connection: close\ntransfer-encoding: chunked\n\n");
        self.write(head.replace('\n', "\r\n"));
    }

    pub(crate) fn begin_stream(&mut self) {
        self.begin_chunks("content-type: text/event-stream; charset=utf-8\n");
    }

    /// An empty one ends the body.
    pub(crate) fn write_chunk(&mut self, piece: impl AsRef<[u8]>) {
        let piece = piece.as_ref();
        self.write([format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat());
    }

    pub(crate) fn head(&mut self) -> Head {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert!(self.0.read_line(&mut head).unwrap() > 0, "closed after {head:?}");
        }
        Head(head)
    }

    pub(crate) fn message(&mut self) -> (Head, Vec<u8>) {
        let head = self.head();
        let body = match head.get("transfer-encoding") {
            Some(_) => self.rest_of_chunks().expect("a whole body"),
            None => {
                self.bytes(head.get("content-length").map_or(0, |length| length.parse().unwrap()))
            }
        };
        (head, body)
    }

    /// `None` if the connection closed first.
    pub(crate) fn chunk(&mut self) -> Option<Vec<u8>> {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        let length = usize::from_str_radix(line.trim(), 16).ok()?;
        Some(self.bytes(length + 2)[..length].into())
    }

    /// `None` if they broke off.
    pub(crate) fn rest_of_chunks(&mut self) -> Option<Vec<u8>> {
        let mut body = Vec::new();
        loop {
            match self.chunk()? {
                piece if piece.is_empty() => return Some(body),
                piece => body.extend(piece),
            }
        }
    }

    fn bytes(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).unwrap();
        bytes
    }

    #[track_caller]
    pub(crate) fn assert_silent_for(&mut self, time: Duration) {
        self.0.get_ref().set_read_timeout(Some(time)).unwrap();
        let read = self.0.fill_buf().map(String::from_utf8_lossy);
        assert!(
            read.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock),
            "{read:?}"
        );
        self.0.get_ref().set_read_timeout(Some(LONG)).unwrap();
    }

    #[track_caller]
    pub(crate) fn assert_closed(&mut self) {
        match self.0.read(&mut [0]) {
            Ok(length) => assert_eq!(length, 0),
            Err(error) => assert_eq!(error.kind(), ErrorKind::ConnectionReset),
        }
    }
}
