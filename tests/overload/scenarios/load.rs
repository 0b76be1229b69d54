//! Games that ask for more than the budget or the link carries.

use std::collections::VecDeque;

use netblob::sim::Faults;
use netblob::{Budget, Group, NetRef, ObjectId, Relevancy, To};

use super::game::{Effect, File, Hoard, Mover, Order, Part, Roster, Walker};
use super::rig::{Rig, Setup};
use super::samples::{Samples, TICKS_PER_SECOND, millis, ticks};
use super::{Figure, Parameters};

/// Each download is on a channel of its own, and starts when the one before it has arrived.
pub fn download(parameters: Parameters) -> Vec<Figure> {
    let mut rig = Rig::new(parameters, Setup { movers: 20, ..Setup::default() });
    rig.set_rate(256, millis(200));
    let file = File(vec![7; parameters.scaled(1_000_000) as usize].into());
    let mut arrived = 0;
    rig.play(|rig| {
        arrived += rig.blobs.len();
        if rig.tick() == 0 || !rig.blobs.is_empty() {
            rig.net.server.send(To::All, &file).unwrap();
        }
    });
    let chat = rig.chat_p99().at_most(150.0);
    rig.report([chat, Figure::new("downloads", arrived as f64).at_least(1.0), rig.loss(), rig.link_used()])
}

fn send_effect(rig: &mut Rig, object: ObjectId) {
    let effect = Effect { tick: rig.tick() + 1, ..Effect::default() };
    rig.net.server.send_on(object, To::Relevant, &effect).unwrap();
}

/// Once a second, a mover is despawned and another takes its place.
pub fn effects(parameters: Parameters) -> Vec<Figure> {
    let mut rig = Rig::new(parameters, Setup { movers: 300, budget: Some(32_000), ..Setup::default() });
    let (mut effect_ages, mut despawns) = (Samples::new(), rig.new_delays());
    let mut leaving: Vec<(ObjectId, u64)> = Vec::new();
    rig.play(|rig| {
        let tick = rig.tick();
        for blob in rig.blobs.iter().filter(|_| rig.is_measuring()) {
            effect_ages.add(tick - blob.get::<Effect>().unwrap().unwrap().tick);
        }
        let client = rig.net.client(rig.id);
        for (_, despawned) in leaving.extract_if(.., |(id, _)| client.kind(*id).is_none()) {
            despawns.arrived(despawned, tick);
        }
        if tick > 0 && tick.is_multiple_of(TICKS_PER_SECOND) {
            let index = (tick / TICKS_PER_SECOND) as usize % rig.movers.len();
            let successor = Walker::spawn(&mut rig.net.server, &mut rig.random);
            let gone = std::mem::replace(&mut rig.movers[index], successor).object.id();
            rig.net.server.despawn(gone).unwrap();
            leaving.push((gone, tick + 1));
            despawns.sent(tick + 1);
        }
        for index in (tick as usize % 6..rig.movers.len()).step_by(6) {
            send_effect(rig, rig.movers[index].object.id());
        }
    });
    let chat = rig.chat_p99().at_most(100.0);
    rig.report([
        Figure::new("oldest_effect_ms", effect_ages.worst_ms()).at_most(1000.0),
        Figure::new("effects_per_second", effect_ages.count() as f64 / rig.measured_seconds()),
        chat,
        Figure::new("slowest_despawn_ms", despawns.finish(rig.tick()).worst_ms()).at_most(500.0),
        rig.flat_work(),
    ])
}

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Still,
    Moving,
}

/// Projectiles that live for a second.
struct Barrage {
    per_second: u32,
    motion: Motion,
    with_effects: bool,
    /// With the tick at which each one goes.
    living: VecDeque<(Walker, u64)>,
}

impl Barrage {
    fn step(&mut self, rig: &mut Rig) {
        while let Some((projectile, _)) = self.living.pop_front_if(|(_, end)| *end <= rig.tick()) {
            rig.net.server.despawn(projectile.object).unwrap();
        }
        if self.motion == Motion::Moving {
            self.living.iter_mut().for_each(|(projectile, _)| projectile.walk(&mut rig.net.server));
        }
        for _ in 0..rig.due(self.per_second) {
            let projectile = Walker::spawn(&mut rig.net.server, &mut rig.random);
            if self.with_effects {
                send_effect(rig, projectile.object.id());
            }
            self.living.push_back((projectile, rig.tick() + ticks(1)));
        }
    }
}

