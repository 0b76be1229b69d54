//! Queues, deliveries, recipients and handlers.

use std::sync::atomic::{AtomicUsize, Ordering};

use netblob::sim::{Faults, Network};
use netblob::{
    BitReader, BitWriter, BlobError, Budget, Channel, Codec, Config, DecodeError, Delivery, DisconnectReason,
    EncodeError, Envelope, Error, Handlers, NetBlob, NetName, SendOptions, To,
};

use crate::common::*;

fn with(delivery: Delivery) -> SendOptions {
    SendOptions::new().delivery(delivery)
}

#[test]
fn two_seconds_of_total_loss_delay_reliable_blobs_but_lose_none() {
    let (mut net, id) = joined_with(Config::default(), Faults::none().delay(millis(30)));
    let until = net.now() + millis(2000);
    net.downlink(id).black_out_until(until);
    net.uplink(id).black_out_until(until);
    for number in 0..100 {
        net.server.send(To::All, &Number(number)).unwrap();
        net.client(id).send(&Number(number)).unwrap();
        net.step();
    }
    net.run(90);
    assert_eq!(numbers(net.client(id)), Vec::from_iter(0..100));
    assert_eq!(values::<Number>(server_blobs(&mut net.server)), Vec::from_iter((0..100).map(Number)));
}

#[test]
fn no_more_than_the_window_is_unacknowledged_and_the_rest_follows() {
    let (mut net, id) = joined_with(Config::default().budget(Budget::UNLIMITED), Faults::none());
    (0..3000).for_each(|number| net.server.send(To::All, &Number(number)).unwrap());
    net.step();
    assert_eq!(numbers(net.client(id)), Vec::from_iter(0..1024));
    net.run(2);
    assert_eq!(numbers(net.client(id)), Vec::from_iter(1024..3000));
}

#[test]
fn a_loss_on_one_channel_does_not_hold_up_another() {
    let (mut net, id) = joined();
    net.server.send(To::All, &Number(1)).unwrap();
    let late = intercept(&mut net, id);
    net.server.send(To::All, &Number(2)).unwrap();
    net.server.send_with(To::All, &Number(3), SendOptions::new().channel(Channel::new(7))).unwrap();
    let next = intercept(&mut net, id);
    deliver(&mut net, id, &next);
    assert_eq!(numbers(net.client(id)), [3]);
    deliver(&mut net, id, &late);
    assert_eq!(numbers(net.client(id)), [1, 2]);
}

#[test]
fn an_ordered_blob_waits_for_the_reliable_one_before_it_and_is_dropped_once_overtaken() {
    let (mut net, id) = joined();
    let deliveries = [Delivery::Reliable, Delivery::Ordered, Delivery::Ordered, Delivery::Reliable];
    let packets = [0, 1, 2, 3].map(|number| {
        net.server.send_with(To::All, &Number(number), with(deliveries[number as usize])).unwrap();
        intercept(&mut net, id)
    });
    for (index, expected) in [(1, &[][..]), (3, &[]), (0, &[0, 1, 3]), (2, &[])] {
        deliver(&mut net, id, &packets[index]);
        assert_eq!(numbers(net.client(id)), expected);
    }
    assert_eq!(net.client(id).stats().blobs_dropped_received, 1);
}

#[test]
fn a_full_ring_drops_the_oldest_unreliable_blobs_and_counts_them() {
    let (mut net, id) = joined_with(Config::default().unreliable_ring(3), Faults::none().duplication(1.0));
    (0..10).for_each(|number| net.server.send_with(To::All, &Number(number), with(Delivery::Unreliable)).unwrap());
    net.run(20);
    assert_eq!((numbers(net.client(id)), stats(&net, id).blobs_dropped_unsent), (vec![7, 8, 9], 7));
}

#[test]
fn each_kind_of_recipient_list_reaches_its_clients() {
    let (mut net, a) = joined();
    let [b, c] = [(); 2].map(|()| join(&mut net));
    for (number, to) in [To::All, To::One(b), To::Many(&[c, a, c]), To::AllExcept(a)].into_iter().enumerate() {
        net.server.send(to, &Number(number as u32)).unwrap();
    }
    net.step();
    assert_eq!([a, b, c].map(|id| numbers(net.client(id))), [vec![0, 2], vec![0, 1, 3], vec![0, 2, 3]]);
    assert_eq!(net.server.send(To::Relevant, &Order), Err(Error::NoTarget));
}

