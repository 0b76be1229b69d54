//! A server and three clients, each with its own thread and UDP socket. docs/sockets.md walks through it.
//!
//! Each client is given a player and says hello. When it has seen all three greetings it is ready, and when all are
//! ready the server sends them home.

mod guest;
mod host;
mod protocol;
mod socket;

use std::thread;
use std::time::Duration;

use host::Host;
use socket::Socket;

const NAMES: [&str; 3] = ["Ada", "Bo", "Cy"];
const FRAME: Duration = Duration::from_millis(16);

type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

fn main() -> Outcome {
    let socket = Socket::bind("127.0.0.1:0")?;
    let address = socket.address()?;
    // Anything can reach an open port. The server must go on.
    Socket::bind("127.0.0.1:0")?.send(address, b"not a netblob packet");

    let server = thread::spawn(move || Host::new(socket).run());
    let guests = NAMES.map(|name| thread::spawn(move || guest::play(name, address)));
    guests.into_iter().chain([server]).try_for_each(|thread| thread.join().expect("a thread panicked"))
}
