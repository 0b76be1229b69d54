//! Raw packets into a live server and a live client, before or after the handshake.
#![no_main]

use netblob::{Client, Config};
use netblob_fuzz::{GAME, Pair};

/// The low bits of a sequence number that neither end has used yet.
const UNUSED_SEQUENCE: u32 = 0xFF60;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [features, bytes @ ..] = bytes else { return };
    let mut pair = Pair::connected(*features);
    let mut stranger = (pair.server.connect(pair.now), Client::new(&GAME, Config::default(), pair.now));
    let (mut rest, mut sequence) = (bytes, UNUSED_SEQUENCE);
    while let [mode, len, tail @ ..] = rest {
        let mut packet;
        (packet, rest) = tail.split_at(tail.len().min((*len).into()));
        // A fresh sequence number is hard to guess, so most packets are given one.
        let mut numbered = packet.to_vec();
        if let (true, [low, middle, high, ..]) = (mode & 12 != 0, &mut numbered[..]) {
            sequence += 1;
            let [a, b, c, _] = (sequence << 1 | 1).to_le_bytes();
            (*low, *middle, *high) = (a, b, *high & !1 | c & 1);
            packet = &numbered;
        }
        _ = match mode & 3 {
            0 => pair.server.handle_packet(pair.now, pair.id, packet),
            1 | 2 => pair.client.handle_packet(pair.now, packet),
            _ => {
                pair.server.handle_packet(pair.now, stranger.0, packet).and(stranger.1.handle_packet(pair.now, packet))
            }
        };
        pair.poll();
        if mode & 16 != 0 {
            pair.tick(400);
            _ = (pair.server.poll_transmit(stranger.0, &mut [0; 400]), stranger.1.poll_transmit(&mut [0; 400]));
        }
    }
});