#[test]
fn a_blob_is_serialized_once_unless_its_codec_asks_for_the_connection() {
    static WRITES: AtomicUsize = AtomicUsize::new(0);
    /// Asks if it is true, and then tells the recipient whether it is the one named.
    #[derive(NetBlob)]
    #[net(with = Self)]
    struct Whisper(Option<netblob::ConnectionId>, bool);
    impl Codec for Whisper {
        const SCHEMA: &'static str = "whisper";
        fn write(value: &Self, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
            WRITES.fetch_add(1, Ordering::Relaxed);
            let named = value.0.is_some() && value.0 == writer.connection();
            writer.write_bool(named);
            Ok(())
        }
        fn read(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
            Ok(Self(None, reader.read_bool()?))
        }
    }
    let mut net =
        Network::new(&netblob::protocol! { blobs: [Whisper] }, Config::default(), Faults::none().loss(0.4), 1);
    let ids = [(); 3].map(|()| join(&mut net));
    let mut send = |named| {
        WRITES.store(0, Ordering::Relaxed);
        net.server.send(To::All, &Whisper(named, false)).unwrap();
        net.run(100);
        (WRITES.load(Ordering::Relaxed), ids.map(|id| values::<Whisper>(blobs(net.client(id)))[0].1))
    };
    // The first blob ever is written again once the buffer has grown.
    send(None);
    assert_eq!(send(None), (1, [false; 3]));
    assert_eq!(send(Some(ids[1])), (3, [false, true, false]));
}

#[test]
fn a_refused_call_sends_nothing_and_later_blobs_still_flow() {
    #[derive(NetBlob)]
    struct Stray;
    let (mut net, id) = joined_with(Config::default().max_server_blob(1000), Faults::none());
    assert!(matches!(net.server.send(To::All, &file(1001)), Err(Error::BlobTooLarge { size: 1001, limit: 1000, .. })));
    assert!(matches!(net.server.send(To::All, &Stray), Err(Error::Unregistered(name)) if name.ends_with("Stray")));
    assert!(matches!(net.server.send(To::All, &Number(2_000_000)), Err(Error::Encode(_))));
    assert_eq!(net.server.send(To::All, &Wave), Err(Error::WrongSender("Wave")));
    assert_eq!(net.client(id).send(&Order), Err(Error::WrongSender("Order")));
    net.server.send(To::All, &Number(1)).unwrap();
    net.step();
    assert_eq!(story(net.client(id)), ["Number"]);
}

#[test]
fn a_full_queue_is_an_error_until_acknowledgements_make_room() {
    let (mut net, id) = joined_with(Config::default().queue_bytes(5000), Faults::none());
    net.server.send(To::One(id), &file(3000)).unwrap();
    let room = net.server.room(id);
    assert!(
        matches!(net.server.send(To::One(id), &file(room + 1)), Err(Error::QueueFull { room: told, .. }) if told == room)
    );
    net.server.send(To::One(id), &file(room)).unwrap();
    assert_eq!(net.server.room(id), 0);
    net.run(3);
    net.server.send(To::One(id), &file(3000)).unwrap();
    net.run(3);
    assert_eq!(values::<File>(blobs(net.client(id))), [file(3000), file(room), file(3000)]);
}

#[test]
fn a_broadcast_that_overflows_one_queue_ends_that_connection_only() {
    let (mut net, slow) = joined_with(Config::default().queue_bytes(5000), Faults::none());
    let quick = join(&mut net);
    net.server.send(To::One(slow), &file(4800)).unwrap();
    net.server.send(To::All, &Number(1)).unwrap();
    net.run(3);
    assert_eq!(net.client(slow).disconnect_reason(), Some(&DisconnectReason::QueueOverflow));
    assert_eq!(numbers(net.client(quick)), [1]);
}

