//! Nothing that scenes add to the packets depends on what a client may not see.

use netblob::sim::Network;

use crate::common::*;
use crate::game::Game;

fn packets(seed: u64, private_seed: u64) -> Vec<Vec<u8>> {
    let mut net = Network::new(&GAME, scenes(), clean().loss(0.1).jitter(ms(20)), seed);
    let id = net.connect();
    let (mut game, mut packets) = (Game::new(seed, private_seed, 20), Vec::new());
    game.has_teleports = false;
    for _ in 0..600 {
        game.step(&mut net.server, id);
        net.step_with(|_, client, packet| {
            packets.push(packet.to_vec());
            while client.poll_event().is_some() {}
        });
    }
    packets
}

#[test]
fn two_games_that_differ_only_in_hidden_objects_and_fields_send_the_same_packets() {
    for seed in 0..10 {
        let (one, other) = (packets(seed, 1), packets(seed, 2));
        assert!(one.len() > 400);
        assert_eq!(one.iter().zip(&other).position(|(one, other)| one != other), None, "seed {seed}");
    }
}
