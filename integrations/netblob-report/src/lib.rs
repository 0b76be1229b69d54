//! Turns netblob's [traffic figures](netblob::traffic) into one HTML page: bandwidth over time, hints, the heaviest
//! fields, every bit by type, the connections, and the load of each over time.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let protocol = netblob::Protocol::builder().build()?;
//! let mut server = netblob::Server::new(&protocol, netblob::Config::default().record_traffic(true));
//! // Play for a while, then:
//! let traffic = server.traffic().expect("recording is on");
//! std::fs::write("traffic.html", netblob_report::html("Friday's playtest", &traffic))?;
//! # Ok(())
//! # }
//! ```
#![forbid(unsafe_code)]

mod chart;
mod load;
mod page;
mod palette;
mod stack;
mod tables;
mod units;

use netblob::traffic::Traffic;

/// The whole page. It has no scripts and loads nothing, so it can be mailed or attached to a ticket.
///
/// The title and all names are shown as text, whatever they hold.
pub fn html(title: &str, traffic: &Traffic) -> String {
    page::page(title, traffic).into_string()
}

#[cfg(doc)]
#[doc = include_str!("../guide.md")]
pub mod guide {}
