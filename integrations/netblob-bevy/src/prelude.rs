//! All that a game usually names, for `use netblob_bevy::prelude::*`.

pub use netblob::{NetBlob, Replicated};

pub use crate::conditions::{has_authority, is_connected, is_guest, is_playing};
pub use crate::host::HostLink;
pub use crate::mapping::{Mapped, SharedId};
pub use crate::matches::{ClientReady, LoadMap, Spectates};
pub use crate::predict::{
    Corrected, FixedTick, Pawn, Predicted, PredictedSpawn, Rewound, Simulated, TickInput, is_replaying,
};
pub use crate::priority::PriorityFor;
pub use crate::rule::{Conversion, Rule};
pub use crate::scene::{Departing, FromScene, InScene};
#[cfg(feature = "state")]
pub use crate::state::{ClientState, ServerState};
pub use crate::{
    AcceptClients, Audiences, ClientConnected, ClientDisconnected, ClientLink, ClientPlugin, Connected, Departed,
    Disconnected, EndReason, FromClient, FromServer, Groups, Interpolated, NetApp, NetClient, NetError, NetPriority,
    NetRelevancy, NetServer, NetSystems, NetUpdateRate, Notified, Owned, OwnedBy, Replica, Replicate, Resolved,
    ServerLink, ServerPlugin, ShownTo, Synced, ToClients, ToServer, Viewpoints,
};
