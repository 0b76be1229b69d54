//! Clients that claim more than is theirs. The packets are built by hand from docs/wire-format.md.

use netblob::sim::{Faults, Network};
use netblob::{BitWriter, ConnectionId, ObjectId, PacketError, Protocol, Replicated, ServerTime, Tick};

use crate::common::*;

#[derive(Replicated, Default)]
struct Nod {}

const NODS: Protocol = netblob::protocol! { objects: [Runner], inputs: [Nod] };

struct Forger {
    net: Network,
    id: ConnectionId,
    /// Its own, and one that is not.
    pawns: [ObjectId; 2],
    sequence: u64,
}

impl Forger {
    fn new() -> Self {
        let mut net = Network::new(&NODS, config().timeout(ms(60_000)), Faults::none(), 1);
        let (id, pawns) = (net.connect(), [(); 2].map(|()| net.server.spawn(&Runner::default()).unwrap().id()));
        net.server.set_owner(pawns[0], id).unwrap();
        net.run(400);
        net.remove(id);
        let mut forger = Self { net, id, pawns, sequence: 1000 };
        forger.tick();
        forger
    }

    /// Says for each pawn whether its input was there.
    fn tick(&mut self) -> [bool; 2] {
        let had = self.pawns.map(|pawn| !self.net.server.take_input::<Nod>(pawn).unwrap().missed);
        self.net.step();
        had
    }

    fn coming(&self) -> Tick {
        self.net.server.current_tick() + 1
    }

    /// Sends a packet with these chains, each of a pawn, its first tick and its length.
    fn send(&mut self, chains: &[(usize, Tick, usize)]) -> Result<(), PacketError> {
        let mut buffer = [0; 8192];
        let mut w = BitWriter::new(&mut buffer);
        self.sequence += 1;
        w.write_bool(true);
        w.write_bits(self.sequence & 0xFFFF, 16);
        w.write_bool(false);
        for &(pawn, first, count) in chains {
            w.write_bits(3, 2);
            w.write_golomb(5, 0);
            w.write_golomb(self.pawns[pawn].to_bits(), 8);
            w.write_golomb(0, 0);
            w.write_bits(first.get() & 0x3FFF, 14);
            w.write_bool(false);
            for left in (0..count).rev() {
                w.write_bool(false);
                w.write_bool(left > 0);
                if left > 0 {
                    w.write_golomb(0, 0);
                }
            }
        }
        w.write_bits(0, 3);
        let len = w.finish().unwrap();
        self.net.server.handle_packet(self.net.now(), self.id, &buffer[..len])
    }

    fn refused(&self) -> u64 {
        self.net.server.stats(self.id).unwrap().inputs_refused
    }
}

#[test]
fn a_client_that_sends_many_inputs_at_once_still_gets_one_a_tick() {
    let mut forger = Forger::new();
    forger.send(&[(0, forger.coming(), 50), (0, forger.coming(), 50)]).unwrap();
    let applied = (0..80).filter(|_| forger.tick()[0]).count();
    assert_eq!((applied, forger.refused()), (50, 0));
}

#[test]
fn inputs_for_anothers_pawn_or_far_from_now_are_refused_and_counted() {
    let mut forger = Forger::new();
    let now = forger.coming();
    forger.send(&[(1, now, 3), (0, now + 121, 4), (0, now - 300, 5), (0, now - 20, 1)]).unwrap();
    assert_eq!(forger.refused(), 13);
    assert!((0..200).all(|_| forger.tick() == [false; 2]));
}

#[test]
fn a_malformed_packet_gives_none_of_its_inputs() {
    let mut forger = Forger::new();
    let now = forger.coming();
    assert!(matches!(forger.send(&[(0, now, 5), (0, now, 257)]), Err(PacketError::Malformed(_))));
    assert!(matches!(forger.send(&[(0, now, 256); 12]), Err(PacketError::Malformed(_))));
    forger.send(&[]).unwrap();
    assert_eq!(forger.tick(), [false; 2]);
}

#[test]
fn a_flood_of_inputs_meets_the_inbound_limit_and_holds_little_memory() {
    let mut forger = Forger::new();
    let counted = allocation_counter::measure(|| {
        for round in 0..300 {
            let first = forger.coming() - 100;
            forger.send(&[(0, first, 256)]).unwrap();
            if round % 100 == 0 {
                let accepted = (0..1000).take_while(|_| forger.send(&[(0, first, 256); 8]).is_ok()).count();
                assert!((1..20).contains(&accepted), "{accepted}");
            }
            assert_eq!(forger.tick(), [true, false]);
        }
    });
    assert!(counted.bytes_max < 512 * 1024, "{counted:?}");
}

#[test]
fn a_claimed_view_is_limited_by_the_link_and_by_the_setting_and_counted() {
    for (delay, limit, expected) in [(10, 500, 200..330), (300, 400, 400..420)] {
        let mut game = Game::new(config().max_rewind(ms(limit)), clean().delay(ms(delay)), 1);
        let pawn = game.host.object.id();
        for _ in 0..300 {
            game.net.step_game(
                |server| game.host.serve(server),
                |frame| {
                    _ = frame.client.set_input(pawn, &walking(1.0), ServerTime::default());
                    while frame.client.poll_tick(frame.now).is_some() {}
                },
            );
        }
        let input = game.host.applied.last().unwrap();
        let rewind = hertz(60) * input.tick.get() as u32 - input.view.get();
        assert!(input.view_was_limited && expected.contains(&rewind.as_millis()), "{rewind:?}");
        assert!(game.server_stats().views_limited > 100);
    }
}

#[test]
fn no_damage_to_a_packet_with_inputs_or_reports_causes_a_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    for seed in 0..20 {
        let mut game = Game::new(config(), clean(), seed);
        game.run_for(ms(500));
        let mut buffer = [0; 1000];
        for _ in 0..100 {
            game.host.serve(&mut game.net.server);
            _ = game.net.server.spawn_predicted(&Bullet::default(), game.host.applied.last().unwrap().spawn_key(0));
            let now = game.net.now() + hertz(60) * game.host.applied.len() as u32;
            game.net.server.tick(now);
            // The sequence number and the acknowledgements are left alone, as most damage there ends the connection.
            let mut damage = |packet: &mut [u8]| {
                if packet.len() > 6 && rng.bool() {
                    packet[rng.usize(5..packet.len())] ^= 1 << rng.u8(..8);
                }
            };
            while let Some(len) = game.net.server.poll_transmit(game.id, &mut buffer) {
                damage(&mut buffer[..len]);
                _ = game.net.client(game.id).handle_packet(now, &buffer[..len]);
            }
            game.player.frame(game.net.client(game.id), now);
            game.net.client(game.id).tick(now);
            while let Some(len) = game.net.client(game.id).poll_transmit(&mut buffer) {
                damage(&mut buffer[..len]);
                _ = game.net.server.handle_packet(now, game.id, &buffer[..len]);
            }
        }
        assert!(game.client_stats().packets_refused > 0 || game.net.client(game.id).disconnect_reason().is_some());
    }
}

#[test]
fn a_first_input_far_ahead_does_not_leave_those_before_it_unchecked() {
    let mut forger = Forger::new();
    let coming = forger.coming();
    forger.send(&[(0, coming + 100, 1), (0, coming, 1)]).unwrap();
    assert_eq!([forger.tick()[0], forger.tick()[0]], [true, false]);
    assert_eq!(forger.net.server.stats(forger.id).unwrap().inputs_missed, 1);
}
