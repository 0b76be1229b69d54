//! The prefix codes of a group's width, and of how far each lane's length drops below it.
//!
//! No table knows which axis is up. They were fitted to two recorded matches mixed with synthetic walkers and ships, and
//! flattened so that no symbol takes over eight bits. docs/performance.md shows that the fit does not flatter those matches.

use super::prefix_code::PrefixCode;

/// The symbols below this one are widths, or count down from an expected width. This one is followed by any width.
pub(super) const ANY_WIDTH: u32 = 24;
/// It precedes the width of a rotation that omits an unexpected component.
pub(super) const OTHER_OMITTED: u32 = 25;

/// For integers, coarse floats and long arrays, which mostly change by few steps.
pub(super) static COARSE: PrefixCode = PrefixCode::new("43344444555555556666777766");
/// For finely quantized floats.
pub(super) static FINE: PrefixCode = PrefixCode::new("75555555555554333456677766");
/// For a field whose prediction should be off by little more than rounding.
pub(super) static STEADY: PrefixCode = PrefixCode::new("22236777788888888888888886");
/// For a width that is known roughly.
pub(super) static RELATIVE: PrefixCode = PrefixCode::new("77654333345444578888888876");

/// The symbols below this one are drops. This one is a lane that is zero.
pub(super) const ZERO: u32 = 16;
/// It is followed by any length.
pub(super) const ANY_LENGTH: u32 = 17;

/// The codes of a lane's drop: while no lane of its group has had the full width, and after one has.
pub(super) type Drops = [PrefixCode; 2];

/// Nothing is known of the lane.
pub(super) static UNKNOWN_LANE: Drops = [PrefixCode::new("244444444455666747"), PrefixCode::new("233445567666555637")];
/// The lane's rate changed about as much as any.
pub(super) static BUSY_LANE: Drops = [PrefixCode::new("133445667778888868"), PrefixCode::new("222445667778888868")];
/// The lane's rate changed far less than another's.
pub(super) static QUIET_LANE: Drops = [PrefixCode::new("455443333445688848"), PrefixCode::new("333433346678888848")];
