use netblob::To;

use super::*;

/// The client blocks in the frame that brings a blob, and ticks before it reads another packet.
fn load_at_blob(net: &mut Network, id: ConnectionId, load: Duration) {
    let mut loaded_at = None;
    while loaded_at.is_none() {
        net.step_frames(|frame| {
            if !numbers(frame.client).is_empty() {
                frame.client.send(&Number(0)).unwrap();
                frame.client.tick(frame.now + load);
                loaded_at = Some(frame.now + load);
            }
        });
    }
    let mut client = net.remove(id);
    net.run((load.as_secs() * 60) as usize);
    let mut buffer = [0; 1000];
    for _ in 0..120 {
        net.step();
        client.tick(net.now());
        while let Some(len) = client.poll_transmit(&mut buffer) {
            _ = net.server.handle_packet(net.now(), id, &buffer[..len]);
        }
        while let Some(len) = net.server.poll_transmit(id, &mut buffer) {
            client.handle_packet(net.now(), &buffer[..len]).unwrap();
        }
    }
    assert_eq!(client.is_connected(), net.server.is_connected(id));
}

#[test]
fn both_ends_survive_a_long_load_only_if_the_server_allows_it() {
    for (seed, is_allowed) in (0..10).map(|seed| (seed, seed > 0)) {
        let (mut net, id) = held_with(Config::default(), bad_link(), seed);
        if is_allowed {
            net.server.set_timeout(id, seconds(30)).unwrap();
        }
        net.server.send(To::One(id), &Number(1)).unwrap();
        load_at_blob(&mut net, id, seconds(15));
        assert_eq!(net.server.is_connected(id), is_allowed);
    }
}

#[test]
fn a_load_of_ten_minutes_outlasts_the_hold_limit_and_the_packet_numbers() {
    let (mut net, id) = joined_with(Config::default().scenes(true), Faults::none());
    net.server.set_timeout(id, seconds(700)).unwrap();
    net.server.resync(id).unwrap();
    net.step();
    net.server.set_timeout(id, seconds(660)).unwrap();
    net.freeze_until(id, net.now() + seconds(600));
    net.run(601 * 60);
    assert!(net.server.is_connected(id) && net.client(id).is_connected());
}

#[test]
fn clients_survive_a_server_that_blocks_to_load() {
    let (mut net, id) = joined();
    net.server.set_timeout(id, seconds(30)).unwrap();
    net.step();
    let start = net.now();
    (1..=15).for_each(|second| net.client(id).tick(start + seconds(second)));
    net.set_tick_length(seconds(15));
    net.step();
    net.set_tick_length(millis(16));
    net.run(60);
    assert!(net.server.is_connected(id) && net.client(id).is_connected());
}

#[test]
fn a_timeout_can_be_made_short_again() {
    let (mut net, id) = joined();
    for timeout in [seconds(60), millis(500)] {
        net.server.set_timeout(id, timeout).unwrap();
        net.run(180);
    }
    assert!(net.server.is_connected(id), "keep-alives follow the shorter timeout");
    net.freeze_until(id, net.now() + seconds(2));
    assert_eq!(reasons(&mut net, id)[0], DisconnectReason::TimedOut);
}
