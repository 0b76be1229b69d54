//! The game without its window, over real sockets on loopback.

use std::thread::sleep;
use std::time::{Duration, Instant};

use netblob::DisconnectReason;
use netblob_arena::field::{SHIP_RADIUS, SIZE};
use netblob_arena::protocol::Controls;
use netblob_arena::{Error, Guest, Host, Weather};

fn host(bots: usize) -> Host {
    Host::start("127.0.0.1:0".parse().unwrap(), bots).unwrap()
}

fn join(host: &Host, name: &str) -> Guest {
    Guest::join(host.address(), host.fingerprint(), name).unwrap()
}

/// Plays until `done`, or until a connection ends. The first guest has the controls, and the others idle.
fn play(guests: &mut [Guest], controls: Controls, done: impl Fn(&[Guest]) -> bool) -> Result<(), Error> {
    let start = Instant::now();
    while !done(guests) {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting");
        for (at, guest) in guests.iter_mut().enumerate() {
            guest.update(if at == 0 { controls } else { Controls::default() })?;
        }
        sleep(Duration::from_millis(5));
    }
    Ok(())
}

fn idle(guests: &mut [Guest], done: impl Fn(&[Guest]) -> bool) -> Result<(), Error> {
    play(guests, Controls::default(), done)
}

fn hears(guest: &Guest, name: &str, text: &str) -> bool {
    guest.scene().chat.iter().any(|heard| heard.name == name && heard.text == text)
}

#[test]
fn players_see_each_other_fly_shoot_chat_and_leave_through_loss_and_delay() {
    let host = host(0);
    let mut guests = [join(&host, "Red"), join(&host, "Blue")];
    idle(&mut guests, |guests| guests.iter().all(|guest| guest.scene().ships.len() == 2)).unwrap();
    let weather = Weather { loss: 10, delay: Duration::from_millis(100) };
    guests[0].set_weather(weather);
    guests[0].say("hello\nthere").unwrap();

    let controls = Controls { thrust: [1.0, 1.0], aim: Some(-2.0), fire: true };
    let corner = (SIZE - SHIP_RADIUS).to_array();
    play(&mut guests, controls, |guests| {
        let scene = guests[1].scene();
        let cornered = scene.ships.iter().any(|seen| !seen.mine && seen.ship.position == corner);
        let has_landed = scene.landed.iter().any(|bolt| bolt.flight.is_some());
        cornered && !scene.bolts.is_empty() && has_landed && hears(&guests[1], "Red", "hello there")
    })
    .unwrap();
    idle(&mut guests, |guests| guests[0].scene().stats.packets_lost > 0).unwrap();
    assert!(
        guests[0].scene().meter.history().any(|rates| rates.down > 0.0 && rates.wire > rates.down && rates.up > 0.0)
    );

    let [red, blue] = guests;
    blue.leave();
    idle(&mut [red], |guests| guests[0].scene().ships.len() == 1 && hears(&guests[0], "Blue", "leaves")).unwrap();
}

#[test]
fn bots_wreck_each_other_and_score() {
    let host = host(Host::MAX_BOTS);
    let mut guests = [join(&host, "Red")];
    idle(&mut guests, |guests| guests[0].scene().ships.iter().any(|seen| seen.ship.score > 0)).unwrap();
    assert_eq!(guests[0].scene().ships.len(), Host::MAX_BOTS + 1);
}

#[test]
fn a_taken_or_unfit_name_is_refused_with_the_reason() {
    let host = host(1);
    for (name, reason) in [("Vega", "taken"), (" ", "1 to 16 bytes"), ("a name that goes on and on", "1 to 16 bytes")] {
        let error = idle(&mut [join(&host, name)], |_| false).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn a_flood_of_chat_is_held_back() {
    let host = host(0);
    let mut guests = [join(&host, "Red")];
    (0..20).for_each(|line| guests[0].say(&line.to_string()).unwrap());
    idle(&mut guests, |guests| guests[0].scene().chat.len() == 21).unwrap();
    assert!(hears(&guests[0], "Red", "0") && hears(&guests[0], "Red", "types too fast to be heard"));
}

#[test]
fn guests_are_told_when_the_host_stops() {
    let host = host(0);
    let mut guests = [join(&host, "Red")];
    idle(&mut guests, |guests| guests[0].scene().mine().is_some()).unwrap();
    host.stop().unwrap();
    assert_eq!(idle(&mut guests, |_| false).unwrap_err().downcast_ref(), Some(&DisconnectReason::ClosedByPeer));
}
