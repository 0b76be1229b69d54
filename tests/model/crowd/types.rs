//! The crowd's objects and blobs. A drone's state follows from its number and the tick, so no record is needed.

use netblob::{NetBlob, NetRef, Protocol, Replicated, Tick};

pub const GAME: Protocol = netblob::protocol! { inputs: [Stick], objects: [Drone, Hero], blobs: [Chat, Effect, Alert] };

#[derive(Replicated, Clone, Debug, PartialEq)]
pub struct Drone {
    pub number: u16,
    #[net(step = 0.25, interpolate)]
    pub position: [f32; 2],
    pub mood: u8,
}

/// It changes in every tick, so its age is that of the client's freshest news.
#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Hero {
    #[net(step = 0.01, predict)]
    pub distance: f32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Stick(pub u8);

#[derive(NetBlob)]
pub struct Chat {
    pub sent: Tick,
    pub serial: u32,
}

/// Names a drone that has just been spawned.
#[derive(NetBlob)]
#[net(after_objects, channel = 1)]
pub struct Alert(pub NetRef);

#[derive(NetBlob)]
#[net(unreliable)]
pub struct Effect(pub u32);

pub fn walk(hero: &mut Hero, stick: &Stick) {
    hero.distance = (hero.distance + 0.1 + f32::from(stick.0) / 300.0) % 100.0;
}

/// Storms, in which every drone moves in every tick, take turns with calms, in which none does.
#[derive(Clone, Copy, Debug)]
pub struct Weather {
    pub storm_ticks: u64,
    pub calm_ticks: u64,
}

impl Weather {
    pub fn period(self) -> u64 {
        self.storm_ticks + self.calm_ticks
    }

    pub fn is_stormy(self, tick: Tick) -> bool {
        tick.get() % self.period() < self.storm_ticks
    }

    pub fn drone(self, number: u16, tick: Tick) -> Drone {
        let calm_for = (tick.get() % self.period()).saturating_sub(self.storm_ticks - 1);
        let moves = tick.get() - calm_for + u64::from(number) * 37;
        let back_and_forth = |speed: u64| (moves * speed % 4000).abs_diff(2000) as f32 / 4.0;
        Drone { number, position: [back_and_forth(1), back_and_forth(3)], mood: (moves / 50) as u8 }
    }
}
