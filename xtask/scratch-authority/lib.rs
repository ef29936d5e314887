//! An RFC 3161 authority for tests: `openssl ts` under a new root, in a folder that goes when it is dropped.
//!
//! Every failure is a panic.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    path::PathBuf,
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use tempfile::TempDir;

/// The common name of the signer.
pub const NAME: &str = "Scratch Time Authority";

const CONFIG: &str = include_str!("openssl.cnf");
const P256: &str = "ec -pkeyopt ec_paramgen_curve:P-256";

/// A root, and under it a signer that may stamp. Certificates are valid from 2020 to 2060.
pub struct Authority {
    folder: TempDir,
    /// OpenSSL works on files, so one thing is done at a time.
    turn: Mutex<()>,
}

/// An [`Authority`] that answers over HTTP.
pub struct Served {
    /// Where to post.
    pub url: String,
    /// The authority itself.
    pub authority: Authority,
    /// While this is set, it answers 503.
    pub is_down: AtomicBool,
    /// The body of each request so far.
    pub requests: Mutex<Vec<Vec<u8>>>,
}

impl Authority {
    /// Makes the root and the signer.
    pub fn create() -> Self {
        let authority = Self { folder: TempDir::new().unwrap(), turn: Mutex::default() };
        for (file, text) in [("openssl.cnf", CONFIG), ("index", ""), ("serial", "01")] {
            authority.write(file, text.as_bytes());
        }
        authority.certify("root", "Scratch Root", "-selfsign -extensions root");
        authority.certify("signer", NAME, "-cert root.pem -extensions stamps");
        authority
    }

    /// The file of the root's certificate, as PEM. `signer.pem` lies beside it.
    pub fn root(&self) -> PathBuf {
        self.folder.path().join("root.pem")
    }

    /// The answer of `openssl ts -reply` to a request.
    pub fn reply(&self, request: &[u8]) -> Vec<u8> {
        let _turn = self.turn.lock().unwrap();
        self.write("request", request);
        self.openssl("ts -reply -config openssl.cnf -queryfile request", &[])
    }

    /// A token of `data`, made now.
    pub fn stamp(&self, data: &[u8]) -> Vec<u8> {
        let _turn = self.turn.lock().unwrap();
        self.write("data", data);
        self.openssl("ts -query -data data -sha256 -cert -out request", &[]);
        self.openssl("ts -reply -config openssl.cnf -queryfile request -token_out", &[])
    }

    /// A token of `data` at `time`, such as `20260303100000`, by a new signer under the root. Its
    /// certificate has the extensions of this section of `openssl.cnf`, which `openssl ts` might refuse.
    pub fn stamp_as(&self, section: &str, time: &str, data: &[u8]) -> Vec<u8> {
        let _turn = self.turn.lock().unwrap();
        if !self.folder.path().join(format!("{section}.pem")).exists() {
            self.certify(section, NAME, &format!("-cert root.pem -extensions {section}"));
        }
        self.write("data", data);
        let imprint = self.openssl("dgst -sha256 -binary data", &[]);
        let info: [&[u8]; 6] = [
            b"\x30\x4e\x02\x01\x01\x06\x02\x2a\x03",
            b"\x30\x31\x30\x0d\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02\x01\x05\x00\x04\x20",
            &imprint,
            b"\x02\x01\x01\x18\x0f",
            time.as_bytes(),
            b"Z",
        ];
        self.write("info", &info.concat());
        let sign = format!(
            "cms -sign -cades -binary -nodetach -nosmimecap -md sha256 -outform DER -in info \
             -econtent_type id-smime-ct-TSTInfo -signer {section}.pem -inkey {section}.key"
        );
        self.openssl(&sign, &[])
    }

    /// Answers on a free port of loopback until the process ends.
    pub fn serve(self) -> Arc<Served> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let served = Arc::new(Served {
            url: format!("http://{}/tsr", listener.local_addr().unwrap()),
            authority: self,
            is_down: AtomicBool::new(false),
            requests: Mutex::default(),
        });
        let weak = Arc::downgrade(&served);
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let Some(served) = weak.upgrade() else { return };
                served.answer(&stream.unwrap());
            }
        });
        served
    }

    fn certify(&self, file: &str, name: &str, options: &str) {
        let request = format!("req -new -nodes -newkey {P256} -keyout {file}.key -out csr -subj");
        self.openssl(&request, &[&format!("/CN={name}")]);
        let sign = format!(
            "ca -batch -notext -config openssl.cnf -keyfile root.key -in csr -out {file}.pem {options}"
        );
        self.openssl(&sign, &[]);
    }

    fn write(&self, file: &str, bytes: &[u8]) {
        fs::write(self.folder.path().join(file), bytes).unwrap();
    }

    fn openssl(&self, words: &str, more: &[&str]) -> Vec<u8> {
        let mut command = Command::new("openssl");
        command.args(words.split_whitespace()).args(more).current_dir(&self.folder);
        let output = command.output().expect("openssl is installed");
        assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }
}

impl Served {
    fn answer(&self, mut stream: &TcpStream) {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map(|line| line.unwrap().to_lowercase());
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
        let mut request = vec![0; length.unwrap().parse().unwrap()];
        reader.read_exact(&mut request).unwrap();
        self.requests.lock().unwrap().push(request.clone());

        let (status, body) = if self.is_down.load(Ordering::SeqCst) {
            (503, Vec::new())
        } else if !head.iter().any(|line| line == "content-type: application/timestamp-query") {
            (415, Vec::new())
        } else {
            (200, self.authority.reply(&request))
        };
        let length = body.len();
        let head =
            format!("HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n");
        stream.write_all(&[head.as_bytes(), &body].concat()).unwrap();
    }
}
