use std::time::Duration;

use netblob::sim::{Faults, Network};
use netblob::traffic::{Account, Traffic};
use netblob::{Config, SendOptions, To};

use crate::game::*;

fn bits(accounts: &[Account]) -> u64 {
    accounts.iter().map(Account::bits).sum()
}

/// The rows and the timelines each add up to the bytes that the connections counted, and all were understood.
fn assert_balanced(traffic: &Traffic) {
    for connection in &traffic.connections {
        assert_eq!(bits(&connection.accounts), 8 * connection.stats.bytes_sent);
    }
    let bytes: u64 = traffic.connections.iter().map(|connection| connection.stats.bytes_sent).sum();
    assert_eq!(traffic.bits(), 8 * bytes);
    for account in traffic.accounts.iter().chain(traffic.connections.iter().flat_map(|c| &c.accounts)) {
        assert_eq!(account.timeline.iter().sum::<u64>(), account.bits(), "{}", account.name);
        assert!(account.rows.iter().all(|row| row.name != "unread"), "{traffic}");
    }
}

#[test]
fn every_bit_is_accounted_for_under_loss_splitting_and_oversized_objects() {
    for seed in 0..4 {
        let mut game = Match::new(recording(), seed);
        (0..100).for_each(|_| game.step(|_, _| {}));
        // Longer than the history, so that baselines are lost whatever the seed.
        let until = game.network.now() + std::time::Duration::from_millis(1500);
        game.network.uplink(game.clients[0]).black_out_until(until);
        (0..200).for_each(|_| game.step(|_, _| {}));
        let traffic = game.network.server.traffic().unwrap();
        assert_balanced(&traffic);
        assert_balanced(&game.network.client(game.clients[0]).traffic().unwrap());

        for (account, row) in [
            ("Terrain", "heights"),
            ("(split objects)", "trailers, resent and unfinished parts"),
            ("Download", "0"),
            ("Hit", "resends"),
            ("Weather", "value"),
            ("Weapon", "ammo"),
            ("Player", "references and names"),
            ("Player", "despawns"),
        ] {
            assert!(
                find(&traffic.accounts, account, row).is_some_and(|row| row.bits > 0),
                "{account} {row}: {traffic}"
            );
        }
        let stats = &traffic.connections[0].stats;
        assert!(stats.packets_lost > 0 && stats.resends > 0 && stats.baseline_fallbacks > 0, "{traffic}");
    }
}

#[test]
fn recording_changes_no_byte() {
    let packets = |config: Config| {
        let (mut game, mut packets) = (Match::new(config, 9), Vec::new());
        (0..200).for_each(|_| game.step(|id, packet| packets.push((id, packet.to_vec()))));
        (packets, game.network.client(game.clients[0]).stats())
    };
    let (plain, recorded) = (packets(Config::default()), packets(recording()));
    assert!(plain.0.len() > 200);
    assert!(plain == recorded);
}

#[test]
fn nothing_is_recorded_unless_asked_for() {
    let mut network = Network::new(&GAME, Config::default(), Faults::none(), 0);
    let id = network.connect();
    network.run(3);
    assert_eq!((network.server.traffic(), network.client(id).traffic()), (None, None));
}

#[test]
fn a_field_is_charged_its_own_bits_on_its_own_connection() {
    let (mut network, alice) = connected(&GAME);
    network.connect();
    network.server.spawn(&Weapon { ammo: 30 }).unwrap();
    for _ in 0..3 {
        network.server.send(To::One(alice), &Hit { level: 2, damage: 0.5 }).unwrap();
    }
    network.run(10);

    let traffic = network.server.traffic().unwrap();
    let cost = |accounts, account, row| find(accounts, account, row).map(|row| (row.count, row.bits));
    assert_eq!(cost(&traffic.accounts, "Weapon", "ammo"), Some((2, 2 * 6)));
    assert_eq!(traffic.connections[0].id, Some(alice));
    assert_eq!(cost(&traffic.connections[0].accounts, "Hit", "level"), Some((3, 3 * 4)));
    assert_eq!(cost(&traffic.connections[0].accounts, "Hit", "damage"), Some((3, 3 * 7)));
    assert_eq!(cost(&traffic.connections[1].accounts, "Hit", "level"), None);
}

#[test]
fn what_was_split_is_charged_to_its_fields_once_however_often_it_is_resent() {
    let (mut network, _) = connected(&GAME);
    network.set_faults(Faults::none().loss(0.3));
    network.server.send(To::All, &Download(vec![1; 20_000].into())).unwrap();
    network.server.spawn(&Terrain { heights: vec![1; 5000] }).unwrap();
    network.run(200);

    let traffic = network.server.traffic().unwrap();
    assert_balanced(&traffic);
    assert_eq!(find(&traffic.accounts, "Download", "0").unwrap().bits, 8 * 20_000);
    assert!(find(&traffic.accounts, "Download", "trailers, resent and unfinished parts").unwrap().bits > 8 * 1000);
    let heights = find(&traffic.accounts, "Terrain", "heights").unwrap();
    assert!(heights.count == 1 && (8 * 5000..8 * 5005).contains(&heights.bits), "{traffic}");
}

#[test]
fn connections_that_ended_still_count() {
    let (mut network, _) = connected(&GAME);
    network.server.spawn(&Weapon { ammo: 1 }).unwrap();
    for round in 1..=300 {
        let id = network.connect();
        network.run(3);
        network.server.disconnect(id);
        network.run(2);
        network.remove(id);
        if round == 2 {
            assert_balanced(&network.server.traffic().unwrap());
        }
    }
    let traffic = network.server.traffic().unwrap();
    assert_eq!(traffic.connections.len(), 256 + 1);
    assert_eq!(find(&traffic.accounts, "Weapon", "ammo").unwrap().count, 300 + 1);
}

#[test]
fn the_timeline_shows_when_and_stays_short() {
    let (mut network, _) = connected(&GAME);
    network.set_tick_length(Duration::from_secs(1));
    network.run(700);
    network.connect();
    network.run(5);
    network.server.send(To::All, &Weather::Clear).unwrap();
    network.run(295);

    let traffic = network.server.traffic().unwrap();
    assert_balanced(&traffic);
    assert_eq!((traffic.interval, traffic.duration.as_secs()), (Duration::from_secs(4), 1000));
    for accounts in [&traffic.accounts, &traffic.connections[1].accounts] {
        let weather = accounts.iter().find(|account| account.name == "Weather").unwrap();
        assert_eq!((weather.timeline.len(), weather.timeline[706 / 4]), (251, weather.bits()));
    }
}

#[test]
fn the_table_shows_fields_connections_and_drops() {
    let mut network = Network::new(&GAME, recording().unreliable_ring(2), Faults::none(), 0);
    network.connect();
    network.run(5);
    let unreliable = SendOptions::new().delivery(netblob::Delivery::Unreliable);
    for _ in 0..9 {
        network.server.send_with(To::All, &Hit { level: 1, damage: 1.0 }, unreliable).unwrap();
    }
    network.run(5);

    let table = network.server.traffic().unwrap().to_string();
    let line =
        |start| table.lines().find(|line| line.starts_with(start)).unwrap().split_whitespace().collect::<Vec<_>>();
    assert!(matches!(line("  damage")[..], [_, "14", _, "2", "7.0"]), "{table}");
    assert!(matches!(line("to ")[..], [.., "lost", "resends", "drops", "fallbacks"]), "{table}");
    assert!(matches!(line("connection")[..], [.., "0.0%", "0", "7", "0"]), "{table}");
}
