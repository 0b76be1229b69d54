use std::time::Duration;

use netblob::sim::{Faults, Frame, Network};
use netblob::{Config, ConnectionId, NetBlob, NetRef, Object, Protocol, Replicated, Server};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Body {
    #[net(step = 0.001, interpolate, rate = speed)]
    pub x: f64,
    #[net(step = 0.001)]
    pub speed: f64,
    pub health: u8,
    #[net(owner_only)]
    pub secret: u8,
}

/// A type that is not interpolated.
#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Door(pub bool);

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Puppet(#[net(step = 0.001, interpolate, skip_owner)] pub f64);

/// Says in which tick it was sent.
#[derive(NetBlob, Clone, Debug, PartialEq)]
#[net(from = both)]
pub struct Shout(pub netblob::Tick, pub Vec<u8>);

#[derive(NetBlob)]
#[net(after_objects)]
pub struct Introduction(pub NetRef);

pub const GAME: Protocol = netblob::protocol! { blobs: [Shout, Introduction], objects: [Body, Door, Puppet] };

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn per_second(hertz: u32) -> Duration {
    Duration::from_secs(1) / hertz
}

pub fn scenes() -> Config {
    Config::default().scenes(true)
}

pub fn clean() -> Faults {
    Faults::none().delay(ms(25))
}

pub fn at(x: f64) -> Body {
    Body { x, health: 100, ..Body::default() }
}

pub fn shout(server: &Server) -> Shout {
    Shout(server.current_tick() + 1, Vec::new())
}

/// A server and one client, with bodies that move at 10 m/s.
pub struct Rig {
    pub net: Network,
    pub id: ConnectionId,
    pub movers: Vec<(Object<Body>, Body)>,
    tick_length: Duration,
}

impl Rig {
    pub fn new(config: Config, faults: Faults) -> Self {
        Self::ticking(config, faults, 60, 1)
    }

    pub fn ticking(config: Config, faults: Faults, hertz: u32, seed: u64) -> Self {
        let mut net = Network::new(&GAME, config, faults, seed);
        net.set_tick_length(per_second(hertz));
        Self { id: net.connect(), net, movers: Vec::new(), tick_length: per_second(hertz) }
    }

    pub fn add_mover(&mut self) -> Object<Body> {
        let body = Body { speed: 10.0, ..at(0.0) };
        let object = self.net.server.spawn(&body).unwrap();
        self.movers.push((object, body));
        object
    }

    /// Plays some ticks, and shows each of the client's frames to `watch`.
    pub fn play(&mut self, ticks: usize, mut watch: impl FnMut(&mut Frame<'_>)) {
        for _ in 0..ticks {
            for (object, body) in &mut self.movers {
                body.x += body.speed * self.tick_length.as_secs_f64();
                self.net.server.sync(*object, body).unwrap();
            }
            self.net.step_frames(|mut frame| {
                watch(&mut frame);
                while frame.client.poll_event().is_some() {}
            });
        }
    }

    pub fn run(&mut self, ticks: usize) {
        self.play(ticks, |_| {});
    }

    pub fn client(&mut self) -> &mut netblob::Client {
        self.net.client(self.id)
    }
}

/// Asserts that positions, one for each frame, are `step` apart within a share of it.
#[track_caller]
pub fn assert_even(positions: &[f64], step: f64, tolerance: f64) {
    assert!(positions.len() > 5);
    for (frame, pair) in positions.windows(2).enumerate() {
        let moved = pair[1] - pair[0];
        assert!((moved / step - 1.0).abs() <= tolerance, "frame {frame} moved {moved} instead of {step}");
    }
}
