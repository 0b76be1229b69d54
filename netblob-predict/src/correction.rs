//! The report of a prediction that was wrong.

use std::fmt;

use netblob_core::ObjectId;
use netblob_runtime::Tick;
use netblob_runtime::input::Difference;

/// A prediction was wrong by more than a step. It prints as one line, with both values.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Correction {
    /// The object.
    pub object: ObjectId,
    /// The tick after which it was found wrong. The step that went wrong may be an earlier one.
    pub tick: Tick,
    /// The first field that was wrong, and its values.
    pub difference: Difference,
    /// What is known of the reason.
    pub cause: Cause,
}

/// Why a prediction was wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// An input did not reach the server in time, or a press was applied late. It is also the cause when the server's
    /// report on the input is lost or late, so that [`Cause::Server`] is certain.
    MissedInput,
    /// The server [teleported](netblob_runtime::Server::teleport) the object.
    Teleport,
    /// The server had every input. So something else acted on the object there, or the two ends' steps differ.
    Server,
    /// In [check mode](crate::Settings::check): the client's own step gave another result when it was run again.
    NotReproduced,
}

impl fmt::Display for Correction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at tick {}: {} ({})", self.object, self.tick, self.difference, self.cause)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MissedInput => "an input was missed",
            Self::Teleport => "it was teleported",
            Self::Server => "the server had every input",
            Self::NotReproduced => "the step gave another result when it was run again",
        })
    }
}
