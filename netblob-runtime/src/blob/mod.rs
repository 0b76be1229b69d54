//! Messages: queued, split, sent, assembled and handed to the game.

mod assembly;
mod batch;
mod frame;
mod handlers;
mod limits;
mod message;
mod options;
mod queue;
mod receiver;
mod section;
mod sender;
mod sequence;
mod split;
mod transmit;

pub use handlers::Handlers;
pub use message::{Blob, BlobError, Envelope, Progress};
pub use options::{SendOptions, Target, TargetKey};

pub(crate) use batch::Batch;
pub(crate) use frame::Content;
pub(crate) use limits::Limits;
pub(crate) use message::Outgoing;
pub(crate) use queue::QueueKey;
pub(crate) use receiver::{Delivered, Receiver};
pub(crate) use sender::{Barrier, Sender};
