//! A relay on loopback in front of a test server. It counts statements, and can delay them or hold them back.

use std::{
    io::{self, BufReader, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

use crate::Database;

/// It runs until the process ends.
pub struct Relay {
    url: String,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    statements: AtomicUsize,
    is_frozen: AtomicBool,
}

impl Relay {
    /// Starts one that adds `delay` to each round trip.
    pub fn to(database: &Database, delay: Duration) -> Result<Self> {
        let direct = database.url();
        let server = direct.split(['@', '/']).nth(3).context("no address")?.to_owned();
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let url = direct.replace(&server, &listener.local_addr()?.to_string()) + "?sslmode=disable";
        let relay = Self { url, shared: Arc::default() };
        let shared = relay.shared.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let _refused = connect(client, &server, delay, shared.clone());
            }
        });
        Ok(relay)
    }

    /// The database's URL, by way of this relay.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// How many statements it has passed on since this was last asked.
    pub fn take_count(&self) -> usize {
        self.shared.statements.swap(0, Relaxed)
    }

    /// While it is frozen, connections stay open and the server hears nothing.
    pub fn freeze(&self, is_frozen: bool) {
        self.shared.is_frozen.store(is_frozen, Relaxed);
    }
}

fn connect(
    client: TcpStream,
    server: &str,
    delay: Duration,
    shared: Arc<Shared>,
) -> io::Result<()> {
    let mut server = TcpStream::connect(server)?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let mut answers = server.try_clone()?;
    let mut asker = client.try_clone()?;
    thread::spawn(move || {
        let _closed = io::copy(&mut answers, &mut asker);
        asker.shutdown(Shutdown::Both)
    });
    let (send, on_their_way) = mpsc::channel::<(Instant, Vec<u8>)>();
    let counter = shared.clone();
    thread::spawn(move || read_requests(client, &counter, &send));
    thread::spawn(move || {
        for (sent_at, bytes) in on_their_way {
            thread::sleep(delay.saturating_sub(sent_at.elapsed()));
            while shared.is_frozen.load(Relaxed) {
                thread::sleep(Duration::from_millis(10));
            }
            server.write_all(&bytes)?;
        }
        server.shutdown(Shutdown::Both)
    });
    Ok(())
}

/// Each message is a letter, its length and its body, except that the first has no letter.
fn read_requests(
    client: TcpStream,
    shared: &Shared,
    send: &mpsc::Sender<(Instant, Vec<u8>)>,
) -> Result<()> {
    let mut client = BufReader::with_capacity(1 << 16, client);
    let mut header = 4;
    let mut unsent = Vec::new();
    loop {
        let mut message = vec![0; header];
        client.read_exact(&mut message)?;
        let length = u32::from_be_bytes(message[header - 4..].try_into()?);
        client.by_ref().take(u64::from(length) - 4).read_to_end(&mut message)?;
        let statements = match message[0] {
            b'E' => 1,
            b'Q' => message[header..].split(|&byte| byte == b';').count(),
            _ => 0,
        };
        shared.statements.fetch_add(statements, Relaxed);
        unsent.append(&mut message);
        if client.buffer().is_empty() {
            send.send((Instant::now(), std::mem::take(&mut unsent)))?;
        }
        header = 5;
    }
}
