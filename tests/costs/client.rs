//! A client's warm frame allocates nothing.

use std::time::Duration;

use netblob::{Client, Config, NetRef, PACKET_SIZE, Server};

use crate::{GAME, Soldier, SoldierChange};

const SOLDIERS: usize = 20;
const TICK: Duration = Duration::from_millis(16);

/// The allocations of a client in 200 frames, after 1,200 to warm up. It loses every seventh packet, and its
/// acknowledgements come in every third tick.
fn allocations_of_warm_frames(config: Config) -> u64 {
    let mut now = Duration::ZERO;
    let (mut server, mut client) = (Server::new(&GAME, config.clone()), Client::new(&GAME, config, now));
    let id = server.connect(now);
    let objects: Vec<_> = (0..SOLDIERS).map(|_| server.spawn(&Soldier::default()).unwrap()).collect();
    let (mut copies, mut changes) = (vec![Soldier::default(); SOLDIERS], Vec::with_capacity(SOLDIERS));
    let (mut buffer, mut allocations, mut wounds) = ([0; PACKET_SIZE], 0, 0);
    for tick in 1..=1400 {
        now += TICK;
        for (index, &object) in objects.iter().enumerate() {
            let slow = (tick + index) / 30;
            let target = (slow % 3 > 0).then(|| NetRef::from(objects[(slow + index) % SOLDIERS]));
            let soldier =
                Soldier { position: tick as f32 * 0.08, velocity: 5.0, health: slow as u8, target, orders: 0 };
            server.sync(object, &soldier).unwrap();
        }
        server.tick(now);
        let packets: Vec<_> =
            std::iter::from_fn(|| server.poll_transmit(id, &mut buffer).map(|len| buffer[..len].to_vec())).collect();
        let mut answer = None;
        let frame = || {
            packets.iter().filter(|_| tick % 7 > 0).for_each(|packet| client.handle_packet(now, packet).unwrap());
            while client.poll_event().is_some() {}
            client.tick(now);
            answer = if tick % 3 == 0 { client.poll_transmit(&mut buffer) } else { None };
            if tick < 60 {
                return;
            }
            let time = client.scene_time(now);
            while client.poll_scene_event(time).is_some() {}
            changes.clear();
            for (object, copy) in objects.iter().zip(&mut copies) {
                let ahead = client.scene(client.server_time(now) + 3 * TICK).extrapolate(10 * TICK);
                let [sampled, shown, guessed] = [
                    client.sample::<Soldier>(object.id(), time),
                    client.scene(time).get(object.id()),
                    ahead.get(object.id()),
                ]
                .map(|soldier| soldier.unwrap().position);
                assert!(sampled > 0.0 && sampled <= shown + 0.01 && shown <= guessed);
                client.apply_into(object.id(), copy, &mut changes).unwrap();
            }
            wounds += changes.iter().filter(|change| matches!(change, SoldierChange::Health { .. })).count();
        };
        let count = allocation_counter::measure(frame).count_total;
        allocations += if tick > 1200 { count } else { 0 };
        answer.inspect(|&len| server.handle_packet(now, id, &buffer[..len]).unwrap());
    }
    assert!(objects.iter().zip(&copies).all(|(object, copy)| client.get(object.id()).as_ref() == Some(copy)));
    assert!(wounds > 40 * SOLDIERS, "{wounds}");
    allocations
}

#[test]
fn reading_sampling_and_applying_allocate_nothing() {
    assert_eq!(allocations_of_warm_frames(Config::default()), 0);
}

#[test]
fn nor_do_scenes() {
    assert_eq!(allocations_of_warm_frames(Config::default().scenes(true)), 0);
}
