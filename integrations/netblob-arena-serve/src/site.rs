//! Answers the browser's HTTP requests: the page's files, where the game is, and how it stands.

use std::fs;
use std::path::{Component, Path, PathBuf};

use netblob_arena::protocol::Ship;
use netblob_arena::{Door, Host};
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response};

pub(crate) struct Site {
    page: PathBuf,
    /// What a page needs to join.
    host: Value,
}

impl Site {
    pub(crate) fn new(page: PathBuf, door: &Door) -> Self {
        Self { page, host: json!({ "port": door.address().port(), "fingerprint": door.fingerprint().to_string() }) }
    }

    pub(crate) fn answer(&self, request: Request, host: &Host) {
        let path = match request.url().split('?').next().unwrap_or_default().trim_start_matches('/') {
            "" => "index.html",
            path => path,
        };
        let body = match path {
            "host.json" => Some(self.host.to_string().into()),
            "standing.json" => Some(standing(host).to_string().into()),
            _ => self.file(Path::new(path)),
        };
        let response = match body {
            Some(body) => Response::from_data(body).with_header(header("Content-Type", content_type(path))),
            None => Response::from_string("not found").with_status_code(404),
        };
        // A browser that has gone needs no answer.
        let _ = request.respond(response.with_header(header("Cache-Control", "no-store")));
    }

    fn file(&self, path: &Path) -> Option<Vec<u8>> {
        let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        stays_inside.then(|| fs::read(self.page.join(path)).ok())?
    }
}

fn standing(host: &Host) -> Value {
    let standing = host.standing();
    let ship = |Ship { name, position: [x, y], health, score, .. }: &Ship| json!({ "name": name, "x": x, "y": y, "health": health, "score": score });
    json!({ "tick": standing.tick.get(), "ships": Value::from_iter(standing.ships.iter().map(ship)) })
}

fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html",
        Some("js") => "text/javascript",
        Some("json") => "application/json",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    }
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).expect("both are ASCII")
}
