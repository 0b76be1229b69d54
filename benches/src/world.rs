//! The `world` workload: a large world of which each client sees a little, and one a tenth its size.

use std::time::Duration;

use anyhow::{Result, ensure};
use fastrand::Rng;
use netblob::{Config, Object, Protocol, Relevancy, Tracked};

use crate::game::Game;
use crate::heap;
use crate::player::{Declaration, Player, uniform};
use crate::report::{Table, figure};
use crate::session::{Cost, Ends, Session, Threads};
use crate::timing::median;
use crate::wire::Network;

const PROTOCOL: Protocol = netblob::protocol! { blobs: [], objects: [Player] };
const OBJECTS_PER_CLIENT: usize = 100;
const ROUND_TRIP: Duration = Duration::from_millis(100);
const RADIUS: f32 = 100.0;
const HYSTERESIS: f32 = 20.0;
/// With the radius above, a client sees about 300 objects.
const AREA_PER_OBJECT: f32 = 115.0;
/// A client's speed, in units per second.
const SPEED: f32 = 10.0;
/// Long enough to fill the history, and for the clients to cross the hysteresis band.
const WARM_UP_TICKS: usize = 120;
const ROUNDS: usize = 11;
const TICKS_PER_ROUND: usize = 5;

pub fn run() -> Result<()> {
    let (mut small, mut large) = (World::new(100)?, World::new(1000)?);
    let mut costs = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        costs[0].extend(small.round(Threads::One));
        costs[1].extend(large.round(Threads::One));
        costs[2].extend(large.round(Threads::Two));
    }
    let millis =
        |costs: &[Cost], part: fn(&Cost) -> Duration| median(costs.iter().map(part).collect()).as_secs_f64() * 1e3;
    let ticks = costs.each_ref().map(|costs| millis(costs, |cost| cost.time));
    let writing = costs.each_ref().map(|costs| millis(costs, |cost| cost.writing));
    let (small, large) = (small.finish()?, large.finish()?);

    let mut table = Table::new(&[
        "World",
        "Objects seen per client",
        "Server tick, ms",
        "Of it writing packets, ms",
        "Server heap, MiB",
    ]);
    let rows = [
        ("10,000 objects, 100 clients", small),
        ("100,000 objects, 1,000 clients", large),
        ("the same, writing on 2 threads", large),
    ];
    for (row, (name, end)) in rows.into_iter().enumerate() {
        table.row(
            name,
            [
                end.seen.to_string(),
                format!("{:.2}", ticks[row]),
                format!("{:.2}", writing[row]),
                format!("{:.0}", end.server_mib),
            ],
        );
    }
    table.print();
    figure("world.growth", ticks[1] / ticks[0], 1);
    figure("world.server_mib", large.server_mib, 0);
    figure("world.thread_speedup", writing[1] / writing[2], 2);
    Ok(())
}

/// A client that walks in a straight line, and turns back before it could see the world's edge.
struct Viewer {
    position: [f32; 3],
    velocity: [f32; 2],
}

struct World {
    game: Game,
    viewers: Vec<Viewer>,
    /// How far from the middle a viewer goes.
    reach: f32,
    session: Session,
    objects: Vec<(Object<Player>, Tracked<Player>)>,
}

#[derive(Clone, Copy)]
struct End {
    seen: usize,
    server_mib: f64,
}

impl World {
    fn new(clients: usize) -> Result<Self> {
        let mut rng = Rng::with_seed(2);
        let mut game = Game::new(clients * OBJECTS_PER_CLIENT);
        let half_side = (game.players.len() as f32 * AREA_PER_OBJECT).sqrt() / 2.0;
        let round_trips = vec![ROUND_TRIP; clients];
        let mut ends = Ends::new(&PROTOCOL, &Config::default().view_distance(RADIUS, HYSTERESIS), &round_trips);
        let mut objects = Vec::new();
        for player in &mut game.players {
            player.position = [uniform(&mut rng, half_side), uniform(&mut rng, half_side), 0.0];
            player.velocity[2] = 0.0;
            let object = ends.server.spawn(player)?;
            ends.server.set_relevancy(object, Relevancy::Nearby)?;
            ends.server.set_position(object, player.position)?;
            objects.push((object, Tracked::new(*player)));
        }
        let reach = half_side - RADIUS - HYSTERESIS;
        let viewer = |_| {
            let (sin, cos) = uniform(&mut rng, std::f32::consts::PI).sin_cos();
            Viewer {
                position: [uniform(&mut rng, reach), uniform(&mut rng, reach), 0.0],
                velocity: [cos * SPEED, sin * SPEED],
            }
        };
        let viewers = (0..clients).map(viewer).collect();
        let session = Session::new(ends, Network::new(&round_trips, 0.0, 0));
        let mut world = Self { game, viewers, reach, session, objects };
        (0..WARM_UP_TICKS).for_each(|_| _ = world.tick(Threads::One));
        Ok(world)
    }

    fn round(&mut self, threads: Threads) -> Vec<Cost> {
        // The first tick of a turn finds the caches full of the other world.
        self.tick(threads);
        (0..TICKS_PER_ROUND).map(|_| self.tick(threads)).collect()
    }

    fn tick(&mut self, threads: Threads) -> Cost {
        const LIVE: &str = "nothing is despawned or disconnected";
        self.game.step(true);
        for viewer in &mut self.viewers {
            for (position, velocity) in viewer.position.iter_mut().zip(&mut viewer.velocity) {
                if position.abs() > self.reach {
                    *velocity = velocity.copysign(-*position);
                }
                *position += *velocity / 60.0;
            }
        }
        self.session.tick(threads, |server, connections| {
            for (viewer, &id) in self.viewers.iter().zip(connections) {
                server.set_viewpoints(id, &[viewer.position]).expect(LIVE);
            }
            for &index in &self.game.moved {
                let ((object, player), position) = (&mut self.objects[index], self.game.players[index].position);
                Player::set_position(player, position);
                server.set_position(*object, position).expect(LIVE);
                server.sync_tracked(*object, player).expect(LIVE);
            }
        })
    }

    /// Checks what every client holds, and weighs the server by dropping it.
    fn finish(mut self) -> Result<End> {
        self.session.settle()?;
        let Ends { server, clients, .. } = self.session.ends;
        let mut seen = 0;
        for (number, (client, viewer)) in clients.iter().zip(&self.viewers).enumerate() {
            let mut held = 0;
            for (player, (object, _)) in self.game.players.iter().zip(&self.objects) {
                let square = (0..2).map(|axis| (player.position[axis] - viewer.position[axis]).powi(2)).sum::<f32>();
                if square <= (RADIUS + HYSTERESIS).powi(2) {
                    let copy = client.get::<Player>(object.id());
                    let right = copy.map_or(square > RADIUS.powi(2), |copy| copy.matches(player));
                    ensure!(right, "client {number} does not hold {object:?} as the server does");
                    held += usize::from(copy.is_some());
                }
            }
            ensure!(held == client.objects().count(), "client {number} holds objects that are out of its sight");
            seen += held;
        }
        let freed = -heap::count(|| drop(server)).1.growth;
        Ok(End { seen: seen / clients.len(), server_mib: freed as f64 / f64::from(1 << 20) })
    }
}
