//! Rules for Bevy's own components.

use bevy_ecs::prelude::*;
use netblob::Replicated;

#[cfg(feature = "transform")]
pub use self::transform::NetTransform;
use super::{Conversion, Rule};
use crate::mapping::Mapped;

/// What is sent of a `ChildOf`.
#[derive(Replicated, Debug)]
#[net(name = "netblob_bevy::ChildOf")]
pub struct NetChildOf(#[net(with = Mapped)] Entity);

impl Conversion<ChildOf> for NetChildOf {
    fn from_component(child_of: &ChildOf) -> Self {
        Self(child_of.parent())
    }

    fn into_component(self) -> ChildOf {
        ChildOf(self.0)
    }
}

impl Rule<ChildOf, NetChildOf> {
    /// Replicates `ChildOf`, from which Bevy keeps `Children`.
    pub fn child_of() -> Self {
        Self::converted().relationship()
    }
}

#[cfg(feature = "transform")]
mod transform {
    use bevy_math::Quat;
    use bevy_transform::components::Transform;

    use super::{Conversion, Replicated, Rule};

    /// What is sent of a `Transform`: translation and scale in steps of 0.001, and the rotation to about 0.02°.
    #[derive(Replicated, Clone, Debug)]
    #[net(name = "netblob_bevy::Transform")]
    pub struct NetTransform {
        #[net(step = 0.001, interpolate)]
        translation: [f32; 3],
        #[net(rotation(bits = 14), interpolate)]
        rotation: [f32; 4],
        #[net(step = 0.001, interpolate)]
        scale: [f32; 3],
    }

    impl Conversion<Transform> for NetTransform {
        fn from_component(Transform { translation, rotation, scale }: &Transform) -> Self {
            Self { translation: translation.to_array(), rotation: rotation.to_array(), scale: scale.to_array() }
        }

        fn into_component(self) -> Transform {
            let rotation = Quat::from_array(self.rotation);
            Transform { translation: self.translation.into(), rotation, scale: self.scale.into() }
        }
    }

    impl Rule<Transform, NetTransform> {
        /// Replicates `Transform`, [interpolated in place](Rule::interpolated_in_place).
        pub fn transform() -> Self {
            Self::converted().interpolated_in_place()
        }
    }
}
