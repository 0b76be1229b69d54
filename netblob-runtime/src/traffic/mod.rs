//! Seeing the traffic: where the bits go, and what a packet says.
//!
//! With [`Config::record_traffic`](crate::Config::record_traffic) on, [`Server::traffic`](crate::Server::traffic) and
//! [`Client::traffic`](crate::Client::traffic) give a [`Traffic`], which prints as a table. An [`Inspector`] spells out
//! single packets.
//!
//! Both read finished packets with the parsers of the receiving side. So they show what is really on the wire, and cannot
//! change it.

mod display;
mod explain;
mod figures;
mod hints;
mod inspector;
mod ledger;
mod listener;
mod load_log;
mod recorder;
mod span;

pub use figures::{Account, AccountKind, ConnectionTraffic, Row, Traffic};
pub use hints::{Hint, HintKind};
pub use inspector::Inspector;
pub use load_log::LoadSample;

pub(crate) use recorder::{Recorder, Tap};
