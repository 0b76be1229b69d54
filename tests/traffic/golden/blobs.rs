use netblob::{Delivery, SendOptions, To};

use super::*;

impl Bits {
    /// The start of a client's packet with no acknowledgement, up to its first section.
    pub(super) fn upload(packet: u64) -> Self {
        Self::data(packet).is("0")
    }

    /// The head of a reliable blob with no target, counted from 0, up to its distance.
    pub(super) fn reliable(self, blob: u64) -> Self {
        self.u(0, 2).is("0").u(FIRST_BLOB + blob, 24)
    }

    /// A whole `Note`: type 0, five bits, no exports.
    pub(super) fn note(self, value: u64) -> Self {
        self.u(0, 2).eg(5, 7).is("0").u(value, 5)
    }
}

fn with(delivery: Delivery) -> SendOptions {
    SendOptions::new().delivery(delivery)
}

#[test]
fn reliable_blobs_share_a_frame_and_name_the_one_before() {
    let mut pair = Pair::connected(Config::default());
    pair.client.send(&Note(9)).unwrap();
    pair.client.send(&Note(30)).unwrap();
    pair.tick();
    let frame = Bits::upload(0).blobs().is("0").reliable(0).is("0").note(9).is("1").note(30).is("0");
    check(&pair.up(), "71fe05d4feff5890b2c023", frame.end());

    pair.client.send(&Note(1)).unwrap();
    pair.tick();
    let frame = Bits::upload(1).blobs().is("0").reliable(2).is("1").eg(0, 0).note(1).is("0");
    check(&pair.up(), "73fe05d6feffb32020", frame.end());
}

#[test]
fn ordered_and_unreliable_blobs() {
    let mut pair = Pair::connected(Config::default());
    pair.client.send(&Note(9)).unwrap();
    pair.client.send_with(&Note(10), with(Delivery::Ordered)).unwrap();
    pair.tick();
    let reliable = Bits::upload(0).blobs().is("0").reliable(0).is("0").note(9).is("0");
    let ordered = reliable.blobs().is("0").u(1, 2).is("0").is("1").u(FIRST_BLOB, 24).note(10).is("0");
    check(&pair.up(), "71fe05d4feff589024a9fdff59a010", ordered.end());

    pair.client.send_with(&Note(11), with(Delivery::Unreliable)).unwrap();
    pair.tick();
    check(&pair.up(), "73fe452c5808", Bits::upload(1).blobs().is("0").u(2, 2).is("0").note(11).is("0").end());
}

#[test]
fn a_name_is_spelled_out_until_it_is_acknowledged() {
    let mut pair = Pair::connected(Config::default());
    let mention = Mention(NetName::new("né").unwrap(), NetRef::default());
    // An unreliable frame of type 1, with no bits and two exports.
    let start = |bits: Bits| bits.blobs().is("0").u(2, 2).is("0").u(1, 2).eg(0, 7).is("1").eg(1, 0);
    let withheld_and_end = |bits: Bits| bits.is("0 0").is("0").end();

    pair.client.send_with(&mention, with(Delivery::Unreliable)).unwrap();
    pair.tick();
    check(
        &pair.up(),
        "71fe450554c380db702a08",
        withheld_and_end(start(Bits::upload(0)).is("1 0 1").eg(0, 4).text("né")),
    );

    pair.down();
    pair.client.send_with(&mention, with(Delivery::Unreliable)).unwrap();
    pair.tick();
    let header = Bits::data(1).ack_of_first(true);
    check(&pair.up(), "73fee3fc4f54401d40", withheld_and_end(start(header).is("1 1").eg(0, 4)));
}

#[test]
fn a_reliable_blob_in_two_parts() {
    let mut pair = Pair::connected(Config::default().split_reliable_above(8));
    let payload: Vec<u8> = (0..60).collect();
    pair.client.send(&File(payload.clone().into())).unwrap();
    pair.tick();
    let stream = Bits::default().bytes(&payload).u(8 * 60, 64).padded();
    let part = |packet| Bits::upload(packet).blobs().is("1").reliable(0).is("0").u(2, 2).eg(60, 12).is("0");
    check(
        &pair.up_within(80),
        "71fe15d4feffcc0302700008101820283038404850586068707880889098a0a8b0b8c0c8d0d8e0e8f0f800091119212931394149
         51596169717981899199a1a9b1b9c1c9d1d9010f000020",
        part(0).eg(0, 10).eg(3, 6).bytes(&stream[..64]).end(),
    );
    check(&pair.up(), "73fe15d4feffcc0312100000000020", part(1).eg(4, 10).eg(0, 6).bytes(&stream[64..]).end());
}

#[test]
fn an_unreliable_part_with_exports_in_its_stream() {
    let mut pair = Pair::connected(Config::default().split_unreliable_above(8));
    let mention = Mention(NetName::new("a").unwrap(), NetRef::default());
    pair.client.send_with(&mention, with(Delivery::Unreliable)).unwrap();
    pair.tick();
    let size = 2 * 16 + 1;
    let exports = Bits::default().eg(1, 0).is("1 0 0").text("a").is("0 0").padded();
    let stream = Bits::default().bytes(&exports).u(0, 64).padded(); // the payload has no bits
    let head = Bits::upload(0).blobs().is("1").u(2, 2).is("0");
    let part =
        head.u(65_516, 16).u(1, 2).eg(size, 12).is("1").eg(stream.len() as u64, 12).eg(0, 10).eg(0, 6).bytes(&stream);
    check(&pair.up(), "71fe55ecff0d811720000125200c000000000000000002", part.end());
}

#[test]
fn credit() {
    // The server's limit gives steps of 16,384.
    let mut pair = Pair::connected(Config::default().max_server_blob(100_000).budget(netblob::Budget::UNLIMITED));
    pair.server.send(To::All, &File(vec![0; 2 * 16_384 - 128].into())).unwrap();
    pair.tick();
    pair.down();
    let mut last = 0;
    while pair.client.downloads().next().is_some() {
        pair.down();
        last += 1;
    }
    pair.up();
    while pair.client.poll_event().is_some() {}
    let repeated_ack = Bits::data(1).is("1").u(FIRST_PACKET + last, 16).is("0").eg(last, 1).is("0");
    check(&pair.up(), "73fe67fd83c31204", repeated_ack.section(CREDIT).u(2, 5).end());
}
