//! A small client in a page: it shows the server's countdown.

mod game;

use std::ops::ControlFlow;

use netblob::{Client, ClientEvent, Config};
use netblob_web::{Trust, WebClient};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use game::{Countdown, GAME};

#[wasm_bindgen]
extern "C" {
    /// The page defines this.
    fn show(text: &str);
}

/// Joins the server, and plays until the connection ends.
#[wasm_bindgen]
pub fn play(address: &str, fingerprint: &str, password: &str) -> Result<(), JsError> {
    let mut web = WebClient::connect(address, &Trust::fingerprint(fingerprint)?, password)?;
    let mut client = Client::new(&GAME, Config::default(), netblob_web::now());
    netblob_web::every_frame(move |frame| {
        if let Err(error) = web.receive(frame.now, &mut client) {
            show(&error.to_string());
            return ControlFlow::Break(());
        }
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Spawned { id, .. } | ClientEvent::Changed { id, .. } => {
                    let Some(Countdown { left }) = client.get(id) else { continue };
                    show(&left.to_string());
                }
                ClientEvent::Disconnected { reason, .. } => {
                    show(&reason.to_string());
                    return ControlFlow::Break(());
                }
                _ => {}
            }
        }
        client.tick(frame.now);
        web.send(&mut client);
        ControlFlow::Continue(())
    });
    Ok(())
}
