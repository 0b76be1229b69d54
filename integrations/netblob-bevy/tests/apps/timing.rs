//! Ticks, rates and interpolation, on the virtual clock.

use bevy_time::{Time, Virtual};
use netblob::sim::Faults;
use netblob::{Budget, UpdateRate};
use netblob_bevy::prelude::*;

use crate::game::*;
use crate::rig::Rig;

fn shown(rig: &mut Rig) -> f32 {
    rig.clients[0].edit(1).get::<Interpolated<Place>>().unwrap().at[0]
}

#[test]
fn ticks_keep_their_rate_while_the_game_is_paused() {
    let mut rig = Rig::new(0, Faults::none());
    rig.server.world_mut().resource_mut::<Time<Virtual>>().pause();
    let first = rig.net().current_tick().get();
    rig.run(1000);
    assert_eq!(rig.net().current_tick().get() - first, 300);
}

#[test]
fn an_interpolated_component_moves_in_every_frame_behind_the_newest_state() {
    let mut rig = Rig::new(1, Faults::none());
    rig.spawn((Id(1), place(0.0)));
    rig.settle();
    let mut before = 0.0;
    for frame in 1..100_u8 {
        rig.server.edit(1).insert(place(frame.into()));
        rig.step();
        let (now, newest) = (shown(&mut rig), rig.clients[0].read::<Place>(1).unwrap().at[0]);
        assert!(frame < 30 || (0.5..1.5).contains(&(now - before)) && now < newest, "{before} to {now} of {newest}");
        before = now;
    }
    rig.settle();
    assert_eq!(shown(&mut rig), 99.0);
}

#[test]
fn a_teleport_is_not_blended() {
    let mut rig = Rig::new(1, Faults::none());
    let entity = rig.spawn((Id(1), place(0.0)));
    rig.settle();
    rig.server.edit(1).insert(place(50.0));
    rig.net().teleport(entity).unwrap();
    for _ in 0..30 {
        rig.step();
        assert!([0.0, 50.0].contains(&shown(&mut rig)));
    }
    assert_eq!(shown(&mut rig), 50.0);
}

/// How many different ticks a client confirms for each entity, while all of them keep moving for ten seconds.
fn updates(rig: &mut Rig, client: usize, entities: u32) -> Vec<usize> {
    rig.run(300);
    let replicas: Vec<_> = (0..entities).map(|id| (rig.server.find(id), rig.clients[client].find(id))).collect();
    let mut ticks = vec![std::collections::BTreeSet::new(); replicas.len()];
    for frame in 0..1000_u16 {
        for (&(entity, replica), ticks) in replicas.iter().zip(&mut ticks) {
            rig.server.world_mut().entity_mut(entity).insert(place(f32::from(frame) * 77.0));
            ticks.insert(rig.clients[client].world().resource::<NetClient>().confirmed_tick(replica));
        }
        rig.step();
    }
    ticks.iter().map(|ticks| ticks.len()).collect()
}

#[test]
fn an_update_rate_thins_an_entitys_updates() {
    let mut rig = Rig::new(1, Faults::none());
    rig.spawn((Id(0), place(0.0)));
    rig.spawn((Id(1), place(0.0), NetUpdateRate(UpdateRate::every(10))));
    assert!(matches!(updates(&mut rig, 0, 2)[..], [299..=301, 29..=32]));
}

#[test]
fn priority_shares_out_a_short_budget() {
    let mut rig = Rig::new(1, Faults::none());
    let client = rig.session(0);
    rig.net().set_budget(client, Budget::bytes_per_second(1000)).unwrap();
    for id in 0..30 {
        rig.spawn((Id(id), place(0.0), NetPriority(if id == 7 { 8.0 } else { 1.0 })));
    }
    let updates = updates(&mut rig, 0, 30);
    assert!(updates[7] > 3 * updates[8] && updates[8] > 1, "{updates:?}");
}

#[test]
fn a_priority_for_one_client_leaves_the_others_alone() {
    let mut rig = Rig::new(2, Faults::none());
    for client in [rig.session(0), rig.session(1)] {
        rig.net().set_budget(client, Budget::bytes_per_second(1000)).unwrap();
    }
    (0..30).for_each(|id| _ = rig.spawn((Id(id), place(0.0))));
    let favoured = PriorityFor([(rig.session(0), 8.0)].into());
    rig.server.edit(7).insert(favoured);
    let mut lead = |client| {
        let updates = updates(&mut rig, client, 30);
        updates[7] as f32 / updates[8] as f32
    };
    let leads = [lead(0), lead(1)];
    assert!(leads[0] > 3.0 && leads[1] < 1.5, "{leads:?}");

    rig.server.edit(7).remove::<PriorityFor>();
    let updates = updates(&mut rig, 0, 30);
    assert!(updates[7] < 2 * updates[8], "{updates:?}");
}
