//! Guarantee 12: what one client's clocks and scenes show, against the record.

use std::collections::BTreeSet;
use std::time::Duration;

use netblob::scene::{Fidelity, Scene, SceneEvent};
use netblob::{Client, ConnectionId, ObjectId, Replicated, ServerTime};

use super::record::Record;
use super::types::Unit;
use super::{Summary, TICK};

#[derive(Default)]
pub struct Timeline {
    times: [ServerTime; 3],
    /// What the scene's events say is there.
    objects: BTreeSet<ObjectId>,
    frames: usize,
}

impl Timeline {
    pub fn frame(&mut self, id: ConnectionId, client: &mut Client, now: Duration, record: &Record, sum: &mut Summary) {
        let times = [client.server_time(now), client.render_time(now), client.scene_time(now)];
        let goes_on = times.iter().zip(self.times).all(|(&time, before)| time >= before);
        assert!(goes_on, "12: {times:?} after {:?}", self.times);
        // The history outlasts the longest delay by 250 ms.
        let has_paused = times[0] - self.times[0] > Duration::from_millis(200);
        self.times = times;
        if !client.has_scenes() {
            return;
        }
        while let Some(event) = client.poll_scene_event(times[2]) {
            if let SceneEvent::Despawned { id, kind: Unit::OBJECT_ID, .. } = event {
                let last_state = client.scene(times[2]).last_state::<Unit>(id);
                assert!(last_state.is_some() || has_paused, "12: {id} left the scene without a last state");
            }
            self.on_event(event);
        }
        let scene = client.scene(times[2]);
        assert_eq!(scene.objects().collect::<BTreeSet<_>>(), self.objects, "12: the events disagree with {scene:?}");

        // Reading them all in every frame would take most of the soak's time.
        self.frames += 1;
        let units = self.objects.iter().filter(|&&object| scene.kind(object) == Some(Unit::OBJECT_ID));
        for &root in units.skip(self.frames % 4).step_by(4) {
            if scene.fidelity(root) == Some(Fidelity::Exact) && record.remembers(scene.tick().get()) {
                check_exact(id, root, &scene, record);
                sum.scenes_checked += 1;
            } else {
                check_extrapolated(root, &scene);
            }
        }
    }

    fn on_event(&mut self, event: SceneEvent) {
        match event {
            SceneEvent::Spawned { id, .. } => assert!(self.objects.insert(id), "12: {id} entered the scene twice"),
            SceneEvent::Despawned { id, .. } => assert!(self.objects.remove(&id), "12: {id} was not in the scene"),
            SceneEvent::Blob { .. } => {}
            other => panic!("12: {other:?}"),
        }
    }
}

fn check_exact(id: ConnectionId, root: ObjectId, scene: &Scene<'_>, record: &Record) {
    let tick = scene.tick().get();
    let moment = record.at(root, tick).expect("12: an object from before its spawn");
    assert!(moment.viewers.contains(&id), "6: {root} was hidden in {scene:?}");
    if moment.hidden_early.contains(&id) {
        return;
    }
    let (got, wanted) = (scene.get::<Unit>(root).expect("it is in the scene"), moment.unit_for(id));
    // A reference may still be withheld, and what is interpolated is on its way.
    let lean = if moment.team.contains(&id) { wanted.lean } else { got.lean };
    let got = Unit { position: wanted.position, lean, maker: wanted.maker, friends: wanted.friends.clone(), ..got };
    assert_eq!((got, scene.owns(root)), (wanted, moment.owner == Some(id)), "12: {root} in {scene:?}");
}

/// Extrapolation moves a position no further than its velocity can, and changes nothing else.
fn check_extrapolated(root: ObjectId, scene: &Scene<'_>) {
    let [held, moved] =
        [*scene, scene.extrapolate(TICK * 6)].map(|it| it.get::<Unit>(root).expect("it is in the scene"));
    let farthest = 64.0 * (TICK * 6).as_secs_f32() + 0.5;
    let is_near = held.position.iter().zip(moved.position).all(|(from, to)| (to - from).abs() <= farthest);
    assert!(is_near, "12: {root} was extrapolated from {:?} to {:?}", held.position, moved.position);
    assert_eq!(Unit { position: held.position, ..moved }, held, "12: {root} was extrapolated in {scene:?}");
}
