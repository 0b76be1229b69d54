//! A checked name for one field of an object.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Range;

use super::Replicated;

/// One field of `T`, or all those of a flattened struct. Make it with [`field!`](crate::field!).
pub struct Field<T> {
    start: usize,
    end: usize,
    object: PhantomData<fn() -> T>,
}

impl<T: Replicated> Field<T> {
    /// `_witness` reads the field, so that the compiler checks its name and its privacy.
    #[doc(hidden)]
    #[track_caller]
    pub const fn named(path: &[&str], _witness: fn(&T)) -> Self {
        let Some(Range { start, end }) = T::LAYOUT.find(path) else {
            panic!("this field is not sent on its own: it has `skip`, or is in a field without `flatten`");
        };
        Self { start, end, object: PhantomData }
    }
}

impl<T> Field<T> {
    #[doc(hidden)]
    pub const fn handles(self) -> Range<usize> {
        self.start..self.end
    }
}

impl<T> Clone for Field<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Field<T> {}

impl<T> PartialEq for Field<T> {
    fn eq(&self, other: &Self) -> bool {
        self.handles() == other.handles()
    }
}

impl<T> Eq for Field<T> {}

impl<T> fmt::Debug for Field<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Field").field(&self.handles()).finish()
    }
}

/// Names a [`Field`], checked at compile time: `field!(Player, health)`, or
/// `field!(Player, stats.armor)` in a flattened struct.
#[macro_export]
macro_rules! field {
    ($object:ty, $($name:tt).+ $(,)?) => {
        const {
            $crate::Field::<$object>::named(&[$(::core::stringify!($name)),+], |netblob_object| {
                $crate::__check_field_path!(netblob_object, $($name).+);
            })
        }
    };
}

/// Goes down a path of fields, and fails to type-check unless the last is sent on its own.
#[doc(hidden)]
#[macro_export]
macro_rules! __check_field_path {
    ($parent:expr, $name:tt) => {{
        #[allow(unused_imports)]
        use $crate::__generated::field_path::{self, Sent as _};
        let _ = $parent.$name;
        let probe = field_path::probe::<{ field_path::key(::core::stringify!($name)) }, _>($parent);
        field_path::require_sent(probe.role());
    }};
    ($parent:expr, $name:tt . $($rest:tt).+) => {{
        use $crate::__generated::field_path;
        field_path::require_flattened::<{ field_path::key(::core::stringify!($name)) }, _>($parent);
        $crate::__check_field_path!(&$parent.$name, $($rest).+);
    }};
}
