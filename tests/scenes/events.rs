//! Blobs and their moments.

use netblob::scene::SceneEvent;
use netblob::{Budget, ClientEvent, Config, Relevancy, To};

use crate::common::*;

#[test]
fn a_game_that_never_polls_scene_events_loses_the_oldest_and_is_told() {
    let mut rig = Rig::new(scenes().budget(Budget::UNLIMITED).max_server_blob(2000), clean());
    rig.run(30);
    for _ in 0..600 {
        let blob = Shout(rig.net.server.current_tick() + 1, vec![0; 1000]);
        (0..50).for_each(|_| rig.net.server.send(To::All, &blob).unwrap());
        rig.run(2);
    }
    rig.run(600);
    let now = rig.net.client_now(rig.id);
    let time = rig.client().scene_time(now);
    let Some(SceneEvent::Dropped { count, .. }) = rig.client().poll_scene_event(time) else { panic!() };
    let kept = std::iter::from_fn(|| rig.client().poll_scene_event(time)).count();
    assert_eq!(kept + count as usize, 30_000);
    assert!(kept * 1000 < 32 << 20);
}

/// Plays until the introduction arrives, and says whether the client then holds the object that it names.
fn is_resolved(rig: &mut Rig) -> bool {
    let mut resolved = None;
    for _ in 0..3000 {
        rig.play(1, |frame| {
            while let Some(event) = frame.client.poll_event() {
                if let ClientEvent::Blob { blob, .. } = event {
                    let Introduction(reference) = blob.get().unwrap().unwrap();
                    resolved = Some(frame.client.resolve(reference).is_some());
                }
            }
        });
        if let Some(resolved) = resolved {
            return resolved;
        }
    }
    panic!("the blob never came")
}

#[test]
fn a_blob_that_is_after_objects_finds_the_object_that_it_names() {
    for (seed, objects, is_joining) in (0..30).map(|seed| (seed, 300, false)).chain([(0, 10_000, true)]) {
        let config = Config::default().budget(Budget::bytes_per_second(30_000));
        let mut rig = Rig::ticking(config, clean().loss(0.1).jitter(ms(30)), 60, seed);
        rig.run(120);
        let doors: Vec<_> = (0..objects).map(|_| rig.net.server.spawn(&Door(true)).unwrap()).collect();
        if is_joining {
            rig.run(1);
            rig.id = rig.net.connect();
        }
        let named = match seed % 3 {
            0 => doors[objects - 1].id(),
            1 => doors[objects / 2].id(),
            _ => rig.net.server.attach(doors[0], &Door(false)).unwrap().id(),
        };
        rig.net.server.send(To::One(rig.id), &Introduction(named.into())).unwrap();
        assert!(is_resolved(&mut rig), "seed {seed}");
    }
}

#[test]
fn it_does_not_wait_for_an_object_that_will_never_come() {
    for is_despawned in [false, true] {
        let mut rig = Rig::new(Config::default(), clean());
        rig.run(60);
        let door = rig.net.server.spawn(&Door(true)).unwrap();
        rig.net.server.send(To::All, &Introduction(door.id().into())).unwrap();
        match is_despawned {
            true => rig.net.server.despawn(door).unwrap(),
            false => rig.net.server.set_relevancy(door, Relevancy::Owner).unwrap(),
        }
        assert!(!is_resolved(&mut rig));
    }
}
