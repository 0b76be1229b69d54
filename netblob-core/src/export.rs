//! Values that each connection spells its own way: references and interned names.

use alloc::sync::Arc;
use core::fmt;

use crate::error::{EncodeError, EncodeErrorKind};
use crate::ids::ObjectId;

/// A reference to a replicated object, to be sent in a blob or a field.
///
/// A receiver that may not see the object gets the default, which has no ID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NetRef(Option<ObjectId>);

impl NetRef {
    /// The object, unless the reference was withheld.
    pub const fn id(self) -> Option<ObjectId> {
        self.0
    }
}

impl From<ObjectId> for NetRef {
    fn from(id: ObjectId) -> Self {
        Self(Some(id))
    }
}

impl fmt::Display for NetRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(id) => id.fmt(f),
            None => f.write_str("no object"),
        }
    }
}

/// A short string that recurs, such as an asset's path. A connection spells it out only until
/// the other end has it. Cloning is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NetName(Arc<str>);

impl NetName {
    /// The greatest length of a name, in bytes.
    pub const MAX_LEN: usize = 255;

    /// The name with this text.
    ///
    /// # Errors
    ///
    /// If the text is longer than [`MAX_LEN`](Self::MAX_LEN).
    pub fn new(text: &str) -> Result<Self, EncodeError> {
        let (len, max) = (text.len(), Self::MAX_LEN);
        if len > max {
            return Err(EncodeError::from(EncodeErrorKind::TooLong { len, max }).at("NetName"));
        }
        Ok(Self(text.into()))
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for NetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A value that travels beside the shared bits, so that each connection can write its own form.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Export {
    /// A reference to an object.
    Ref(NetRef),
    /// An interned name.
    Name(NetName),
}
