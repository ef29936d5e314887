//! Requests and tokens, against OpenSSL as the authority.

use std::fs;

use rustls_pki_types::{CertificateDer, pem::PemObject};
use scratch_authority::{Authority, NAME};
use timestamp::{AUTHORITIES, Error, MAX_TOKEN_LENGTH, Request, Roots, Stamp, Token, imprint};

const DATA: &[u8] = b"example.com/log\n3\n";
const MARCH: &str = "20260303100000";

fn trusting(file: &[u8]) -> Result<Roots, Error> {
    let mut roots = Roots::pinned().clone();
    roots.add(file).map(|()| roots)
}

fn roots_of(authority: &Authority) -> Roots {
    trusting(&fs::read(authority.root()).unwrap()).unwrap()
}

fn verify(token: &[u8], roots: &Roots) -> Result<Stamp, Error> {
    Token::read(token)?.verify(&imprint(DATA), roots)
}

#[test]
fn openssl_answers_a_request_with_a_token_of_that_request_alone() {
    let authority = Authority::create();
    for random in [0, u64::MAX] {
        let request = Request::new(imprint(DATA), random);
        let answer = authority.reply(&request.to_der());
        let token = request.answer(&answer).unwrap();
        assert!(answer.ends_with(token.der()) && token.der().len() < answer.len());
        assert_eq!(verify(token.der(), &roots_of(&authority)).unwrap().authority, NAME);
        assert_eq!(Request::new(imprint(DATA), 4).answer(&answer).err(), Some(Error::OtherNonce));
        assert_eq!(token.verify_without_root(&imprint(b"other")), Err(Error::OtherImprint));
    }
    assert_eq!(Token::read(&authority.reply(b"no request")).err(), Some(Error::Refused(2)));
}

#[test]
fn only_the_signers_root_or_the_signer_itself_is_trusted() {
    let authority = Authority::create();
    let token = authority.stamp(DATA);
    assert_eq!(verify(&token, Roots::pinned()), Err(Error::UnknownRoot));
    // This root has the same name, and another key.
    assert_eq!(verify(&token, &roots_of(&Authority::create())), Err(Error::UnknownRoot));
    let signer = fs::read(authority.root().with_file_name("signer.pem")).unwrap();
    assert_eq!(verify(&token, &trusting(&signer).unwrap()).unwrap().authority, NAME);
}

#[test]
fn a_signer_must_be_for_stamps_alone_and_valid_at_the_stamps_time() {
    let authority = Authority::create();
    let judged =
        |section, time| verify(&authority.stamp_as(section, time, DATA), &roots_of(&authority));
    assert_eq!(judged("stamps", MARCH).unwrap().time.to_string(), "2026-03-03T10:00:00.000Z");
    for section in ["no_use", "web_server", "two_uses", "not_critical", "encrypts"] {
        assert_eq!(judged(section, MARCH), Err(Error::MayNotStamp), "{section}");
    }
    for time in ["20191231235959", "20600101000001"] {
        assert_eq!(judged("stamps", time), Err(Error::SignerNotValid), "{time}");
    }
}

#[test]
fn no_changed_byte_changes_what_a_token_says() {
    let authority = Authority::create();
    let roots = roots_of(&authority);
    let token = authority.stamp_as("stamps", MARCH, DATA);
    let stamp = verify(&token, &roots).unwrap();
    let mut refused = 0;
    for position in 0..token.len() {
        let mut changed = token.clone();
        changed[position] ^= 1;
        match verify(&changed, &roots) {
            Ok(unchanged) => assert_eq!(unchanged, stamp, "byte {position}"),
            Err(_) => refused += 1,
        }
        assert_eq!(verify(&token[..position], &roots), Err(Error::Malformed));
    }
    assert!(refused > token.len() * 9 / 10, "{refused} of {}", token.len());
    assert_eq!(verify(&vec![0; MAX_TOKEN_LENGTH + 1], &roots), Err(Error::TooLong));
}

#[test]
fn a_root_is_read_however_it_was_saved() {
    let authority = Authority::create();
    let token = authority.stamp(DATA);
    let pem = fs::read_to_string(authority.root()).unwrap();
    let utf16 = format!("\u{feff}{pem}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [Vec<u8>; 7] = [
        CertificateDer::from_pem_slice(pem.as_bytes()).unwrap().to_vec(),
        pem.replace('\n', "\r\n").into(),
        format!("\u{feff}{}", pem.trim()).into(),
        format!("subject=CN = Scratch Root\n\n  {}", pem.replace('\n', " \n  ")).into(),
        format!("{}{pem}", include_str!("../roots/freetsa.pem")).into(),
        [b"Zo\xeb's root\n", pem.as_bytes()].concat(),
        utf16,
    ];
    for (number, file) in saved.iter().enumerate() {
        assert!(verify(&token, &trusting(file).unwrap()).is_ok(), "{number}");
    }
    let key = fs::read(authority.root().with_extension("key")).unwrap();
    for file in [&b""[..], &pem.as_bytes()[..200], &key, &token] {
        assert_eq!(trusting(file).err(), Some(Error::NotARoot));
    }
}

#[test]
fn the_known_authorities_have_their_addresses_and_the_roots_that_the_readme_lists() {
    let addresses = Vec::from_iter(AUTHORITIES.iter().map(|known| (known.name, known.url)));
    assert_eq!(
        addresses,
        [
            ("DigiCert", "http://timestamp.digicert.com"),
            ("Sigstore", "https://timestamp.sigstore.dev/api/v1/timestamp"),
            ("FreeTSA", "https://freetsa.org/tsr"),
        ]
    );
    for known in AUTHORITIES {
        let file =
            format!("{}/roots/{}.pem", env!("CARGO_MANIFEST_DIR"), known.name.to_lowercase());
        let der = CertificateDer::from_pem_slice(&fs::read(file).unwrap()).unwrap();
        assert!(include_str!("../README.md").contains(&const_hex::encode(imprint(&der))));
    }
}
