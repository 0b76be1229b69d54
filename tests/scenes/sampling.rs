//! `render_time` and `sample`, for games that use no scenes.

use netblob::{Config, Owner, UpdateRate};

use crate::common::*;

fn positions(rig: &mut Rig, ticks: usize) -> Vec<f64> {
    let (id, mut positions) = (rig.movers[0].0.id(), Vec::new());
    rig.play(ticks, |frame| {
        positions.push(frame.client.sample::<Body>(id, frame.client.render_time(frame.now)).unwrap().x);
    });
    positions
}

#[test]
fn even_motion_is_drawn_evenly_at_any_pair_of_rates() {
    for (hertz, frames) in [(128, 144), (240, 240), (60, 61), (20, 240), (64, 30)] {
        let mut rig = Rig::ticking(Config::default().interpolation_delay(ms(120)), clean(), hertz, 1);
        rig.net.set_frame_length(rig.id, per_second(frames));
        rig.movers.push((rig.net.server.spawn(&at(0.0)).unwrap(), Body { speed: 100.0, ..at(0.0) }));
        rig.run(hertz as usize);
        assert_even(&positions(&mut rig, 10 * hertz as usize), 100.0 / f64::from(frames), 0.02);
    }
}

#[test]
fn motion_stays_even_when_the_owner_changes() {
    let mut rig = Rig::new(Config::default(), clean());
    let object = rig.add_mover();
    rig.run(120);
    let mut drawn = Vec::new();
    for owner in [rig.id.into(), Owner::Nobody] {
        rig.net.server.set_owner(object, owner).unwrap();
        drawn.extend(positions(&mut rig, 30));
    }
    assert_even(&drawn, 10.0 / 60.0, 0.02);
}

#[test]
fn one_update_a_second_is_drawn_evenly_with_a_delay_that_covers_it() {
    for hertz in [30, 60, 128] {
        let mut rig = Rig::ticking(Config::default().interpolation_delay(ms(2500)), clean(), hertz, 1);
        let object = rig.add_mover();
        rig.net.server.set_update_rate(object, UpdateRate::every(hertz as u16)).unwrap();
        rig.run(6 * hertz as usize);
        assert_even(&positions(&mut rig, 5 * hertz as usize), 10.0 / f64::from(hertz), 0.02);
    }
}

#[test]
fn a_position_that_comes_into_view_or_leaves_it_is_never_drawn_on_its_way_to_the_origin() {
    let mut rig = Rig::new(scenes(), clean());
    let puppet = rig.net.server.spawn(&Puppet(50.0)).unwrap();
    rig.net.server.set_owner(puppet, rig.id).unwrap();
    rig.run(60);
    let mut frames_in_view = 0;
    for owner in [Owner::Nobody, rig.id.into()] {
        rig.net.server.set_owner(puppet, owner).unwrap();
        rig.play(30, |frame| {
            let (client, id) = (&*frame.client, puppet.id());
            let scene = client.scene(client.scene_time(frame.now));
            for Puppet(x) in [client.sample(id, client.render_time(frame.now)).unwrap(), scene.get(id).unwrap()] {
                assert!(x == 50.0 || (x == 0.0 && client.owns(id)), "{x}");
                frames_in_view += usize::from(x == 50.0);
            }
        });
    }
    assert!(frames_in_view > 60);
}
