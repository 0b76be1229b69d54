//! The pages that may connect.

use std::sync::Arc;

use url::Url;

use crate::error::SetupError;

/// Origins as a browser writes them: in lower case, and without the scheme's default port.
#[derive(Clone)]
pub(crate) struct Origins(Arc<[String]>);

impl Origins {
    pub(crate) fn parse(origins: &[String]) -> Result<Self, SetupError> {
        let parse = |origin: &String| normalize(origin).ok_or_else(|| SetupError::Origin(origin.clone()));
        origins.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn contains(&self, origin: &[u8]) -> bool {
        self.0.iter().any(|listed| listed.as_bytes() == origin)
    }
}

/// A path or a wildcard is refused, as it would promise a check that is not made.
fn normalize(origin: &str) -> Option<String> {
    let url = Url::parse(origin).ok()?;
    let normalized = url.origin().ascii_serialization();
    (url.as_str() == format!("{normalized}/") && !normalized.contains('*')).then_some(normalized)
}