#[test]
fn an_urgent_blob_of_any_delivery_leaves_between_ticks_and_others_wait() {
    let (mut net, id) = joined();
    let other = join(&mut net);
    for delivery in [Delivery::Reliable, Delivery::Ordered, Delivery::Unreliable] {
        net.server.send_with(To::All, &Number(1), SendOptions::new().channel(Channel::new(2))).unwrap();
        net.server.send_with(To::One(id), &Number(2), with(delivery).urgent()).unwrap();
        net.client(id).send_with(&Number(3), with(delivery).urgent()).unwrap();
        assert_eq!(Vec::from_iter(net.server.urgent()), [id]);
        net.flush();
        assert_eq!(net.server.urgent().count(), 0);
        assert_eq!((numbers(net.client(id)), numbers(net.client(other))), (vec![2], vec![]));
        assert_eq!(values::<Number>(server_blobs(&mut net.server)), [Number(3)]);
        net.step();
        assert_eq!((numbers(net.client(id)), numbers(net.client(other))), (vec![1], vec![1]));
    }
}

#[test]
fn a_name_is_spelled_out_only_until_it_is_acknowledged() {
    let (mut net, id) = joined();
    let label = Label(NetName::new(&"n".repeat(100)).unwrap());
    let mut cost = |lost| {
        net.server.send_with(To::All, &label, with(Delivery::Unreliable)).unwrap();
        if lost {
            lose_next(&mut net, id);
        }
        step_bytes(&mut net, id)
    };
    assert!(cost(true) > 100 && cost(false) > 100 && cost(false) < 16);
    assert_eq!(values::<Label>(blobs(net.client(id))).iter().filter(|got| **got == label).count(), 2);
}

#[test]
fn names_past_the_table_still_arrive() {
    let (mut net, id) = joined();
    let labels = || (0..1500).map(|n| Label(NetName::new(&format!("name {n}")).unwrap()));
    for _ in 0..2 {
        labels().for_each(|label| net.server.send(To::All, &label).unwrap());
        net.run(10);
        assert_eq!(values::<Label>(blobs(net.client(id))), Vec::from_iter(labels()));
    }
}

#[test]
fn a_handler_gets_the_context_and_the_envelope_and_a_type_without_one_is_an_error() {
    let (mut net, id) = joined();
    net.client(id).send_with(&Number(5), with(Delivery::Ordered)).unwrap();
    net.client(id).send(&Wave).unwrap();
    let tick = net.step();
    let handlers = Handlers::new().on(|log: &mut Vec<_>, Number(number), envelope: Envelope| {
        log.push((number, envelope.sender, envelope.delivery, envelope.tick));
    });
    let mut log = Vec::new();
    let results: Vec<_> = server_blobs(&mut net.server).iter().map(|blob| handlers.dispatch(&mut log, blob)).collect();
    assert_eq!(results, [Ok(()), Err(BlobError::NoHandler("Wave"))]);
    assert_eq!(log, [(5, Some(id), Delivery::Ordered, tick)]);
}

#[test]
fn a_protocol_of_one_empty_type_delivers_it() {
    let mut net = Network::new(&netblob::protocol! { blobs: [Order] }, Config::default(), Faults::none(), 1);
    let id = join(&mut net);
    (0..3).for_each(|_| net.server.send(To::All, &Order).unwrap());
    net.step();
    assert_eq!(values::<Order>(blobs(net.client(id))), [Order, Order, Order]);
}

#[test]
fn a_broadcast_takes_its_place_and_its_room_at_once_and_skips_later_clients() {
    let (mut net, early) = joined();
    let room = net.server.room(early);
    net.server.send(To::All, &Number(1)).unwrap();
    assert!(net.server.room(early) < room);
    assert_eq!(net.server.stats(early).unwrap().blobs_pending, 1);
    net.server.send(To::One(early), &Number(2)).unwrap();
    net.server.send(To::All, &Number(3)).unwrap();
    let late = net.connect();
    net.server.send(To::All, &Number(4)).unwrap();
    net.run(10);
    assert_eq!(numbers(net.client(early)), [1, 2, 3, 4]);
    assert_eq!(numbers(net.client(late)), [4]);
}
