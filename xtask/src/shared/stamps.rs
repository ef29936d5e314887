//! Tokens of public time-stamping authorities.

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};
use timestamp::{Error, Roots, Stamp, Token};

use super::Run;

/// The cases whose roots are pinned, with the name that each then gets.
const PINNED: [(&str, &str); 4] = [
    ("digicert-rsa", "DigiCert"),
    ("digicert-ecdsa", "DigiCert"),
    ("freetsa-ecdsa", "FreeTSA"),
    ("sigstore", "Sigstore"),
];

pub(super) fn check(run: &Run) -> Result<()> {
    let cases: Map<String, Value> = serde_json::from_str(&run.read("data/stamps/expected.json")?)?;
    ensure!(cases.len() == 10, "{} cases", cases.len());
    for (name, expected) in &cases {
        check_case(run, name, expected).with_context(|| name.clone())?;
    }
    Ok(())
}

fn verify(token: &[u8], imprint: &[u8], roots: &Roots) -> Result<Stamp, Error> {
    Token::read(token)?.verify(imprint, roots)
}

fn check_case(run: &Run, name: &str, expected: &Value) -> Result<()> {
    let text = |member: &str| expected[member].as_str().context("a member is missing");
    let read = |file: &str| std::fs::read(run.path(&format!("data/stamps/{name}/{file}")));
    let mut token = read(text("file")?)?;
    let imprint = const_hex::decode(text("imprint_hex")?)?;
    let mut roots = Roots::pinned().clone();
    roots.add(&read("root.pem")?)?;
    if name == "apple" {
        ensure!(verify(&token, &imprint, &roots) == Err(Error::Unsupported), "SHA-1 was accepted");
        return Ok(());
    }
    // Sigstore's was asked for without its signer's certificate.
    if let Ok(signer) = read("untrusted.pem") {
        ensure!(verify(&token, &imprint, &roots) == Err(Error::NoSigner));
        token = with_certificate(Token::read(&token)?.der(), &der::pem::decode_vec(&signer)?.1)?;
    }
    let stamp = verify(&token, &imprint, &roots)?;
    ensure!(expected["gen_time_unix"] == stamp.time.millis() / 1000, "{}", stamp.time);
    let pinned = PINNED.iter().find(|(case, _)| *case == name).map(|(_, authority)| *authority);
    ensure!(stamp.authority == pinned.unwrap_or(text("signer")?), "{}", stamp.authority);

    let other_imprint = Vec::from_iter(imprint.iter().map(|byte| !byte));
    ensure!(verify(&token, &other_imprint, &roots) == Err(Error::OtherImprint));

    let mut other_roots = Roots::none();
    other_roots.add(run.read("data/stamps/apple/root.pem")?.as_bytes())?;
    ensure!(verify(&token, &imprint, &other_roots) == Err(Error::UnknownRoot));

    let time = text("gen_time")?.as_bytes();
    let start = token.windows(time.len()).position(|bytes| bytes == time).context("no time")?;
    let last_digit_of_the_seconds = start + 13;
    let last_byte_of_the_signature = token.len() - 1;
    for position in [last_digit_of_the_seconds, last_byte_of_the_signature] {
        let mut changed = token.clone();
        changed[position] ^= 1;
        let outcome = verify(&changed, &imprint, &roots);
        ensure!(outcome == Err(Error::BadSignature), "byte {position}: {outcome:?}");
    }
    Ok(())
}

/// `token`, whose list of certificates is empty, with one in it. No signature covers that list.
fn with_certificate(token: &[u8], certificate: &[u8]) -> Result<Vec<u8>> {
    let list =
        token.windows(3).position(|bytes| bytes == b"\xa0\x00\x31").context("no empty list")?;
    let length = u16::try_from(certificate.len())?;
    let parts =
        [&token[..list], b"\xa0\x82", &length.to_be_bytes(), certificate, &token[list + 2..]];
    let mut grown = parts.concat();
    // The lengths of the `ContentInfo`, its `content` and the `SignedData`, which have two bytes each.
    for start in [2, 17, 21] {
        let old = u16::from_be_bytes([grown[start], grown[start + 1]]);
        grown[start..start + 2].copy_from_slice(&(old + length + 2).to_be_bytes());
    }
    Ok(grown)
}
