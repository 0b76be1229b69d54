//! Which servers a client believes, and how certificates are read.

use std::net::UdpSocket;

use netblob_quic::{ConnectionError, Fingerprint, Identity, QuicServer, SetupError, Trust};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};

use crate::harness::{Game, options};

/// PEM texts: an authority, and a certificate from it for `game.test`.
struct Issued {
    root: String,
    certificate: String,
    key: String,
}

fn issue(last_year: i32) -> Issued {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let mut server = CertificateParams::new(["game.test".to_owned()]).unwrap();
    server.not_after = rcgen::date_time_ymd(last_year, 1, 1);
    let key = KeyPair::generate().unwrap();
    let certificate = server.signed_by(&key, &authority).unwrap().pem();
    Issued { root: authority.pem(), certificate, key: key.serialize_pem() }
}

fn serve(issued: &Issued) -> Game {
    Game::with(&Identity::from_pem(&issued.certificate, &issued.key).unwrap(), options())
}

/// Returns the explanation.
fn assert_untrusted(game: &mut Game, trust: Trust) -> String {
    (game.trust, game.accept_all) = (trust, false);
    game.knock(b"secret");
    let error = game.failure();
    game.idle();
    assert!(game.requests.is_empty(), "the token went to a server that is not trusted");
    assert!(matches!(error, ConnectionError::Untrusted(_)), "{error}");
    error.to_string()
}

#[test]
fn a_wrong_fingerprint_ends_the_connection_before_the_token_is_sent() {
    let (identity, other) = (Identity::self_signed().unwrap(), Identity::self_signed().unwrap());
    let message = assert_untrusted(&mut Game::with(&identity, options()), Trust::fingerprint(other.fingerprint()));
    assert_eq!(message, "the server is not trusted: its certificate has another fingerprint");
}

#[test]
fn a_certificate_from_a_trusted_root_is_believed() {
    let issued = issue(4000);
    let mut game = serve(&issued);
    game.trust = Trust::roots("game.test", &issued.root).unwrap();
    game.join();
    assert!(game.players[0].client.is_connected());
}

#[test]
fn roots_refuse_another_name_another_authority_and_an_expired_certificate() {
    let (issued, expired) = (issue(4000), issue(2001));
    let mut game = serve(&issued);
    assert!(assert_untrusted(&mut game, Trust::roots("other.test", &issued.root).unwrap()).contains("other.test"));
    assert_untrusted(&mut game, Trust::roots("game.test", &expired.root).unwrap());
    assert_untrusted(&mut game, Trust::public_roots("game.test").unwrap());
    let trust = Trust::roots("game.test", &expired.root).unwrap();
    assert!(assert_untrusted(&mut serve(&expired), trust).contains("expired"));
}

#[test]
fn pem_files_saved_on_windows_give_the_same_identity() {
    let Issued { certificate, key, .. } = issue(4000);
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let clean = Identity::from_pem(&certificate, &key).unwrap();
    assert_eq!(Identity::from_pem(saved(&certificate), saved(&key)).unwrap().fingerprint(), clean.fingerprint());
}

#[test]
fn mistakes_in_the_set_up_name_their_cause() {
    let Issued { root, certificate, key } = issue(4000);
    assert!(matches!(Identity::from_pem(&key, &certificate), Err(SetupError::Certificate(_))));
    assert!(matches!(Identity::from_pem(&certificate, ""), Err(SetupError::Key(_))));
    assert!(matches!(Identity::from_pem(&root, &key), Err(SetupError::Key(why)) if why.contains("certificate's key")));
    assert!(matches!(Trust::roots("game.test", &key), Err(SetupError::Certificate(_))));
    assert!(matches!(Trust::roots("game.test:4433", &root), Err(SetupError::ServerName(_))));

    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let bound = QuicServer::bind(taken.local_addr().unwrap(), &Identity::self_signed().unwrap(), options());
    assert!(matches!(bound, Err(SetupError::Socket(_))));
}

#[test]
fn a_fingerprint_parses_as_it_prints_and_as_openssl_prints_it() {
    let fingerprint = Identity::self_signed().unwrap().fingerprint();
    let text = fingerprint.to_string();
    let pairs: Vec<_> = (0..32).map(|at| text[at * 2..][..2].to_uppercase()).collect();
    assert_eq!(text.parse(), Ok(fingerprint));
    assert_eq!(format!(" {}\r\n", pairs.join(":")).parse(), Ok(fingerprint));
    for bad in ["", &text[2..], &format!("{text}00"), &"é".repeat(32)] {
        assert!(bad.parse::<Fingerprint>().is_err(), "{bad}");
    }
}
