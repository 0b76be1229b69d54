//! The server of the countdown. It takes the page's origin as its argument, and ends when the count does.

mod game;

use std::error::Error;
use std::thread;
use std::time::{Duration, Instant};

use netblob::{Config, Server};
use netblob_quic::{Identity, QuicServer, ServerOptions};

use game::{Countdown, GAME};

/// How long it waits for a player.
const PATIENCE: Duration = Duration::from_secs(300);

fn main() -> Result<(), Box<dyn Error>> {
    let origin = std::env::args().nth(1).unwrap_or_else(|| "http://127.0.0.1:8080".into());
    let identity = Identity::self_signed_for_browsers()?;
    let options = ServerOptions::default().allow_origins([&origin]);
    let mut quic = QuicServer::bind("127.0.0.1:0", &identity, options)?;
    println!("{origin}/?server={}&fingerprint={}&password=sesame", quic.local_addr(), identity.fingerprint());

    let start = Instant::now();
    let mut server = Server::new(&GAME, Config::default());
    let mut countdown = Countdown { left: 100 };
    let object = server.spawn(&countdown)?;
    while countdown.left > 0 && start.elapsed() < PATIENCE {
        let now = start.elapsed();
        quic.receive(now, &mut server)?;
        while let Some(request) = quic.poll_request() {
            if request.token() != b"sesame" {
                quic.refuse(request, "wrong password");
            } else if let Ok(id) = quic.accept(request, now, &mut server) {
                println!("{id} joins");
            }
        }
        while server.poll_event().is_some() {}
        if server.connections().count() > 0 {
            countdown.left -= 1;
        }
        server.sync(object, &countdown)?;
        server.tick(now);
        quic.send(&mut server);
        thread::sleep(Duration::from_millis(33));
    }
    quic.shutdown(&mut server);
    Ok(())
}
