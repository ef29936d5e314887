//! Key files as OpenSSL and OpenSSH write them.

use attested_context::{PublicKey, SigningKey, key};
use base64::{Engine, prelude::BASE64_STANDARD};
use ssh_key::{LineEnding, private::Ed25519Keypair, private::Ed25519PrivateKey};

fn pair() -> (SigningKey, PublicKey) {
    let private = SigningKey::from_bytes(&[7; 32]);
    let public = private.verifying_key().into();
    (private, public)
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    key::text(file.as_ref()).and_then(str::parse::<PublicKey>).unwrap_err().to_string()
}

#[test]
fn text_around_a_pem_block_is_passed_over() {
    let (private, public) = pair();
    let forms: [fn(&str) -> String; 3] = [
        |pem| format!("{pem}ED25519 Public-Key:\npub:\n    d7:b9\n"),
        |pem| format!("Bag Attributes\n    friendlyName: notary\n{pem}"),
        |pem| pem.lines().map(|line| format!("  {line} \r\n")).collect(),
    ];
    for saved in forms {
        assert_eq!(saved(&public.to_pem()).parse(), Ok(public.clone()));
        let pem = saved(&key::private_to_pem(&private));
        assert_eq!(key::private_from_pem(&pem), Ok(private.clone()));
        assert!(refusal(pem).contains("this is a private one"));
    }
    assert!(refusal(public.to_pem().repeat(2)).contains("several"));
}

#[test]
fn openssh_keys_are_the_same_keys() {
    let (private, public) = pair();
    let openssh = ssh_key::PrivateKey::from(Ed25519Keypair {
        public: ssh_key::public::Ed25519PublicKey(public.verifying_key().to_bytes()),
        private: Ed25519PrivateKey::from_bytes(private.as_bytes()),
    });
    let line = format!("{} notary@example.com\r\n", openssh.public_key().to_openssh().unwrap());
    assert_eq!(line.parse(), Ok(public));
    assert!(refusal(line.repeat(2)).contains("one key"));
    assert_eq!(key::private_from_pem(&openssh.to_openssh(LineEnding::CRLF).unwrap()), Ok(private));
}

#[test]
fn der_and_a_passphrase_are_named() {
    let (private, public) = pair();
    let der = |pem: &str| BASE64_STANDARD.decode(pem.lines().nth(1).unwrap()).unwrap();
    let (private, public) = (der(&key::private_to_pem(&private)), der(&public.to_pem()));
    assert!(refusal(&public).contains("this is DER") && refusal(&private).contains("this is DER"));
    assert!(key::is_private(&private) && !key::is_private(&public));

    let locked = "-----BEGIN ENCRYPTED PRIVATE KEY-----\nAAAA\n-----END ENCRYPTED PRIVATE KEY-----";
    assert!(key::private_from_pem(locked).unwrap_err().to_string().contains("passphrase"));
}
