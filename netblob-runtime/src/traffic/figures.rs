//! The figures that a recording gives.

use std::cmp::Reverse;
use std::time::Duration;

use netblob_core::ConnectionId;

use super::hints::Hint;
use super::ledger::{Ledger, Tally};
use super::load_log::LoadSample;
use super::span::{Payer, Purpose};
use crate::registry::Registry;
use crate::stats::Stats;

/// Where the bits that a server or a client has sent went. It prints as a table.
///
/// Every bit is in exactly one [`Row`] of one [`Account`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Traffic {
    /// From the first packet to the last.
    pub duration: Duration,
    /// The time that each entry of an [`Account::timeline`] covers: half a second, and more in a long recording.
    pub interval: Duration,
    /// All connections together, heaviest first.
    pub accounts: Vec<Account>,
    /// The last 256 connections that ended, then the open ones.
    pub connections: Vec<ConnectionTraffic>,
    /// Declarations that do not suit the values seen.
    pub hints: Vec<Hint>,
}

impl Traffic {
    /// All the bits sent: eight times the bytes.
    pub fn bits(&self) -> u64 {
        self.accounts.iter().map(Account::bits).sum()
    }
}

/// What was sent on one connection.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConnectionTraffic {
    /// The client that it was sent to, or `None` for the server.
    pub id: Option<ConnectionId>,
    /// From its first packet to its last.
    pub duration: Duration,
    /// Its bytes, losses, resends, drops and baseline fallbacks.
    pub stats: Stats,
    /// Its bits, heaviest first.
    pub accounts: Vec<Account>,
    /// Its load over time, in at most 256 samples.
    pub load: Vec<LoadSample>,
}

/// The bits of one type, or of overhead that belongs to none.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Account {
    /// The type's name. That of overhead is in brackets.
    pub name: &'static str,
    /// Which of these it is.
    pub kind: AccountKind,
    /// What the bits were spent on, heaviest first.
    pub rows: Vec<Row>,
    /// The bits in each [`Traffic::interval`]. All timelines of one [`Traffic`] start and end together.
    pub timeline: Vec<u64>,
}

impl Account {
    /// The sum of its rows, which is also that of its timeline.
    pub fn bits(&self) -> u64 {
        self.rows.iter().map(|row| row.bits).sum()
    }
}

/// What an [`Account`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AccountKind {
    /// A replicated type.
    Object,
    /// A blob type.
    Blob,
    /// The packets themselves, or the splitting of objects.
    Overhead,
}

/// One field of a type, or one kind of overhead.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// The field's name, with dots if it is in a flattened struct. Overhead has a description, which may change.
    pub name: String,
    /// Whether these are the game's values. A blob that has no fields, such as an enum, has one such row, named `value`.
    pub is_field: bool,
    /// The bits sent.
    pub bits: u64,
    /// How many times it was sent.
    pub count: u64,
}

/// The accounts of a ledger that is part of `whole`.
pub(super) fn accounts(ledger: &Ledger, whole: &Ledger, registry: &Registry) -> Vec<Account> {
    let tallies: Vec<_> = ledger.tallies.iter().map(|(&(payer, purpose), tally)| (payer, purpose, tally)).collect();
    let account = |tallies: &[(Payer, Purpose, &Tally)]| {
        let payer = tallies[0].0;
        let mut rows: Vec<_> =
            tallies.iter().map(|&(_, purpose, tally)| row(payer, purpose, tally, registry)).collect();
        rows.sort_by_key(|row| Reverse(row.bits));
        let kind = match payer {
            Payer::Object(_) => AccountKind::Object,
            Payer::Blob(_) => AccountKind::Blob,
            Payer::Snapshots | Payer::Packets => AccountKind::Overhead,
        };
        Account { name: payer.name(registry), kind, rows, timeline: ledger.timeline(payer, whole) }
    };
    let mut accounts: Vec<_> = tallies.chunk_by(|a, b| a.0 == b.0).map(account).collect();
    accounts.sort_by_key(|account| Reverse(account.bits()));
    accounts
}

fn row(payer: Payer, purpose: Purpose, tally: &Tally, registry: &Registry) -> Row {
    let field = if let Purpose::Field(handle) = purpose { payer.field(handle, registry) } else { None };
    Row {
        name: field.map_or(purpose.label(), |(name, _)| name).to_owned(),
        is_field: matches!(purpose, Purpose::Field(_) | Purpose::Value),
        bits: tally.bits,
        count: tally.count,
    }
}
