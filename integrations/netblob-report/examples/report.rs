//! Plays a simulated dogfight, prints its traffic, and writes the report. A few fields are declared badly on purpose,
//! so that there are hints to read.

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use netblob::sim::{Capacity, Faults, Network};
use netblob::{
    Config, ConnectionId, Error, NetBlob, NetName, NetRef, Object, Protocol, RawBits, Replicated, Server, To,
};

#[derive(Replicated)]
struct Ship {
    #[net(initial_only)]
    squadron: NetName,
    #[net(step = 0.01, rate = velocity, interpolate)]
    position: [f32; 2],
    #[net(range = -1000.0..=1000.0, step = 0.01)]
    velocity: [f32; 2],
    #[net(angle(bits = 10), interpolate)]
    heading: f32,
    engine_heat: f32,
    #[net(range = 0..=100)]
    hull: u8,
}

#[derive(Replicated)]
struct Missile {
    #[net(step = 0.01, rate = velocity)]
    position: [f32; 2],
    #[net(range = -50.0..=50.0, step = 0.1)]
    velocity: [f32; 2],
    shooter: NetRef,
}

#[derive(NetBlob)]
struct Explosion {
    #[net(step = 0.1)]
    position: [f32; 2],
    damage: u32,
}

#[derive(NetBlob)]
struct Chat {
    #[net(max_len = 200)]
    text: String,
}

#[derive(NetBlob)]
#[net(channel = 1)]
struct Map {
    tiles: RawBits,
}

const GAME: Protocol = netblob::protocol! { blobs: [Explosion, Chat, Map], objects: [Ship, Missile] };
const TICK: f32 = 1.0 / 60.0;

/// Writes a traffic report of a simulated game.
#[derive(Parser)]
struct Arguments {
    /// The page to write.
    #[arg(default_value = "traffic.html")]
    file: PathBuf,
}

struct Dogfight {
    ships: Vec<(Object<Ship>, Ship)>,
    /// Each with the ticks that it has left.
    missiles: Vec<(Object<Missile>, Missile, u32)>,
    random: fastrand::Rng,
}

impl Dogfight {
    fn new(server: &mut Server) -> Result<Self, Box<dyn std::error::Error>> {
        let (mut ships, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
        for squadron in ["Red", "Gold"].repeat(6) {
            let (squadron, position) = (NetName::new(squadron)?, [0; 2].map(|_| random.f32() * 200.0));
            let heading = random.f32() * 6.0;
            let ship = Ship { squadron, position, velocity: [0.0; 2], heading, engine_heat: 20.0, hull: 100 };
            ships.push((server.spawn(&ship)?, ship));
        }
        Ok(Self { ships, missiles: Vec::new(), random })
    }

    /// `fury` goes from 0 to 1.
    fn fly_ships(&mut self, server: &mut Server, fury: f32) -> Result<(), Error> {
        for (object, ship) in &mut self.ships {
            let speed = 8.0 + 22.0 * fury;
            ship.heading += (self.random.f32() - 0.3) * 0.05 * fury;
            ship.velocity = [ship.heading.cos() * speed, ship.heading.sin() * speed];
            ship.position = moved(ship.position, ship.velocity);
            ship.engine_heat += (speed * 3.0 - ship.engine_heat) * TICK;
            server.sync(*object, ship)?;
            if self.random.f32() < 0.03 * fury * fury {
                let velocity = ship.velocity.map(|axis| axis * 2.0);
                let missile = Missile { position: ship.position, velocity, shooter: object.id().into() };
                self.missiles.push((server.spawn(&missile)?, missile, 90));
            }
        }
        Ok(())
    }

    fn fly_missiles(&mut self, server: &mut Server) -> Result<(), Error> {
        for (object, missile, ticks) in &mut self.missiles {
            (missile.position, *ticks) = (moved(missile.position, missile.velocity), *ticks - 1);
            server.sync(*object, missile)?;
        }
        for (object, missile, _) in self.missiles.extract_if(.., |(.., ticks)| *ticks == 0) {
            let (victim, damage) = (self.random.usize(..self.ships.len()), self.random.u8(1..20));
            let hull = &mut self.ships[victim].1.hull;
            *hull = hull.checked_sub(damage).unwrap_or(100);
            server.send(To::All, &Explosion { position: missile.position, damage: damage.into() })?;
            server.despawn(object)?;
        }
        if self.random.f32() < 0.02 {
            server.send(To::All, &Chat { text: "On your left, break now!".into() })?;
        }
        Ok(())
    }
}

fn moved(position: [f32; 2], velocity: [f32; 2]) -> [f32; 2] {
    [0, 1].map(|axis| position[axis] + velocity[axis] * TICK)
}

/// Each player's link is worse than the last one's, and the third's is too narrow for the thick of the fight.
fn join(network: &mut Network, rank: u32) -> Result<ConnectionId, Error> {
    let id = network.connect();
    let faults = Faults::none().loss(0.02 * f64::from(rank)).delay(Duration::from_millis(15) * (rank + 1));
    network.downlink(id).set_faults(faults);
    network.uplink(id).set_faults(faults);
    if rank == 2 {
        let now = network.now();
        network.downlink(id).set_capacity(now, Capacity::kilobits_per_second(96));
    }
    network.server.send(To::One(id), &Map { tiles: vec![0; 24_000].into() })?;
    Ok(id)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Arguments { file } = Arguments::parse();
    let mut network = Network::new(&GAME, Config::default().record_traffic(true), Faults::none(), 1);
    let mut game = Dogfight::new(&mut network.server)?;
    let mut players = Vec::new();
    for tick in 0..60 * 60 {
        if [0, 1, 300, 900, 2000].contains(&tick) {
            players.push(join(&mut network, players.len() as u32)?);
        }
        game.fly_ships(&mut network.server, (tick as f32 * TICK / 9.0).sin().powi(2))?;
        game.fly_missiles(&mut network.server)?;
        network.step_with(|_, client, _| while client.poll_event().is_some() {});
    }

    let traffic = network.server.traffic().expect("recording is on");
    println!("{traffic}");
    let page = netblob_report::html("A simulated dogfight", &traffic);
    if let Err(error) = std::fs::write(&file, page) {
        eprintln!("cannot write {}: {error}", file.display());
        std::process::exit(1);
    }
    println!("wrote {}", file.display());
    Ok(())
}
