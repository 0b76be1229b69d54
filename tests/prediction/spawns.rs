//! A client's own bullets appear at once, are matched with the server's, and are never drawn twice.

use std::collections::BTreeMap;

use netblob::input::{Input, SpawnAnswer, SpawnKey};
use netblob::predict::{SpawnEvent, Spawns};
use netblob::sim::{Faults, Frame};
use netblob::{Error, Object, Relevancy, Server};

use crate::common::*;

fn fly(bullet: &mut Bullet) {
    bullet.x += 0.333;
}

/// Each jump fires bullets.
struct Range {
    game: Game,
    per_press: u8,
    /// On the server: for how many ticks a bullet lives, or `None` if it is not fired at all.
    lifetime: Option<u32>,
    flying: Vec<(Object<Bullet>, Bullet, u32)>,
    spawned: BTreeMap<SpawnKey, Object<Bullet>>,
    own: Spawns<Bullet>,
    predicted: Vec<SpawnKey>,
    events: Vec<SpawnEvent>,
    /// Where each of the client's bullets was drawn last.
    drawn: BTreeMap<SpawnKey, f32>,
    jumped_back: bool,
}

impl Range {
    fn new(game: Game, per_press: u8, lifetime: Option<u32>) -> Self {
        let (flying, spawned, own, predicted, events, drawn) = Default::default();
        Self { game, per_press, lifetime, flying, spawned, own, predicted, events, drawn, jumped_back: false }
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            let Self { game: Game { net, host, player, id }, flying, spawned, own, .. } = self;
            let keys = |input: &Input<Controls>| {
                (0..self.per_press * u8::from(input.value.jump))
                    .map(|number| input.spawn_key(number))
                    .collect::<Vec<_>>()
            };
            let serve = |server: &mut Server| {
                let late_before = host.late.len();
                host.serve(server);
                flying.iter_mut().for_each(|(_, bullet, _)| fly(bullet));
                let inputs = host.late[late_before..].iter().map(|(input, _)| input).chain(host.applied.last());
                for (key, lifetime) in inputs.flat_map(keys).filter_map(|key| Some((key, self.lifetime?))) {
                    let object = server.spawn_predicted(&Bullet::default(), key).unwrap();
                    spawned.insert(key, object);
                    flying.push((object, Bullet::default(), lifetime));
                }
                flying.retain_mut(|(object, bullet, left)| match left.checked_sub(1) {
                    Some(less) => server.sync(*object, bullet).map(|()| *left = less).is_ok(),
                    None => server.despawn(*object).is_err(),
                });
            };
            let mut from_scene = Vec::new();
            let play = |frame: Frame<'_>| {
                let (client, ticks_before) = (frame.client, player.predicted.len());
                if frame.connection != *id {
                    return;
                }
                self.events.extend(own.reconcile(client, |it, _| fly(it)).unwrap());
                player.frame(client, frame.now);
                for input in &player.predicted[ticks_before..] {
                    own.advance(input.tick, |it, _| fly(it));
                    for key in keys(input) {
                        own.spawn(client, key, Bullet::default()).unwrap();
                        self.predicted.push(key);
                    }
                }
                for (key, bullet) in own.shown(client, frame.now) {
                    self.jumped_back |= self.drawn.insert(key, bullet.x) > Some(bullet.x);
                }
                let scene = client.scene(client.scene_time(frame.now));
                from_scene.extend(scene.all::<Bullet>().map(|(id, _)| id).filter(|&id| !own.replaces(id)));
            };
            net.step_game(serve, play);
            let is_in_scene = |key| spawned.get(&key).is_some_and(|bullet| from_scene.contains(&bullet.id()));
            assert!(!own.values().any(|(key, _)| is_in_scene(key)), "a bullet is drawn twice");
        }
    }

    /// Stops firing, and gives each key's one answer.
    fn answers(&mut self) -> BTreeMap<SpawnKey, SpawnAnswer> {
        self.game.player.hands = Box::new(|_| Controls::default());
        self.run(240);
        let mut answers = BTreeMap::new();
        for event in &self.events {
            if let SpawnEvent::Answered { key, answer, .. } = event {
                assert_eq!(answers.insert(*key, *answer), None, "{key} was answered twice");
            }
        }
        assert!(answers.keys().eq(&self.predicted) && !answers.is_empty());
        assert_eq!(self.own.values().count(), 0);
        answers
    }
}

#[test]
fn a_bullet_stays_on_the_predicted_timeline_and_is_never_corrected() {
    let mut range = Range::new(Game::warm(clean(), |_| walking(0.0)), 2, Some(40));
    range.game.net.downlink(range.game.id).set_faults(clean().loss(0.2).jitter(ms(30)));
    range.game.jump_once();
    range.run(1);
    assert_eq!((range.own.values().count(), range.spawned.len()), (2, 0));
    range.game.player.hands = Box::new(restless(1));
    range.run(300);
    for (key, answer) in range.answers() {
        assert_eq!(answer, SpawnAnswer::Spawned(range.spawned[&key].id()));
    }
    assert!(!range.jumped_back && !range.events.iter().any(|event| matches!(event, SpawnEvent::Corrected { .. })));
}

