//! The delay of `scene_time`: short on a good link, and long enough on a bad one.

use std::time::Duration;

use netblob::{Budget, UpdateRate};

use crate::common::*;

/// The share of the frames in which the first 20 movers stand still.
fn standing(rig: &mut Rig, ticks: usize) -> f64 {
    let mut last: Vec<_> = rig.movers.iter().take(20).map(|(object, _)| (object.id(), f64::NAN)).collect();
    let (mut still, mut all) = (0, 0);
    rig.play(ticks, |frame| {
        let scene = frame.client.scene(frame.client.scene_time(frame.now));
        for (id, before) in &mut last {
            let x = scene.get::<Body>(*id).unwrap().x;
            still += u32::from(std::mem::replace(before, x) == x);
            all += 1;
        }
    });
    println!("{still} of {all} frames stand still, {:?} behind", delay(rig));
    f64::from(still) / f64::from(all)
}

fn delay(rig: &mut Rig) -> Duration {
    rig.client().stats().scene_delay.unwrap()
}

fn with_movers(mut rig: Rig, count: usize) -> Rig {
    (0..count).for_each(|_| _ = rig.add_mover());
    rig.run(600);
    rig
}

#[test]
fn on_a_clean_link_the_scene_is_at_most_two_and_a_half_ticks_behind_and_never_stands_still() {
    for frames in [30, 60, 144, 240] {
        let mut rig = Rig::new(scenes(), clean());
        rig.net.set_frame_length(rig.id, per_second(frames));
        let mut rig = with_movers(rig, 5);
        rig.play(600, |frame| {
            let newest = per_second(60) * frame.client.server_tick().get() as u32;
            let behind = newest.saturating_sub(frame.client.scene_time(frame.now).get());
            assert!(behind <= per_second(60) * 5 / 2, "{behind:?} at {frames} frames a second");
        });
        assert_eq!(standing(&mut rig, 600), 0.0);
    }
}

#[test]
fn under_loss_and_jitter_at_most_one_frame_in_a_hundred_stands_still() {
    for (hertz, seed) in [(60, 1), (60, 2), (20, 3), (128, 4)] {
        let mut rig = with_movers(Rig::ticking(scenes(), clean().loss(0.1).jitter(ms(40)), hertz, seed), 5);
        assert!(standing(&mut rig, 3600) <= 0.01);
        assert!(delay(&mut rig) < ms(60) + 5 * per_second(hertz));
    }
}

#[test]
fn a_crowd_on_a_short_budget_keeps_moving() {
    for (movers, budget) in [(1000, 32_000), (300, 6000)] {
        let mut rig = with_movers(Rig::new(scenes().budget(Budget::bytes_per_second(budget)), clean()), movers);
        assert!(standing(&mut rig, 600) <= 0.02);
    }
}

#[test]
fn it_covers_a_usual_update_rate_but_not_a_few_slow_objects() {
    for (slow, is_covered) in [(10, true), (2, false)] {
        let mut rig = with_movers(Rig::new(scenes(), clean()), 20);
        for (object, _) in &rig.movers[..slow] {
            rig.net.server.set_update_rate(*object, UpdateRate::every(20)).unwrap();
        }
        rig.run(1200);
        assert_eq!(delay(&mut rig) > ms(330), is_covered);
        assert!(is_covered || delay(&mut rig) < ms(40));
    }
}

#[test]
fn it_ignores_a_stall_comes_back_after_a_bad_spell_and_keeps_its_limits() {
    let mut rig = with_movers(Rig::new(scenes().scene_delay(ms(30)..=ms(90)), clean()), 5);
    let until = rig.net.now() + ms(700);
    rig.net.downlink(rig.id).hold_until(until);
    rig.run(120);
    assert!(delay(&mut rig).abs_diff(ms(30)) < ms(1));
    rig.net.set_faults(clean().jitter(ms(200)));
    rig.run(600);
    assert!(delay(&mut rig).abs_diff(ms(90)) < ms(1));
    rig.net.set_faults(clean());
    rig.run(3600);
    assert!(delay(&mut rig) < ms(32));
}