pub fn projectiles(parameters: Parameters, motion: Motion) -> Vec<Figure> {
    let setup = Setup { budget: Some(16_000), round_trip_ms: 200, flat_memory: true, ..Setup::default() };
    let mut rig = Rig::new(parameters, setup);
    let mut barrage = Barrage { per_second: 300, motion, with_effects: true, living: VecDeque::new() };
    let mut most_held = 0.0_f64;
    rig.play(|rig| {
        if rig.is_measuring() {
            let held = rig.net.client(rig.id).objects().filter(|&id| id != rig.player.object.id()).count();
            most_held = most_held.max(held as f64 / barrage.living.len() as f64);
        }
        barrage.step(rig);
    });
    let chat = rig.chat_p99().at_most(200.0);
    rig.report([Figure::new("most_held_per_living", most_held).at_most(1.3), chat, rig.flat_work()])
}

/// The rig's client is the slow one: after its first second, it loses 97% of what the server sends.
pub fn slow_client(parameters: Parameters) -> Vec<Figure> {
    let setup = Setup { round_trip_ms: 200, seconds: 120, flat_memory: true, ..Setup::default() };
    let mut rig = Rig::new(parameters, setup);
    let most_mib = 32.0 * parameters.scale;
    let healthy = rig.net.connect();
    let mut barrage = Barrage { per_second: 3000, motion: Motion::Still, with_effects: true, living: VecDeque::new() };
    rig.play(|rig| {
        if rig.tick() == ticks(1) {
            rig.net.downlink(rig.id).set_faults(Faults::none().delay(millis(100)).loss(0.97));
        }
        if rig.peak_memory().value > 2.0 * most_mib {
            rig.give_up();
        }
        while rig.net.client(healthy).poll_event().is_some() {}
        barrage.step(rig);
    });
    let others = Figure::new("others_connected", rig.net.server.is_connected(healthy).into()).at_least(1.0);
    rig.report([rig.peak_memory().at_most(most_mib), rig.flat_work(), others])
}

/// The share of the living projectiles that the client holds, in all but the worst 1% of frames.
///
/// The budget is 82% of what the same game sends when nothing limits it, so that smaller packets make it no easier.
pub fn short_lived(parameters: Parameters) -> Vec<Figure> {
    let play = |rig: &mut Rig| {
        let mut barrage =
            Barrage { per_second: 300, motion: Motion::Still, with_effects: false, living: VecDeque::new() };
        let mut percent_held = Samples::new();
        rig.play(|rig| {
            if rig.is_measuring() {
                let client = rig.net.client(rig.id);
                let held =
                    barrage.living.iter().filter(|(projectile, _)| client.kind(projectile.object.id()).is_some());
                percent_held.add((100 * held.count() / barrage.living.len()) as u64);
            }
            barrage.step(rig);
        });
        percent_held
    };
    let mut unlimited = Rig::new(Parameters { length: 1, ..parameters }, Setup { seconds: 20, ..Setup::default() });
    play(&mut unlimited);
    let budget = 0.82 * unlimited.bytes_per_second().value;

    let mut rig = Rig::new(parameters, Setup { budget: Some((budget / parameters.scale) as u32), ..Setup::default() });
    let percent_held = play(&mut rig);
    rig.report([
        Figure::new("living_held_p1_percent", percent_held.percentile(1)).at_least(50.0),
        Figure::new("living_held_median_percent", percent_held.percentile(50)),
        Figure::new("budget_bytes_per_second", budget),
    ])
}

/// The bytes follow how many items change, so that is scaled along with the list's length.
///
/// With `freeze`, the client first gets the list on the default budget, and freezes 5 s into the warm-up.
pub fn large_list(parameters: Parameters, freeze: bool) -> Vec<Figure> {
    const BUDGET: u32 = 32_000;
    let setup = Setup { budget: (!freeze).then_some(BUDGET), round_trip_ms: 100, ..Setup::default() };
    let mut rig = Rig::new(parameters, setup);
    let items = (0..parameters.scaled(10_000)).map(|_| rig.random.u32(..)).collect();
    let mut hoard = Hoard { position: [0.0; 3], items };
    let object = rig.net.server.spawn(&hoard).unwrap();
    let (mut versions, mut newest) = (0, None);
    rig.play(|rig| {
        let confirmed = rig.net.client(rig.id).confirmed_tick(object.id());
        versions += u32::from(confirmed != newest && rig.is_measuring());
        newest = confirmed;
        if freeze && rig.tick() == ticks(3) {
            rig.net.server.set_budget(rig.id, Budget::bytes_per_second(parameters.scaled(BUDGET))).unwrap();
        }
        if freeze && rig.tick() == ticks(5) {
            rig.net.freeze_until(rig.id, rig.net.now() + millis(1500));
        }
        hoard.position[0] = (rig.tick() % 6000) as f32 / 12.0;
        for _ in 0..rig.due(TICKS_PER_SECOND as u32) {
            let index = rig.random.usize(..hoard.items.len());
            hoard.items[index] = rig.random.u32(..);
        }
        rig.net.server.sync(object, &hoard).unwrap();
    });
    rig.report([
        Figure::new("versions_per_second", f64::from(versions) / rig.measured_seconds()).at_least(50.0),
        rig.bytes_per_second().at_most(6000.0 * parameters.scale),
    ])
}

