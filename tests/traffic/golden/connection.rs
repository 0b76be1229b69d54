use netblob::{NetBlob, Replicated, To, schema_hash};
use xxhash_rust::const_xxh64::xxh64;

use super::*;

fn continued(hash: u64, word: u64) -> u64 {
    xxh64(&word.to_le_bytes(), hash)
}

fn h(words: &[u64]) -> u64 {
    words.iter().copied().fold(0, continued)
}

/// The key, schema and name of each type.
fn types() -> [(u64, u64, &'static str); 5] {
    let raw = continued(schema_hash::<File>().to_bits(), 1);
    [
        (h(&[0, Note::BLOB_ID.to_bits()]), h(&[schema_hash::<Note>().to_bits(), 1, 1, 0]), "Note"),
        (h(&[0, Mention::BLOB_ID.to_bits()]), h(&[schema_hash::<Mention>().to_bits(), 1, 1, 1]), "Mention"),
        (h(&[0, File::BLOB_ID.to_bits()]), h(&[raw, 1, 1, 0]), "File"),
        (h(&[1, Lamp::OBJECT_ID.to_bits()]), Lamp::LAYOUT.schema_hash().to_bits(), "Lamp"),
        (h(&[1, Lift::OBJECT_ID.to_bits()]), Lift::LAYOUT.schema_hash().to_bits(), "Lift"),
    ]
}

/// A hello with the default settings, up to `types`.
fn hello(heard: bool) -> Bits {
    let digest = h(types().map(|(key, schema, _)| [key, schema]).as_flattened());
    let limits = Bits::default().bytes(&[0x4E, 1]).u(digest, 64).eg(4 << 20, 16).eg(64 << 10, 16);
    limits.eg(64, 6).u(heard.into(), 1).eg(5, 0)
}

#[test]
fn hellos() {
    let mut pair = Pair::new(&PROTOCOL, Config::default());
    // None held, the list starts at its end, and is empty.
    check(&pair.up(), "4e01b7655de9504f0e4640008040000002d014", hello(false).eg(0, 0).eg(5, 0).is("0"));
    check(&pair.down(), "4e01b7655de9504f0e4640008040000002d214", hello(true).eg(0, 0).eg(5, 0).is("0"));
}

#[test]
fn a_hello_that_lists_its_types() {
    const OTHER: Protocol = netblob::protocol! { blobs: [Note], objects: [] };
    let mut pair = Pair::new(&OTHER, Config::default());
    pair.up();
    let listed = |bits: Bits, (key, schema, name)| bits.is("1").u(key, 64).u(schema, 64).text(name);
    check(
        &pair.down(),
        "4e01b7655de9504f0e4640008040000002d23fd73fac4cb82f3613874751918aac531238bdd1959dd3ca4ac110904ca03090699e
         86268038682a73a34b7b732b6c33e94ac6a5428877dfd5c0b8bdfc4f6094c65676e0710c9d6ab8a9b3a67c2b8b1a1cd5818029ac
         0d6ea1a1a1b9bcfad3377e737799ab444d1801539a191d",
        types().into_iter().fold(hello(true).eg(0, 0).eg(0, 0), listed).is("0"),
    );
}

#[test]
fn farewells() {
    let mut pair = Pair::connected(Config::default());
    pair.client.disconnect();
    check(&pair.up(), "420100", Bits::default().bytes(&[0x42, 1, 0]));

    let mut pair = Pair::connected(Config::default().timeout(Duration::from_millis(10)));
    pair.tick();
    check(&pair.down(), "420102", Bits::default().bytes(&[0x42, 1, 2]));
}

#[test]
fn keep_alives() {
    let mut pair = Pair::connected(Config::default());
    pair.tick();
    // No acknowledgement; only a clock; no blobs; wants an acknowledgement.
    check(&pair.lose_down(), "71fe3100520008", Bits::data(0).is("0").is("0").long_clock(1).is("0 1"));
    check(&pair.up(), "71fe09", Bits::data(0).is("0").is("0 1"));
}

#[test]
fn an_acknowledgement_with_a_gap() {
    let mut pair = Pair::connected(Config::default());
    pair.up();
    for packet in 0..6 {
        pair.server.send(To::All, &Note(0)).unwrap();
        pair.tick();
        _ = if (1..3).contains(&packet) { pair.lose_down() } else { pair.down() };
    }
    let ack = Bits::data(1).is("1").u(FIRST_PACKET + 5, 16).is("1"); // the largest, and fresh
    let runs = ack.eg(2, 1).is("1").eg(1, 0).eg(0, 1).is("0"); // three arrived, two did not, one did
    check(&pair.up(), "73fef7fc970a", runs.is("0 0"));
}
