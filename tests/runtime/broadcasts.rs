//! Queues share a row of small broadcasts. Nobody can tell that from the same blobs sent to each client alone.

use fastrand::Rng;
use netblob::sim::{Faults, Network};
use netblob::{Budget, Channel, Config, ConnectionId, Delivery, SendOptions, Stats, To};

use crate::common::*;

/// What the server and the client can see after a step.
#[derive(Debug, PartialEq)]
struct Seen {
    stats: Stats,
    room: usize,
    numbers: Vec<Number>,
    bytes: Vec<Bytes>,
}

/// A row of blobs of several types and sizes, now and then with one that ends a batch.
fn send_row(net: &mut Network, to: To<'_>, rng: &mut Rng) {
    let channel = SendOptions::new().channel(Channel::new(rng.u8(..2)));
    for _ in 0..[0, 1, 5, 40, 300][rng.usize(..5)] {
        let sent = match rng.u8(..200) {
            0 => net.server.send_with(to, &Bytes(vec![1; 300]), channel),
            1 => net.server.send_with(to, &Number(1), channel.delivery(Delivery::Ordered)),
            2..=4 => net.server.send_with(to, &Bytes(vec![2; 200]), channel.delivery(Delivery::Unreliable)),
            5..=60 => net.server.send_with(to, &Bytes(vec![rng.u8(..); rng.usize(..38)]), channel),
            61..=70 => net.server.send_with(to, &Order, channel),
            _ => net.server.send_with(to, &Number(rng.u32(..1000)), channel),
        };
        sent.unwrap();
    }
}

/// The client polls in bursts, so that the credit runs out if it is small.
fn play(config: &Config, faults: Faults, to: fn(ConnectionId) -> To<'static>) -> Vec<Seen> {
    let (mut net, id) = joined_with(config.clone(), faults);
    let (mut rng, mut seen) = (Rng::with_seed(1), Vec::new());
    for step in 0.. {
        if step < 120 {
            send_row(&mut net, to(id), &mut rng);
        } else if stats(&net, id).blobs_pending == 0 {
            break;
        }
        assert!(step < 5000, "the queues never emptied");
        net.set_packet_size(rng.usize(320..1400));
        net.step();
        let polled = if step % 60 < 45 { Vec::new() } else { blobs(net.client(id)) };
        let stats = stats(&net, id);
        seen.push(Seen { stats, room: net.server.room(id), numbers: values(polled.clone()), bytes: values(polled) });
    }
    assert_eq!(stats(&net, id).load.bytes_queued, 0);
    seen
}

#[test]
fn a_shared_batch_is_sent_resent_and_counted_as_its_blobs_are_alone() {
    let bad = Faults::none().delay(millis(40)).jitter(millis(60)).loss(0.15).reordering(0.2).duplication(0.05);
    let ample = Config::default().budget(Budget::UNLIMITED);
    let short = Config::default().budget(Budget::bytes_per_second(20_000));
    let little_credit = ample.clone().max_server_blob(1000).queue_bytes(8 << 20);
    let splitting = ample.clone().split_reliable_above(30);
    for (config, faults) in [(&ample, bad), (&short, bad), (&little_credit, Faults::none()), (&splitting, bad)] {
        let (shared, alone) = (play(config, faults, |_| To::All), play(config, faults, To::One));
        shared.iter().zip(&alone).for_each(|(shared, alone)| assert_eq!(shared, alone));
        assert_eq!(shared.len(), alone.len());
    }
}

#[test]
fn a_client_that_lags_gets_its_batches_though_the_others_have_long_had_theirs() {
    let (mut net, quick) = joined();
    let slow = join(&mut net);
    let until = net.now() + millis(2000);
    net.downlink(slow).black_out_until(until);
    for tick in 0..100 {
        (0..10).for_each(|at| net.server.send(To::All, &Number(10 * tick + at)).unwrap());
        net.step();
    }
    assert_eq!(numbers(net.client(quick)), Vec::from_iter(0..1000));
    assert_eq!(stats(&net, slow).blobs_pending, 1000);
    net.run(200);
    assert_eq!(numbers(net.client(slow)), Vec::from_iter(0..1000));
}
