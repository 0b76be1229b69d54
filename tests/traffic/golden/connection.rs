use netblob::{NetBlob, NetTypeId, Replicated, To, schema_hash};
use xxhash_rust::const_xxh64::xxh64;

use super::*;

fn continued(hash: u64, word: u64) -> u64 {
    xxh64(&word.to_le_bytes(), hash)
}

fn h(words: &[u64]) -> u64 {
    words.iter().copied().fold(0, continued)
}

/// One type of a listing.
struct Type {
    key: u64,
    schema: u64,
    name: &'static str,
    fields: &'static [&'static str],
}

impl Type {
    fn blob(id: NetTypeId, schema: u64, unowned: bool, name: &'static str, fields: &'static [&'static str]) -> Self {
        Self { key: h(&[0, id.to_bits()]), schema: h(&[schema, 1, 1, unowned.into()]), name, fields }
    }

    fn object<T: Replicated>(interpolate: [u64; 2], name: &'static str, fields: &'static [&'static str]) -> Self {
        let schema = h(&[T::LAYOUT.schema_hash().to_bits(), interpolate[0], interpolate[1]]);
        Self { key: h(&[1, T::OBJECT_ID.to_bits()]), schema, name, fields }
    }

    /// `starts_group` and `hash` of each name. These types have one group each.
    fn names(&self) -> impl Iterator<Item = (u64, u64)> {
        self.fields.iter().enumerate().map(|(at, name)| (u64::from(at == 0), xxh64(name.as_bytes(), 0) & 0xFFFF_FFFF))
    }
}

fn types() -> [Type; 5] {
    [
        Type::blob(Note::BLOB_ID, schema_hash::<Note>().to_bits(), false, "Note", &["0"]),
        Type::blob(Mention::BLOB_ID, schema_hash::<Mention>().to_bits(), true, "Mention", &["0", "1"]),
        Type::blob(File::BLOB_ID, continued(schema_hash::<File>().to_bits(), 1), false, "File", &["0"]),
        Type::object::<Lamp>([0, 0], "Lamp", &["level", "code"]),
        Type::object::<Lift>([1, 0], "Lift", &["floor", "rider"]),
    ]
}

/// Five types and eight names.
const ITEMS: u64 = 13;

impl Bits {
    /// A hello with the default settings and fine time, up to `heard`.
    pub(super) fn hello(capabilities: u64) -> Self {
        let digest = h(types().map(|listed| [listed.key, listed.schema]).as_flattened());
        let names: Vec<_> = types().iter().flat_map(Type::names).map(|(starts, hash)| 2 * hash + starts).collect();
        let digests = Self::default().bytes(&[0x4E, 2]).u(digest, 64).u(h(&names), 64);
        digests.eg(4 << 20, 16).eg(64 << 10, 16).eg(64, 6).is("1 1").is("0").eg(capabilities, 0)
    }

    /// Nothing held, and an empty page that starts at the listing's end.
    pub(super) fn no_page(self) -> Self {
        self.eg(ITEMS, 0).eg(0, 0).eg(ITEMS, 0).is("0")
    }

    fn listed(self, listed: Type) -> Self {
        let item = self.is("1 1").u(listed.key, 64).u(listed.schema, 64).text(listed.name);
        listed.names().fold(item, |bits, (starts_group, hash)| bits.is("1 0").u(starts_group, 1).u(hash, 32))
    }
}

#[test]
fn hellos() {
    let mut pair = Pair::new(&PROTOCOL, Config::default());
    check(
        &pair.up(),
        "4e02bf0223c363078e203f01cc845e6312d140008040000002167434",
        Bits::hello(0).is("0 0").no_page().is("0"),
    );
    check(
        &pair.down(),
        "4e02bf0223c363078e203f01cc845e6312d140008040000002767434",
        Bits::hello(0).is("1 1").no_page().is("0"),
    ); // heard and accepted
}

#[test]
fn a_hello_that_lists_its_types() {
    const OTHER: Protocol = netblob::protocol! { blobs: [Note], objects: [] };
    let mut pair = Pair::new(&OTHER, Config::default());
    pair.up();
    let start = Bits::hello(0).is("1 0").eg(ITEMS, 0).eg(0, 0).eg(0, 0);
    check(
        &pair.down(),
        "4e02bf0223c363078e203f01cc845e6312d14000804000000236f43fd73fac4cb82f3613874751918aac531238bdd19595fd9548
         e239adac140c01c9040a0399e66968028883a63237bab437b7b2bf1249849aacc066619b4957322e1542bcfbae06c6ede57f02a3
         34b6b2b2bf12493cf038864e35dcd429806467c98fd2bd47c014d606d7bf339ab9ccff1c035e6868682eaffef45d5aac6fbe5aef
         184ac09466465769840590443fe03602",
        types().into_iter().fold(start, Bits::listed).is("0 0"),
    );
}

#[test]
fn farewells() {
    let mut pair = Pair::connected(Config::default());
    pair.client.disconnect();
    check(&pair.up(), "420200", Bits::default().bytes(&[0x42, 2, 0]));

    let mut pair = Pair::connected(Config::default().timeout(Duration::from_millis(10)));
    pair.tick();
    check(&pair.down(), "420202", Bits::default().bytes(&[0x42, 2, 2]));
}

#[test]
fn keep_alives() {
    let mut pair = Pair::connected(Config::default());
    pair.tick();
    // No acknowledgement; a clock; no sections.
    check(&pair.lose_down(), "71fe1900010508", Bits::data(0).is("0").long_clock(1).end());
    check(&pair.up(), "71fe11", Bits::data(0).is("0").end());
}

#[test]
fn a_protocol_without_interpolation_has_its_times_in_milliseconds() {
    const PLAIN: Protocol = netblob::protocol! { blobs: [], objects: [Lamp] };
    let mut pair = Pair::new(&PLAIN, Config::default());
    pair.server = Server::new(&PLAIN, Config::default());
    pair.id = pair.server.connect(pair.now);
    pair.up();
    pair.down();
    pair.tick();
    check(&pair.down(), "71fe1900290008", Bits::data(0).is("0").is("0").eg(1, 12).eg(20, 16).end());
    pair.up();
    pair.tick();
    check(
        &pair.down(),
        "73fee3fc4f01854d",
        Bits::data(1).ack_of_first(true).is("1").u(2, 6).u(40, 10).section(SYNCED).end(),
    );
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
    check(&pair.up(), "73fef7fc970a00", runs.u(0, 2).is("0"));
}
