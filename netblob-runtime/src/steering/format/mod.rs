//! How input is spelled: `chain` goes to the server, and `report` comes back.

pub(super) mod chain;
pub(super) mod report;
