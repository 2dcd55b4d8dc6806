//! The stages of a pipeline.

use std::fmt;

use serde::{Deserialize, Serialize};

use isoshade_spirv::ExecutionModel;

macro_rules! stages {
    ($($stage:ident: $name:literal, $extension:literal, $($model:ident)|+;)*) => {
        /// A pipeline stage.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Stage {
            $($stage,)*
        }

        impl Stage {
            /// Each, with Amber's name for it.
            pub const NAMED: &[(&str, Self)] = &[$(($name, Self::$stage),)*];

            /// The stage of an execution model of Vulkan.
            pub fn of(model: ExecutionModel) -> Option<Self> {
                match model {
                    $($(ExecutionModel::$model)|+ => Some(Self::$stage),)*
                    _ => None,
                }
            }

            /// The extension by which glslang knows it.
            pub fn extension(self) -> &'static str {
                match self {
                    $(Self::$stage => $extension,)*
                }
            }
        }
    };
}

stages! {
    Vertex: "vertex", "vert", Vertex;
    Fragment: "fragment", "frag", Fragment;
    Compute: "compute", "comp", GLCompute;
    Geometry: "geometry", "geom", Geometry;
    TessellationControl: "tessellation_control", "tesc", TessellationControl;
    TessellationEvaluation: "tessellation_evaluation", "tese", TessellationEvaluation;
    Task: "task", "task", TaskEXT | TaskNV;
    Mesh: "mesh", "mesh", MeshEXT | MeshNV;
    RayGeneration: "ray_generation", "rgen", RayGenerationKHR;
    Intersection: "intersection", "rint", IntersectionKHR;
    AnyHit: "any_hit", "rahit", AnyHitKHR;
    ClosestHit: "closest_hit", "rchit", ClosestHitKHR;
    Miss: "miss", "rmiss", MissKHR;
    Callable: "callable", "rcall", CallableKHR;
}

impl Stage {
    /// Whether a scene can run it. A shader of another stage is in no pipeline, and is only compiled.
    pub fn is_run(self) -> bool {
        matches!(self, Self::Vertex | Self::Fragment | Self::Compute)
    }

    /// Whether Vulkan has it only from SPIR-V 1.4 on.
    pub fn is_recent(self) -> bool {
        self as usize >= Self::Task as usize
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMED[*self as usize].0)
    }
}
