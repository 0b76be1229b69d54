//! Blobs that are larger than a packet.

use netblob::sim::Faults;
use netblob::{Budget, Config, Delivery, NetBlob, RawBits, SendOptions, To};

use crate::common::*;

#[test]
fn blobs_around_256_parts_and_of_the_most_allowed_arrive_whole() {
    let faults = Faults::none().loss(0.1).reordering(0.1).duplication(0.1).delay(millis(20));
    let (mut net, id) = joined_with(Config::default().budget(Budget::bytes_per_second(8 << 20)), faults);
    // A packet of 1,000 bytes holds a part of 976.
    for len in [0, 192, 193, 255 * 976, 256 * 976, 257 * 976, 4 << 20] {
        net.server.send(To::All, &file(len)).unwrap();
        until(&mut net, |net| stats(net, id).blobs_pending == 0);
        assert!(values::<File>(blobs(net.client(id))) == [file(len)], "{len} bytes");
    }
    net.client(id).send(&file(64 << 10)).unwrap();
    until(&mut net, |net| net.client(id).stats().blobs_pending == 0);
    assert!(values::<File>(server_blobs(&mut net.server)) == [file(64 << 10)]);
}

#[test]
fn raw_bits_keep_a_length_that_is_not_whole_bytes() {
    let (mut net, id) = joined();
    let odd = |len| File(RawBits::from(bitvec::vec::BitVec::<u8>::repeat(true, len)));
    [3, 5003].into_iter().for_each(|len| net.server.send(To::All, &odd(len)).unwrap());
    net.run(2);
    assert_eq!(values::<File>(blobs(net.client(id))), [odd(3), odd(5003)]);
}

#[test]
fn a_packet_keeps_to_its_size_when_one_queue_nearly_fills_it_and_another_has_a_part() {
    for len in 940..990 {
        let (mut net, id) = joined_with(Config::default().split_reliable_above(2000), Faults::none());
        net.server.send(To::All, &Bytes(vec![1; len - 110])).unwrap();
        net.server.send(To::All, &Bytes(vec![2; 100])).unwrap();
        net.server.send(To::All, &file(3000)).unwrap();
        let packets = intercept(&mut net, id);
        deliver(&mut net, id, &packets);
        assert_eq!((blobs(net.client(id)).len(), packets.len() <= 5), (3, true));
    }
}

#[test]
fn a_split_blob_arrives_after_32_767_small_packets() {
    let (mut net, id) = joined();
    for number in 0..32_767 {
        net.server.send(To::All, &Number(number)).unwrap();
        net.step();
        assert_eq!(numbers(net.client(id)), [number]);
    }
    net.server.send(To::All, &file(5000)).unwrap();
    net.run(2);
    assert_eq!(values::<File>(blobs(net.client(id))), [file(5000)]);
}

#[test]
fn lost_parts_are_cut_again_for_packets_that_have_shrunk() {
    let (mut net, id) = joined();
    net.server.send(To::All, &file(5000)).unwrap();
    lose_next(&mut net, id);
    net.step();
    net.set_packet_size(320);
    net.run(10);
    assert_eq!(values::<File>(blobs(net.client(id))), [file(5000)]);
}

#[test]
fn an_unreliable_blob_survives_swapped_parts_and_is_counted_if_it_lacks_one() {
    let (mut net, id) = joined();
    let mut parts = [3000, 3001].map(|len| {
        net.server.send_with(To::All, &file(len), SendOptions::new().delivery(Delivery::Unreliable)).unwrap();
        intercept(&mut net, id)
    });
    parts[0].remove(1);
    parts[1].reverse();
    deliver(&mut net, id, &parts.concat());
    net.run(150);
    assert_eq!(values::<File>(blobs(net.client(id))), [file(3001)]);
    assert_eq!(net.client(id).stats().blobs_dropped_received, 1);
}

#[test]
fn both_ends_see_a_download_progress_while_other_channels_keep_their_pace() {
    let (mut net, id) = joined();
    // The second waits for credit, which must not hold up the small blobs either.
    (0..2).for_each(|_| net.server.send(To::All, &file(4 << 20)).unwrap());
    let mut done = 0;
    for number in 0..100 {
        net.server.send(To::All, &Number(number)).unwrap();
        net.step();
        assert_eq!(numbers(net.client(id)), [number]);
        let (receiving, sending) = (Vec::from_iter(net.client(id).downloads()), Vec::from_iter(net.server.uploads(id)));
        assert_eq!((receiving[0], receiving[0].kind, receiving[0].total), (sending[0], File::BLOB_ID, 4 << 20));
        assert!(std::mem::replace(&mut done, receiving[0].done) < done && sending[1].done == 0);
    }
}

#[test]
fn many_queues_of_large_blobs_do_not_deadlock_on_the_credit() {
    let (mut net, id) = joined_with(Config::default().queue_bytes(4 << 20), Faults::none().loss(0.1));
    for channel in 0..20 {
        net.client(id).send_with(&file(60_000), SendOptions::new().channel(netblob::Channel::new(channel))).unwrap();
    }
    let mut arrived = 0;
    until(&mut net, |net| {
        arrived += server_blobs(&mut net.server).len();
        arrived == 20
    });
}

#[test]
fn many_queues_of_split_unreliable_blobs_all_arrive_over_a_perfect_link() {
    for delivery in [Delivery::Ordered, Delivery::Unreliable] {
        let (mut net, id) = joined();
        for channel in 0..100 {
            let options = SendOptions::new().delivery(delivery).channel(netblob::Channel::new(channel));
            net.server.send_with(To::All, &file(3000), options).unwrap();
        }
        net.run(60);
        assert_eq!(blobs(net.client(id)).len(), 100);
    }
}
