//! Random edits to nested values, over links that lose, delay, repeat and reorder.

use std::time::Duration;

use fastrand::Rng;
use netblob::sim::Faults;

use crate::session::Session;
use crate::world::{Local, Order, Unit, World, WorldChange};

/// Gives every local field a value of its own.
fn mark(world: &mut World, next: &mut u32) {
    fn mark_unit(unit: &mut Unit, next: &mut u32) {
        *next += 2;
        unit.local = Local(*next);
        match &mut unit.order {
            Order::Halt => {}
            Order::Patrol { local, .. } => *local = Local(*next + 1),
            Order::Escort(escorted) => mark_unit(escorted, next),
        }
    }
    let units = world.squads.values_mut().flatten().chain(world.heroes.values_mut()).chain(&mut world.boss);
    units.for_each(|unit| mark_unit(unit, next));
}

/// Asserts that `new` has the local fields of `old`, or the default without one. Gives how many were kept.
fn check_unit(old: Option<&Unit>, new: &Unit) -> usize {
    assert_eq!(new.local.0, old.map_or(0, |old| old.local.0));
    let nested = match (old.map(|old| &old.order), &new.order) {
        (Some(Order::Escort(old)), Order::Escort(new)) => check_unit(Some(old), new),
        (_, Order::Escort(new)) => check_unit(None, new),
        (old, Order::Patrol { local, .. }) => {
            assert_eq!(local.0, if let Some(Order::Patrol { local, .. }) = old { local.0 } else { 0 });
            0
        }
        (_, Order::Halt) => 0,
    };
    usize::from(old.is_some()) + nested
}

fn check_locals(old: &World, new: &World) -> usize {
    let squads = new.squads.iter().flat_map(|(key, units)| {
        let old = old.squads.get(key).filter(|old| old.len() == units.len());
        units.iter().enumerate().map(move |(index, unit)| (old.map(|old| &old[index]), unit))
    });
    let heroes = new.heroes.iter().map(|(key, unit)| (old.heroes.get(key), unit));
    let boss = new.boss.iter().map(|unit| (old.boss.as_ref(), unit));
    squads.chain(heroes).chain(boss).map(|(old, new)| check_unit(old, new)).sum()
}

#[test]
fn the_client_gets_the_servers_values_and_keeps_its_local_fields() {
    let mut kept = 0;
    for seed in 0..12 {
        let mut rng = Rng::with_seed(seed);
        let mut world = World::random(&mut rng);
        let mut session = Session::seeded(&world, seed);
        let delay = Duration::from_millis(rng.u64(..120));
        let faults = Faults::none().loss(rng.f64() * 0.4).delay(delay).jitter(delay / 2);
        session.net.set_faults(faults.duplication(0.05).reordering(0.1));
        let (mut copy, mut history, mut marks) = (session.get(), vec![world.clone()], 0);
        for tick in 0..400 {
            match tick {
                ..100 => {
                    (0..rng.u8(..4)).for_each(|_| world.change(&mut rng));
                    session.net.server.sync(session.object, &world).unwrap();
                    history.push(world.clone());
                }
                100 => session.net.set_faults(Faults::none()),
                _ if copy == world => break,
                _ => {}
            }
            session.run(1);
            mark(&mut copy, &mut marks);
            let before = copy.clone();
            for WorldChange::Squads { old } in session.apply(&mut copy) {
                assert_eq!(old, before.squads);
            }
            assert!(history.iter().rev().any(|version| *version == copy), "seed {seed}: the server never had this");
            kept += check_locals(&before, &copy);
        }
        assert!(copy == world && session.get() == world, "seed {seed}: the client did not catch up");
    }
    assert!(kept > 10_000, "only {kept} local fields were checked");
}
