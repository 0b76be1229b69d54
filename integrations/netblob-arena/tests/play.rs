//! The game without its window, over real sockets on loopback.

use std::sync::LazyLock;
use std::thread::sleep;
use std::time::{Duration, Instant};

use netblob::DisconnectReason;
use netblob_arena::field::{SHIP_RADIUS, SIZE};
use netblob_arena::protocol::Controls;
use netblob_arena::{Bot, Door, Error, Guest, Host, Scene, Transport, Weather};
use netblob_quic::{QuicClient, Trust};

const INTO_THE_CORNER: Controls = Controls { thrust: [1.0, 1.0], aim: Some(-2.0), fire: true, pulled: false };
const CORNER: [f32; 2] = [SIZE.x - SHIP_RADIUS, SIZE.y - SHIP_RADIUS];

fn now() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

/// Starts a game, and these guests on their way to it.
fn host<const N: usize>(bots: usize, names: [&str; N]) -> (Host, [Guest<QuicClient>; N]) {
    let door = Door::open("127.0.0.1:0".parse().unwrap(), &[]).unwrap();
    let trust = Trust::fingerprint(door.fingerprint());
    let guests = names.map(|name| Guest::new(QuicClient::connect(door.address(), &trust, name).unwrap(), now()));
    (Host::start(Some(door), bots).unwrap(), guests)
}

fn until(mut done: impl FnMut() -> Result<bool, Error>) -> Result<(), Error> {
    let start = Instant::now();
    while !done()? {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting");
        sleep(Duration::from_millis(5));
    }
    Ok(())
}

fn frame(guest: &mut Guest<impl Transport>, controls: Controls) -> Result<Scene, Error> {
    guest.update(now(), controls)?;
    Ok(guest.scene(now()))
}

fn idle(guest: &mut Guest<impl Transport>) -> Result<Scene, Error> {
    frame(guest, Controls::default())
}

fn idle_until(guest: &mut Guest<impl Transport>, done: impl Fn(&Scene) -> bool) -> Result<(), Error> {
    until(|| Ok(done(&idle(guest)?)))
}

fn hears(scene: &Scene, name: &str, text: &str) -> bool {
    scene.chat.iter().any(|heard| heard.name == name && heard.text == text)
}

fn is_cornered(scene: &Scene, name: &str) -> bool {
    scene.ships.iter().any(|seen| seen.ship.name == name && seen.ship.position == CORNER)
}

#[test]
fn players_see_each_other_fly_shoot_chat_and_leave_through_loss_and_delay() -> Result<(), Error> {
    let (_host, [mut red, mut blue]) = host(0, ["Red", "Blue"]);
    until(|| Ok([idle(&mut red)?, idle(&mut blue)?].iter().all(|scene| scene.ships.len() == 2)))?;
    red.set_weather(Weather { loss: 10, delay: Duration::from_millis(100) });
    red.say("hello\nthere")?;

    until(|| {
        let (reds, blues) = (frame(&mut red, INTO_THE_CORNER)?, idle(&mut blue)?);
        let has_shot = !blues.bolts.is_empty() && blues.landed.iter().any(|bolt| bolt.flight.is_some());
        Ok(is_cornered(&blues, "Red") && has_shot && hears(&blues, "Red", "hello there") && reds.stats.packets_lost > 0)
    })?;
    let meter = red.scene(now()).meter;
    assert!(meter.history().any(|rates| rates.down > 0.0 && rates.wire > Some(rates.down) && rates.up > 0.0));

    blue.leave(now());
    idle_until(&mut red, |scene| scene.ships.len() == 1 && hears(scene, "Blue", "leaves"))
}

#[test]
fn with_prediction_the_keys_act_before_the_host_has_heard_of_them() -> Result<(), Error> {
    let (host, [mut guest]) = host(0, ["Red"]);
    idle_until(&mut guest, |scene| scene.mine().is_some() && scene.stats.input_lead.is_some())?;
    let start = host.standing().ships[0].position;
    guest.set_weather(Weather { loss: 100, delay: Duration::ZERO });

    let has_moved = |scene: &Scene| scene.mine().is_some_and(|ship| (ship.position[0] - start[0]).abs() > 5.0);
    until(|| frame(&mut guest, INTO_THE_CORNER).map(|scene| has_moved(&scene) && !scene.bolts.is_empty()))?;
    assert_eq!(host.standing().ships[0].position, start);

    guest.set_prediction(false);
    let scene = guest.scene(now());
    assert!(!has_moved(&scene) && scene.bolts.is_empty());
    Ok(())
}

#[test]
fn the_host_plays_in_memory_beside_a_guest() -> Result<(), Error> {
    let (host, [mut blue]) = host(0, ["Blue"]);
    let mut red = host.join("Red", now())?;
    assert!(host.join("Red", now()).is_err_and(|error| error.to_string().contains("taken")));
    until(|| {
        let (reds, blues) = (frame(&mut red, INTO_THE_CORNER)?, idle(&mut blue)?);
        Ok(is_cornered(&blues, "Red") && is_cornered(&reds, "Red") && reds.ships.len() == 2)
    })
}

#[test]
fn alone_with_no_socket_bots_wreck_each_other_and_score() -> Result<(), Error> {
    let host = Host::start(None, Bot::NAMES.len())?;
    let mut guest = host.join("Red", now())?;
    idle_until(&mut guest, |scene| scene.ships.iter().any(|seen| seen.ship.score > 0))?;
    assert_eq!(guest.scene(now()).ships.len(), Bot::NAMES.len() + 1);
    assert_eq!(guest.weather(), None);
    Ok(())
}

#[test]
fn a_taken_or_unfit_name_is_refused_with_the_reason() {
    let (_host, guests) = host(1, ["Vega", " ", "a name that goes on and on"]);
    for (mut guest, reason) in guests.into_iter().zip(["taken", "1 to 16 bytes", "1 to 16 bytes"]) {
        let error = idle_until(&mut guest, |_| false).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn a_flood_of_chat_is_held_back() -> Result<(), Error> {
    let (_host, [mut guest]) = host(0, ["Red"]);
    (0..20).try_for_each(|line| guest.say(&line.to_string()))?;
    idle_until(&mut guest, |scene| scene.chat.len() == 21)?;
    let scene = guest.scene(now());
    assert!(hears(&scene, "Red", "0") && hears(&scene, "Red", "types too fast to be heard"));
    Ok(())
}

#[test]
fn guests_are_told_when_the_host_stops() -> Result<(), Error> {
    let (host, [mut remote]) = host(0, ["Blue"]);
    let mut local = host.join("Red", now())?;
    until(|| Ok(idle(&mut remote)?.mine().is_some() & idle(&mut local)?.mine().is_some()))?;
    host.stop()?;
    for outcome in [idle_until(&mut remote, |_| false), idle_until(&mut local, |_| false)] {
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&DisconnectReason::ClosedByPeer));
    }
    Ok(())
}
