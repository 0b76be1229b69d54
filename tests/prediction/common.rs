//! A game of one predicted runner, which records what both ends did.

use std::time::Duration;

use netblob::input::Input;
use netblob::predict::{Correction, Pawn, Settings};
use netblob::sim::{Faults, Frame, Network};
use netblob::{Client, Config, ConnectionId, NetRef, Object, Protocol, Replicated, Server, Stats, Tick};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Controls {
    #[net(range = -1.0..=1.0, step = 0.125)]
    pub walk: f32,
    /// Tells one frame's input from another's.
    pub tag: u16,
    #[net(once)]
    pub jump: bool,
    #[net(once)]
    pub weapon: u8,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Order {
    pub target: NetRef,
    #[net(max_len = 8)]
    pub word: String,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Runner {
    #[net(step = 0.01, interpolate, rate = speed, predict)]
    pub x: f32,
    #[net(step = 0.01, predict)]
    pub speed: f32,
    #[net(notify)]
    pub jumps: u32,
    #[net(skip)]
    pub steps: u32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Bullet {
    #[net(step = 0.01, interpolate, predict)]
    pub x: f32,
}

pub const GAME: Protocol = netblob::protocol! { objects: [Runner, Bullet], inputs: [Controls, Order] };

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn hertz(rate: u32) -> Duration {
    Duration::from_secs(1) / rate
}

pub fn config() -> Config {
    Config::default().tick_length(hertz(60)).scenes(true)
}

pub fn clean() -> Faults {
    Faults::none().delay(ms(40))
}

pub fn lossy() -> Faults {
    Faults::none().delay(ms(50)).jitter(ms(20)).loss(0.05)
}

pub fn step(runner: &mut Runner, input: &Input<Controls>) {
    runner.speed += (input.value.walk * 7.0 - runner.speed) * 0.2;
    runner.x += runner.speed / 60.0;
    runner.jumps += u32::from(input.value.jump);
    runner.steps += 1;
}

pub fn walking(walk: f32) -> Controls {
    Controls { walk, ..Controls::default() }
}

/// Changes direction every few frames, and presses now and then.
pub fn restless(seed: u64) -> impl FnMut(u64) -> Controls {
    let (mut rng, mut walk) = (fastrand::Rng::with_seed(seed), 0.0);
    move |frame| {
        if rng.u8(..8) == 0 {
            walk = rng.f32() * 2.0 - 1.0;
        }
        Controls { walk, tag: frame as u16, jump: rng.u8(..10) == 0, weapon: 0 }
    }
}

pub struct Host {
    pub object: Object<Runner>,
    pub runner: Runner,
    pub step: fn(&mut Runner, &Input<Controls>),
    pub applied: Vec<Input<Controls>>,
    /// Each with the tick that got it.
    pub late: Vec<(Input<Controls>, Tick)>,
}

impl Host {
    pub fn serve(&mut self, server: &mut Server) {
        while let Some(late) = server.take_late_press::<Controls>(self.object).unwrap() {
            self.runner.jumps += u32::from(late.value.jump);
            self.late.push((late, server.current_tick() + 1));
        }
        let input = server.take_input(self.object).unwrap();
        (self.step)(&mut self.runner, &input);
        self.applied.push(input);
        server.sync(self.object, &self.runner).unwrap();
    }
}

pub struct Player {
    pub pawn: Option<Pawn<Runner, Controls>>,
    pub settings: Settings,
    pub step: fn(&mut Runner, &Input<Controls>),
    /// Gives the controls of each frame, by its number.
    pub hands: Box<dyn FnMut(u64) -> Controls>,
    pub frames: u64,
    pub predicted: Vec<Input<Controls>>,
    pub corrections: Vec<Correction>,
    pub drawn: Vec<f32>,
    /// The most steps that one frame ran again.
    pub deepest: usize,
}

impl Player {
    pub fn frame(&mut self, client: &mut Client, now: Duration) {
        while client.poll_event().is_some() {}
        let Some(pawn) = Pawn::follow(&mut self.pawn, client, self.settings).unwrap() else { return };
        let mut depth = 0;
        let replayed = pawn.reconcile(client, |runner, input| {
            depth += 1;
            (self.step)(runner, input);
        });
        self.corrections.extend(replayed.unwrap());
        self.deepest = self.deepest.max(depth);
        self.frames += 1;
        client.set_input(pawn.id(), &(self.hands)(self.frames), client.scene_time(now)).unwrap();
        while client.poll_tick(now).is_some() {
            let step = |runner: &mut Runner, input: &Input<Controls>| {
                (self.step)(runner, input);
                input.clone()
            };
            self.predicted.push(pawn.advance(client, step).unwrap());
        }
        self.drawn.push(pawn.shown(client, now).x);
    }

    pub fn runner(&self) -> &Runner {
        self.pawn.as_ref().unwrap().value()
    }
}

pub struct Game {
    pub net: Network,
    pub id: ConnectionId,
    pub host: Host,
    pub player: Player,
}

impl Game {
    pub fn new(config: Config, faults: Faults, seed: u64) -> Self {
        let mut net = Network::new(&GAME, config, faults, seed);
        let (id, object) = (net.connect(), net.server.spawn(&Runner::default()).unwrap());
        net.server.set_owner(object, id).unwrap();
        let host = Host { object, runner: Runner::default(), step, applied: Vec::new(), late: Vec::new() };
        let player = Player {
            pawn: None,
            settings: Settings::default(),
            step,
            hands: Box::new(restless(seed)),
            frames: 0,
            predicted: Vec::new(),
            corrections: Vec::new(),
            drawn: Vec::new(),
            deepest: 0,
        };
        Self { net, id, host, player }
    }

    /// One that has played for 3 s with these hands, and has forgotten what happened.
    pub fn warm(faults: Faults, hands: impl FnMut(u64) -> Controls + 'static) -> Self {
        let mut game = Self::new(config(), faults, 1);
        game.player.hands = Box::new(hands);
        game.run_for(ms(3000));
        game.forget();
        game
    }

    pub fn forget(&mut self) {
        self.host.applied.clear();
        self.host.late.clear();
        self.player.corrections.clear();
        self.player.drawn.clear();
        self.player.deepest = 0;
    }

    /// One tick. Clients other than the player only poll their events.
    pub fn tick(&mut self) -> Tick {
        let play = |frame: Frame<'_>| match frame.connection == self.id {
            true => self.player.frame(frame.client, frame.now),
            false => while frame.client.poll_event().is_some() {},
        };
        self.net.step_game(|server| self.host.serve(server), play)
    }

    pub fn run_for(&mut self, time: Duration) {
        let end = self.net.now() + time;
        while self.net.now() < end {
            self.tick();
        }
    }

    pub fn missed(&self) -> usize {
        self.host.applied.iter().filter(|input| input.missed).count()
    }

    pub fn client_stats(&mut self) -> Stats {
        self.net.client(self.id).stats()
    }

    pub fn server_stats(&self) -> Stats {
        self.net.server.stats(self.id).unwrap()
    }

    pub fn hold_uplink(&mut self, time: Duration) {
        let until = self.net.now() + time;
        self.net.uplink(self.id).hold_until(until);
    }

    pub fn cut_uplink(&mut self, time: Duration) {
        let until = self.net.now() + time;
        self.net.uplink(self.id).black_out_until(until);
    }

    /// Has the next frame, and no other, press the jump.
    pub fn jump_once(&mut self) {
        let next = self.player.frames + 1;
        self.player.hands = Box::new(move |frame| Controls { jump: frame == next, tag: frame as u16, ..walking(1.0) });
    }
}
