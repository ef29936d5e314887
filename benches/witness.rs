//! A witness of the transparency log, on loopback, that signs whatever it is sent.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    thread,
};

use anyhow::{Context, Result};
use ctxseal_store::tlog::{Cosigner, SigningKey, witness::Request};

/// Starts one, and gives the lines of a policy that require it.
pub fn start() -> Result<[String; 2]> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let signer = Cosigner::new("w", SigningKey::from_bytes(&[7; 32]))?;
    let witness = format!("witness w {} http://{}/", signer.key(), listener.local_addr()?);
    thread::spawn(move || listener.incoming().try_for_each(|stream| answer(&signer, stream?)));
    Ok([witness, "quorum w".into()])
}

fn answer(signer: &Cosigner, mut stream: TcpStream) -> Result<()> {
    let mut reader = BufReader::new(&stream);
    let head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = |line: String| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok();
    let length = head.filter_map(length).last().context("no length")?;
    let request: Request = io::read_to_string(reader.take(length))?.parse()?;
    let body = signer.cosign(&request.checkpoint, "2026-03-01T12:00:00Z".parse()?).to_string();
    let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close", body.len());
    Ok(write!(stream, "{head}\r\n\r\n{body}")?)
}
