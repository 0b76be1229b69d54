//! What a later peer may add without a new version of the format. No peer of today writes these packets.

use netblob::{ClientEvent, ServerEvent};

use super::*;

/// A number that no section, extension or capability has.
const UNASSIGNED: u64 = 40;

fn noise() -> Bits {
    Bits::default().u(0x1F3_5A7B, 29)
}

impl Bits {
    /// A section with one reliable `Note`, counted from 0, that follows no other blob.
    fn note_section(self, blob: u64, value: u64) -> Self {
        self.blobs().is("0").reliable(blob).is("0").note(value).is("0")
    }
}

fn notes_at_server(pair: &mut Pair) -> Vec<u8> {
    let notes = std::iter::from_fn(|| pair.server.poll_event()).filter_map(|event| match event {
        ServerEvent::Blob { blob, .. } => Some(blob.get::<Note>().unwrap().unwrap().0),
        _ => None,
    });
    notes.collect()
}

/// The server answers this hello as it does an ordinary one, and then takes data.
#[track_caller]
fn assert_connects(hello: Bits) {
    let mut pair = Pair::new(&PROTOCOL, Config::default());
    pair.server.handle_packet(pair.now, pair.id, &hello.padded()).unwrap();
    assert_eq!(pair.down(), Bits::hello(0).is("1 1").no_page().is("0").padded());
    pair.client.send(&Note(9)).unwrap();
    pair.tick();
    pair.up();
    assert_eq!(notes_at_server(&mut pair), [9]);
}

#[test]
fn unknown_capabilities_are_not_taken_up() {
    assert_connects(Bits::hello(0b101 << UNASSIGNED).is("0 0").no_page().is("0"));
}

#[test]
fn unknown_extensions_of_a_hello_are_passed_over() {
    let first = Bits::hello(0).is("0 0").no_page().is("1").eg(UNASSIGNED, 0).counted(noise());
    assert_connects(first.is("1").eg(UNASSIGNED + 1, 0).counted(Bits::default()).is("0"));
}

#[test]
fn a_server_passes_over_an_unknown_section() {
    let mut pair = Pair::connected(Config::default());
    let packet = Bits::upload(0).note_section(0, 9).section(UNASSIGNED).counted(noise()).note_section(1, 30).end();
    pair.server.handle_packet(pair.now, pair.id, &packet.padded()).unwrap();
    assert_eq!(notes_at_server(&mut pair), [9, 30]);
}

#[test]
fn a_client_passes_over_an_unknown_section() {
    let mut pair = Pair::connected(Config::default());
    let packet = Bits::data(0).is("0").long_clock(1).section(UNASSIGNED).counted(noise()).note_section(0, 9).end();
    pair.client.handle_packet(pair.now, &packet.padded()).unwrap();
    let note = std::iter::from_fn(|| pair.client.poll_event()).find_map(|event| match event {
        ClientEvent::Blob { blob, .. } => Some(blob.get::<Note>().unwrap().unwrap().0),
        _ => None,
    });
    assert_eq!(note, Some(9));
}

#[test]
fn a_section_that_is_longer_than_its_packet_or_not_a_clients_has_only_that_packet_refused() {
    let mut pair = Pair::connected(Config::default());
    let start = || Bits::upload(0).note_section(0, 9);
    for refused in [start().section(UNASSIGNED).eg(1000, 7).end(), start().section(SYNCED).end()] {
        assert!(pair.server.handle_packet(pair.now, pair.id, &refused.padded()).is_err());
        assert_eq!(notes_at_server(&mut pair), [0; 0]);
    }
    pair.server.handle_packet(pair.now, pair.id, &start().end().padded()).unwrap();
    assert_eq!(notes_at_server(&mut pair), [9]);
}
