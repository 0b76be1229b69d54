use netblob::matches::LocalLink;
use netblob::{Budget, Client, Group, SendOptions, Server, To};

use super::*;

const TICK: Duration = Duration::from_millis(20);

/// A game with no network at all, whose client has a clock of its own.
struct Alone {
    server: Server,
    client: Client,
    link: LocalLink,
    now: Duration,
}

impl Alone {
    const CLIENT_AHEAD: Duration = Duration::from_secs(1000);

    fn new(config: Config) -> Self {
        let mut server = Server::new(&GAME, config);
        let (link, client) = LocalLink::connect(&mut server, Self::CLIENT_AHEAD);
        Self { server, client, link, now: Duration::ZERO }
    }

    fn client_now(&self) -> Duration {
        self.now + Self::CLIENT_AHEAD
    }

    fn exchange(&mut self) {
        let now = self.client_now();
        self.link.exchange(&mut self.server, &mut self.client, now);
    }

    fn client_frame(&mut self, length: Duration) {
        self.now += length;
        self.client.tick(self.client_now());
        self.exchange();
    }

    fn server_tick(&mut self) {
        self.server.tick(self.now);
        self.exchange();
    }

    fn frame(&mut self) {
        self.client_frame(TICK);
        self.server_tick();
    }
}

#[test]
fn the_host_gets_the_events_of_any_client() {
    let mut net = Network::new(&GAME, Config::default().hold_connections(true), Faults::none(), 0);
    let ids = [net.connect_local(), net.connect()];
    let gear = gear(&mut net, Relevancy::Group(Group::new(1)));
    type Act = fn(&mut Network, ConnectionId, Object<Gear>);
    let acts: [Act; 8] = [
        |net, id, _| net.server.admit(id).unwrap(),
        |net, id, _| net.server.join_group(id, Group::new(1)).unwrap(),
        |net, _, gear| net.server.sync(gear, &Gear(2)).unwrap(),
        |net, id, gear| net.server.send_on(gear, To::One(id), &Order).unwrap(),
        |net, id, _| net.server.leave_group(id, Group::new(1)).unwrap(),
        |net, id, _| _ = net.server.resync(id).unwrap(),
        |net, id, _| net.server.send(To::One(id), &Order).unwrap(),
        |net, id, _| net.server.kick(id, "the end"),
    ];
    net.run(3);
    for act in acts {
        ids.into_iter().for_each(|id| act(&mut net, id, gear));
        net.run(4);
        let [host, remote] = ids.map(|id| story(net.client(id)));
        assert!(!host.is_empty());
        assert_eq!(host, remote);
    }
}

#[test]
fn a_local_link_has_no_budget_in_either_direction() {
    let mut game = Alone::new(Config::default().budget(Budget::bytes_per_second(1000)));
    game.frame();
    game.server.send(To::All, &file(3 << 20)).unwrap();
    game.client.send(&file(60_000)).unwrap();
    game.frame();
    assert_eq!(values::<File>(blobs(&mut game.client)), [file(3 << 20)]);
    assert_eq!(values::<File>(server_blobs(&mut game.server)), [file(60_000)]);
}

#[test]
fn a_transport_cannot_take_the_hosts_packets() {
    let mut game = Alone::new(Config::default());
    game.frame();
    let id = game.link.connection();
    game.server.send_with(To::All, &Number(1), SendOptions::new().urgent()).unwrap();
    assert_eq!(game.server.poll_transmit(id, &mut [0; 1000]), None);
    assert_eq!((game.server.writers().count(), game.server.urgent().count()), (0, 0));
    game.exchange();
    assert_eq!(numbers(&mut game.client), [1]);
}

#[test]
fn either_end_of_a_local_link_can_pause_for_any_time() {
    let mut game = Alone::new(Config::default().hold_connections(true));
    game.frame();
    for _ in 0..3000 {
        game.client.send(&Number(1)).unwrap();
        game.client_frame(seconds(1));
        assert_eq!(server_blobs(&mut game.server).len(), 1);
    }
    for _ in 0..3000 {
        game.now += seconds(1);
        game.server.tick(game.now);
    }
    game.frame();
    assert!(game.client.is_connected() && game.server.is_connected(game.link.connection()));
}

#[test]
fn the_hosts_scene_is_one_tick_behind_and_even_also_after_a_pause() {
    const FRAME: Duration = Duration::from_millis(7);
    let config = Config::default().scenes(true);
    for config in [config.clone().tick_length(TICK), config] {
        let mut game = Alone::new(config);
        let mover = game.server.spawn(&Mover::default()).unwrap();
        let (mut x, mut last_time) = (0.0, game.client.scene_time(game.client_now()));
        for pause in [Duration::ZERO, millis(11), seconds(30)] {
            (0..pause.as_millis() / 7).for_each(|_| game.client_frame(FRAME));
            let (mut next_tick, mut drawn) = (game.now, Vec::new());
            for _ in 0..100 {
                game.client_frame(FRAME);
                if game.now >= next_tick {
                    x += 1.0;
                    game.server.sync(mover, &Mover { x, heading: 0.0 }).unwrap();
                    game.server.tick(next_tick);
                    game.exchange();
                    next_tick += TICK;
                }
                let time = game.client.scene_time(game.client_now());
                assert!(time >= std::mem::replace(&mut last_time, time));
                drawn.extend(game.client.scene(time).get::<Mover>(mover.id()).map(|mover| mover.x));
                assert!(drawn.last().is_none_or(|&drawn| (x - 1.0..=x).contains(&drawn)), "{drawn:?} at {x}");
            }
            // Each frame moves 0.35 of a tick.
            assert!(drawn[25..].windows(2).all(|pair| (pair[1] - pair[0] - 0.35).abs() < 0.02), "{drawn:?}");
            assert_eq!(game.client.stats().scene_delay, Some(TICK));
        }
    }
}