/// There is no warm-up: the own player's age counts from the end of the server's handshake.
///
/// A scheduler that walked all the waiting objects in each tick would take hundreds of steps for each update.
pub fn join(parameters: Parameters) -> Vec<Figure> {
    let setup = Setup { budget: Some(32_000), round_trip_ms: 150, warm_up_seconds: 0, ..Setup::default() };
    let mut rig = Rig::with_world(parameters, setup, |net, random| {
        for _ in 0..parameters.scaled(50_000) / 2 {
            net.server.spawn(&Mover::random(random)).unwrap();
        }
    });
    rig.play(|_| {});
    let synced = rig.synced_at.map_or(f64::INFINITY, |tick| tick as f64 / TICKS_PER_SECOND as f64);
    rig.report([
        Figure::new("own_age_worst_ms", rig.own_ages.worst_ms()).at_most(200.0),
        Figure::new("synced_s", synced).at_most(60.0),
        rig.steps_per_update().at_most(32.0),
    ])
}

/// In each tick the oldest subobject goes, and a new one comes and is sent a reliable attachment.
pub fn subobjects(parameters: Parameters) -> Vec<Figure> {
    let mut rig = Rig::new(parameters, Setup { budget: Some(32_000), ..Setup::default() });
    let mut root = Walker::spawn(&mut rig.net.server, &mut rig.random);
    let mut parts: VecDeque<_> =
        (0..parameters.scaled(100)).map(|number| rig.net.server.attach(root.object, &Part(number)).unwrap()).collect();
    let (mut root_ages, mut orders) = (Samples::new(), rig.new_delays());
    rig.play(|rig| {
        let tick = rig.tick();
        rig.blobs.iter().for_each(|blob| orders.arrived(blob.get::<Order>().unwrap().unwrap().tick, tick));
        if rig.is_measuring() {
            root_ages.add(rig.age(root.object));
        }
        let server = &mut rig.net.server;
        root.walk(server);
        server.despawn(parts.pop_front().unwrap()).unwrap();
        let part = server.attach(root.object, &Part(tick as u32)).unwrap();
        server.send_on(part, To::Relevant, &Order { tick: tick + 1 }).unwrap();
        parts.push_back(part);
        orders.sent(tick + 1);
    });
    rig.report([
        Figure::new("root_age_worst_ms", root_ages.worst_ms()).at_most(500.0),
        Figure::new("slowest_attachment_ms", orders.finish(rig.tick()).worst_ms()).at_most(500.0),
        rig.flat_work(),
    ])
}

/// Twelve objects a second come into view. Each stays for a minute, so that a longer run holds no more of them.
pub fn references(parameters: Parameters) -> Vec<Figure> {
    let mut rig = Rig::new(parameters, Setup::default());
    let hidden = Relevancy::Group(Group::new(1));
    let server = &mut rig.net.server;
    let targets: Vec<_> = (0..parameters.scaled(10_000)).map(|number| server.spawn(&Part(number)).unwrap()).collect();
    targets.iter().for_each(|&target| server.set_relevancy(target, hidden).unwrap());
    let roster = server.spawn(&Roster(targets.iter().map(|target| NetRef::from(target.id())).collect())).unwrap();
    let (mut upcoming, mut in_view) = ((0..targets.len()).cycle(), VecDeque::new());
    rig.play(|rig| {
        for index in upcoming.by_ref().take(rig.due(12) as usize) {
            rig.net.server.set_relevancy(targets[index], Relevancy::Everyone).unwrap();
            in_view.push_back((index, rig.tick() + ticks(60)));
        }
        while let Some((index, _)) = in_view.pop_front_if(|(_, end)| *end <= rig.tick()) {
            rig.net.server.set_relevancy(targets[index], hidden).unwrap();
        }
    });
    let client = rig.net.client(rig.id);
    let Roster(list) = client.get(roster.id()).unwrap_or_default();
    let resolves = |index: usize| list.get(index).and_then(|&to| client.resolve(to)) == Some(targets[index].id());
    let resolved = in_view.iter().filter(|(index, _)| resolves(*index)).count();
    rig.report([
        rig.bytes_per_second().at_most(40_000.0 * parameters.scale),
        Figure::new("resolved_percent", 100.0 * resolved as f64 / in_view.len() as f64).at_least(95.0),
    ])
}