#[test]
fn every_key_gets_one_true_answer_on_a_bad_link() {
    let mut kinds = [0; 3];
    for (seed, (per_press, lifetime)) in [(1, 30), (1, 2), (1, 0), (40, 20), (3, 60), (3, 5)].into_iter().enumerate() {
        let faults = lossy().loss(0.25).bursts(3.0).reordering(0.1);
        let mut range = Range::new(Game::new(config(), faults, seed as u64), per_press, Some(lifetime));
        range.run(240);
        range.game.cut_uplink(ms(700));
        range.run(120);
        for (key, answer) in range.answers() {
            match (answer, range.spawned.get(&key)) {
                (SpawnAnswer::Spawned(id), Some(object)) if id == object.id() => kinds[0] += 1,
                (SpawnAnswer::Gone, Some(_)) => kinds[1] += 1,
                (SpawnAnswer::Refused, None) => kinds[2] += 1,
                wrong => panic!("{key}: {wrong:?}"),
            }
        }
    }
    assert!(kinds.iter().all(|&count| count > 10), "{kinds:?}");
}

#[test]
fn a_key_is_refused_only_when_no_late_press_can_come() {
    let mut range = Range::new(Game::warm(clean(), |_| walking(0.0)), 1, Some(60));
    range.game.hold_uplink(ms(230));
    range.game.jump_once();
    range.run(60);
    assert_eq!(range.game.host.late.len(), 1);
    assert!(matches!(range.answers().pop_first(), Some((_, SpawnAnswer::Spawned(_)))));

    let mut range = Range::new(Game::warm(clean(), |_| walking(0.0)), 1, None);
    range.game.jump_once();
    range.run(15);
    assert_eq!(range.own.values().count(), 1);
    assert!(matches!(range.answers().pop_first(), Some((_, SpawnAnswer::Refused))));
}

#[test]
fn a_bullet_that_arrives_before_the_client_predicts_it_is_still_one_bullet() {
    let mut game = Game::warm(Faults::none(), |_| walking(0.0));
    game.tick();
    let key = game.host.applied[0].spawn_key(0);
    let object = game.net.server.spawn_predicted(&Bullet { x: 1.0 }, key).unwrap();
    game.run_for(ms(100));
    let (client, mut own) = (game.net.client(game.id), Spawns::default());
    assert_eq!(client.spawn_key_of(object.id()), Some(key));
    own.spawn(client, key, Bullet::default()).unwrap();
    own.reconcile(client, |_, _| {}).unwrap();
    assert!(own.replaces(object.id()));
    // The first call has brought the copy up to the tick of the server's state.
    own.reconcile(client, |_, _| {}).unwrap();
    assert_eq!(own.values().collect::<Vec<_>>(), [(key, &Bullet { x: 1.0 })]);
}

#[test]
fn a_key_goes_to_its_own_client_alone_and_names_nothing_hidden() {
    let mut game = Game::warm(clean(), |_| walking(0.0));
    let other = game.net.connect();
    game.run_for(ms(500));
    let keys = [0, 1].map(|number| game.host.applied.last().unwrap().spawn_key(number));
    let [shown, hidden] = keys.map(|key| game.net.server.spawn_predicted(&Bullet { x: 0.123 }, key).unwrap().id());
    let second = game.net.server.spawn_predicted(&Bullet::default(), keys[0]).unwrap().id();
    game.net.server.set_relevancy(hidden, Relevancy::Owner).unwrap();
    game.run_for(ms(500));
    let client = game.net.client(game.id);
    assert_eq!(keys.map(|key| client.spawn_answer(key)), [SpawnAnswer::Spawned(shown), SpawnAnswer::Gone].map(Some));
    assert_eq!(
        (client.get(shown), client.spawn_key_of(hidden), client.spawn_key_of(second)),
        (Some(Bullet { x: 0.123 }), None, None)
    );
    assert_eq!(
        (game.net.client(other).get(shown), game.net.client(other).spawn_key_of(shown)),
        (Some(Bullet { x: 0.12 }), None)
    );

    let objects = game.net.server.objects().count();
    assert_eq!(game.net.server.spawn_predicted(&Bullet::default(), keys[0]), Err(Error::StaleSpawnKey(keys[0].tick())));
    assert_eq!(game.net.server.objects().count(), objects);
}

#[test]
fn a_key_does_not_pass_to_the_pawns_next_owner() {
    let mut game = Game::warm(clean(), |_| walking(1.0));
    let other = game.net.connect();
    game.run_for(ms(500));
    let key = game.host.applied.last().unwrap().spawn_key(0);
    game.net.server.set_owner(game.host.object, other).unwrap();
    game.tick();
    let bullet = game.net.server.spawn_predicted(&Bullet { x: 0.123 }, key).unwrap().id();
    game.run_for(ms(500));
    let client = game.net.client(other);
    assert_eq!((client.spawn_key_of(bullet), client.get(bullet)), (None, Some(Bullet { x: 0.12 })));
}
