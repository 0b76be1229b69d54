//! Messages: queued, split, sent, assembled and handed to the game.

mod frame;
mod handlers;
mod limits;
mod message;
mod options;
mod receive;
mod send;
mod stream;

pub use handlers::Handlers;
pub use message::{Blob, BlobError, Envelope, Progress};
pub use options::{SendOptions, Target, TargetKey};

pub(crate) use frame::Content;
pub(crate) use limits::Limits;
pub(crate) use message::Outgoing;
pub(crate) use receive::{Delivered, Receiver};
pub(crate) use send::{Attachment, Batch, Fence, Gate, Next, Position, QueueId, QueueKey, Sender, Source};
