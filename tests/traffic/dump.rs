use std::time::Duration;

use netblob::sim::{Faults, Network};
use netblob::traffic::Inspector;
use netblob::{Client, Config, To};

use crate::game::*;

/// A network with one client, and the dumps of what reaches it.
struct Watched {
    network: Network,
    inspector: Inspector,
    packets: Vec<Vec<u8>>,
}

impl Watched {
    fn new() -> Self {
        let mut network = Network::new(&GAME, Config::default(), Faults::none(), 0);
        network.connect();
        let mut watched =
            Self { network, inspector: Inspector::of_server(&GAME, Config::default()), packets: Vec::new() };
        (0..5).for_each(|_| _ = watched.step());
        watched
    }

    fn step(&mut self) -> String {
        let mut text = String::new();
        self.network.step_with(|_, _, packet| {
            text += &self.inspector.dump(packet);
            self.packets.push(packet.to_vec());
        });
        text
    }
}

/// The sum of the bits that are not in brackets.
fn listed_bits(dump: &str) -> usize {
    dump.lines().filter_map(|line| line.split_whitespace().next()?.parse::<usize>().ok()).sum()
}

#[track_caller]
fn assert_shows(dump: &str, lines: &[&str]) {
    let mut rest = dump.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    for wanted in lines {
        assert!(rest.any(|line| line.ends_with(wanted)), "no {wanted:?} in:\n{dump}");
    }
}

#[test]
fn a_dump_gives_each_field_its_value_and_bits() {
    let mut watched = Watched::new();
    let mut player = Player { position: [1.5, -2.0], health: 90, clan: name("red"), ..Player::default() };
    let hero = watched.network.server.spawn(&player).unwrap();
    let spawn = [
        "Player, object 0v0: absolute",
        "name \"red\", withheld reference",
        "position = [1.50, -2.00]",
        "7 health = 90",
    ];
    assert_shows(&watched.step(), &spawn);

    player.health = 85;
    watched.network.server.sync(hero, &player).unwrap();
    let dump = watched.step();
    assert_shows(&dump, &["Player, object 0v0: differences from tick 6", "health = 85"]);
    assert!(!dump.contains("position"), "{dump}");

    watched.network.server.send(To::All, &Hit { level: 9, damage: 2.5 }).unwrap();
    assert_shows(&watched.step(), &["4 level = 9", "7 damage = 2.5"]);

    watched.network.server.despawn(hero).unwrap();
    assert_shows(&watched.step(), &["Player, object 0v0: despawn"]);
}

#[test]
fn the_last_part_shows_what_was_assembled() {
    let mut watched = Watched::new();
    watched.network.server.spawn(&Terrain { heights: vec![0; 1500] }).unwrap();
    let dump = watched.step();
    assert_shows(&dump, &["Terrain, object 0v0: absolute", ") heights, length 1500"]);
}

#[test]
fn dumps_of_what_arrives_over_a_bad_link_add_up_and_refuse_nothing() {
    let (mut game, mut inspector) = (Match::new(Config::default(), 3), Inspector::of_server(&GAME, Config::default()));
    let (watched, mut ignored) = (game.clients[0], 0);
    for _ in 0..300 {
        game.step(|id, packet| {
            if id == watched {
                let dump = inspector.dump(packet);
                assert!(listed_bits(&dump) == 8 * packet.len() && !dump.contains("refused"), "{dump}");
                ignored += u64::from(dump.contains("ignored"));
            }
        });
    }
    assert!(ignored > 0);
    assert_eq!(ignored, game.network.client(watched).stats().packets_ignored);
}

#[test]
fn a_clients_packets_are_dumped_too() {
    let mut client = Client::new(&GAME, Config::default(), Default::default());
    let (mut inspector, mut buffer) = (Inspector::of_client(&GAME, Config::default()), [0; 1000]);
    let mut next = |client: &mut Client| {
        let len = client.poll_transmit(&mut buffer).unwrap();
        inspector.dump(&buffer[..len])
    };
    assert!(next(&mut client).contains("hello: digest"));
    client.handle_packet(Default::default(), &Watched::new().packets[0]).unwrap();
    client.send(&Hit { level: 3, damage: 1.0 }).unwrap();
    client.tick(Default::default());
    assert_shows(&next(&mut client), &["4 level = 3", "7 damage = 1.0"]);
    client.disconnect();
    assert_shows(&next(&mut client), &["24 farewell: closed by the peer"]);
}

#[test]
fn a_players_text_cannot_forge_lines() {
    let mut watched = Watched::new();
    watched.network.server.send(To::All, &Chat { channel: name("a\n\u{1b}[2J"), text: String::new() }).unwrap();
    assert_shows(&watched.step(), &[r#"name "a\n\u{1b}[2J""#]);
}

#[test]
fn a_damaged_packet_is_read_as_far_as_it_goes() {
    let mut watched = Watched::new();
    let before = watched.packets.clone();
    let hero = watched.network.server.spawn(&Player { clan: name("red"), ..Player::default() }).unwrap();
    watched.network.server.send_on(hero, To::Relevant, &Hit { level: 9, damage: 2.5 }).unwrap();
    watched.step();
    let packet = watched.packets.last().unwrap();
    let dump = |packet: &[u8]| {
        let mut inspector = Inspector::of_server(&GAME, Config::default());
        before.iter().for_each(|packet| _ = inspector.dump(packet));
        let dump = inspector.dump(packet);
        assert_eq!(listed_bits(&dump), 8 * packet.len(), "{dump}");
        dump
    };
    for len in 0..packet.len() {
        assert!(dump(&packet[..len]).lines().last().unwrap().contains("refused: malformed packet"));
    }
    for bit in 0..8 * packet.len() {
        let mut damaged = packet.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        dump(&damaged);
    }
}

#[test]
fn an_inspector_that_missed_the_start_says_so() {
    let dump = Inspector::of_server(&GAME, Config::default()).dump(Watched::new().packets.last().unwrap());
    assert_shows(&dump, &["ignored, as no matching hello came before it"]);
}

#[test]
fn the_names_in_a_repeated_despawn_count_for_the_despawn() {
    let mut watched = Watched::new();
    let hero = watched.network.server.spawn(&Player::default()).unwrap();
    (0..5).for_each(|_| _ = watched.step());
    let (id, until) = (watched.network.server.connections().next().unwrap(), Duration::from_secs(2));
    watched.network.uplink(id).black_out_until(until);
    watched.network.server.sync(hero, &Player { clan: name("the long lost"), ..Player::default() }).unwrap();
    watched.network.server.despawn(hero).unwrap();
    let dumps: Vec<_> = (0..60).map(|_| watched.step()).collect();
    let repeat = dumps.iter().find(|dump| dump.contains("not held")).expect("it was not repeated");
    let padding = repeat.lines().last().unwrap();
    assert!(listed_bits(padding) <= 8, "{repeat}");
}
