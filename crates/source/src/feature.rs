//! The parts of WGSL that a compiler may lack.

macro_rules! features {
    ($($feature:ident $name:literal $declarations:literal $body:literal,)*) => {
        /// An extension of WGSL, or a part of the language that compilers gained late.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Feature {
            $(#[doc = $name] $feature,)*
        }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Self] = &[$(Self::$feature,)*];

            /// The name of the extension, or words for the part of the language.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$feature => $name,)*
                }
            }

            /// The plainest compute shader that has `feature`, or that has none.
            pub fn witness(feature: Option<Self>) -> String {
                let (declarations, body) = match feature {
                    $(Some(Self::$feature) => ($declarations, $body),)*
                    None => ("", ""),
                };
                format!(
                    "{declarations}\n@group(0) @binding(0) var<storage, read_write> out: array<u32, 4>;\n\
                     @compute @workgroup_size(1) fn main() {{ out[0] = 1u; {body} }}\n"
                )
            }
        }
    };
}

features! {
    F16 "f16" "enable f16;" "out[1] = u32(f16(out[1]) * 2.0h);",
    Subgroups "subgroups" "enable subgroups;" "out[1] = subgroupMin(2u);",
    ClipDistances "clip_distances" "enable clip_distances;" "",
    DualSourceBlending "dual_source_blending" "enable dual_source_blending;" "",
    PrimitiveIndex "primitive_index" "enable primitive_index;" "",
    LongNumbers "numbers of 64 bits" "" "out[1] = u32(u64(out[1]) + 1lu);",
    ReadableStorageTextures "readonly_and_readwrite_storage_textures"
        "@group(0) @binding(1) var image: texture_storage_2d<r32uint, read_write>;"
        "out[1] = textureLoad(image, vec2<i32>(0i, 0i)).x; textureBarrier();",
    PackedIntegers "packed_4x8_integer_dot_product" ""
        "out[1] = dot4U8Packed(out[1], pack4xU8Clamp(unpack4xU8(out[2])));",
    PointerParameters "unrestricted_pointer_parameters"
        "fn put(p: ptr<storage, u32, read_write>) { *p = 2u; }" "put(&out[1]);",
    PointerAccess "pointer_composite_access" "" "let p = &out; p[1] = 2u;",
    StandardUniformLayout "uniform_buffer_standard_layout"
        "@group(0) @binding(1) var<uniform> given: array<u32, 4>;" "out[1] = given[1];",
    DepthTextures "depth textures and comparison"
        "@group(0) @binding(1) var image: texture_depth_2d; @group(0) @binding(2) var compares: sampler_comparison;"
        "out[1] = u32(textureSampleCompareLevel(image, compares, vec2<f32>(0.0625f), 0.5f));",
    MultisampledTextures "multisampled textures" "@group(0) @binding(1) var image: texture_multisampled_2d<u32>;"
        "out[1] = textureLoad(image, vec2<i32>(0i, 0i), 0i).x;",
    TextureLevels "levels of detail" "@group(0) @binding(1) var image: texture_2d<u32>;"
        "out[1] = textureLoad(image, vec2<i32>(0i, 0i), 1i).x;",
    SubgroupId "subgroup_id" "requires subgroup_id;" "",
    SubgroupUniformity "subgroup_uniformity" "requires subgroup_uniformity;" "",
    TextureLet "texture_and_sampler_let" "@group(0) @binding(1) var image: texture_2d<u32>;"
        "let same = image; out[1] = textureDimensions(same).x;",
    MoreTexelFormats "texture_formats_tier1" "requires texture_formats_tier1;" "",
    LinearIndexing "linear_indexing" "requires linear_indexing;" "",
    Immediates "immediate_address_space" "var<immediate> given: u32;" "out[1] = given;",
    FragmentDepth "fragment_depth" "requires fragment_depth;" "",
    BindingArrays "sized_binding_array"
        "@group(0) @binding(1) var images: binding_array<texture_2d<u32>, 2>;" "",
    BufferView "buffer_view" "@group(0) @binding(1) var<storage> given: buffer;" "out[1] = bufferLength(&given);",
    SwizzleAssignment "swizzle_assignment" ""
        "var v = vec3<u32>(); v.zx = vec2<u32>(1u, 2u); out[1] = v.x;",
    NagaBindingArrays "wgpu_binding_array"
        "enable wgpu_binding_array; @group(1) @binding(0) var images: binding_array<texture_2d<u32>, 2>;"
        "out[1] = textureLoad(images[out[2] & 1u], vec2<i32>(0i, 0i), 0i).x;",
    OpenBindingArrays "a `binding_array` with no length"
        "enable wgpu_binding_array; @group(1) @binding(0) var images: binding_array<texture_2d<u32>>;"
        "out[1] = textureLoad(images[out[2] & 1u], vec2<i32>(0i, 0i), 0i).x;",
    SplitFloats "`frexp` and `modf`" "" "out[1] = u32(modf(f32(out[1])).whole);",
    Atomics "atomic operations" "@group(0) @binding(1) var<storage, read_write> sum: atomic<u32>;"
        "out[1] = atomicAdd(&sum, 1u);",
    FloatAtomics "`atomic<f32>`" "@group(0) @binding(1) var<storage, read_write> sum: atomic<f32>;"
        "out[1] = u32(atomicAdd(&sum, 1.0f));",
    VertexStorage "writable storage in a vertex shader"
        "@vertex fn other() -> @builtin(position) vec4<f32> { return vec4<f32>(f32(out[0])); }" "",
    GreatestDecimal "a decimal that is rounded down to the greatest `f32`" "" "let most = 3.4028235e38f;",
    Requires "the directive `requires`" "requires packed_4x8_integer_dot_product;" "",
    Diagnostics "diagnostic filters" "diagnostic(off, derivative_uniformity);" "",
    StatementAttributes "attributes of statements" ""
        "@diagnostic(off, derivative_uniformity) { out[1] = 2u; }",
    Overrides "overrides" "override amount: u32 = 2u;" "out[1] = amount;",
    Assertions "`const_assert`" "const_assert 1u < 2u;" "",
    MustUse "`@must_use`" "@must_use fn two() -> u32 { return 2u; }" "out[1] = two();",
    LocalConstants "`const` in a function" "" "const two = 2u; out[1] = two;",
    AbstractConstants "constants of abstract types" "const two = 2;" "out[1] = out[1] + two;",
    AbstractArguments "automatic conversion of arguments and results"
        "fn two(x: u32) -> u32 { return 2; }" "out[1] = two(1) + min(out[2], 3); out[3] = 4;",
}

impl Feature {
    /// The feature that `enable` turns on by this name.
    pub(crate) fn enabled_by(name: &str) -> Option<Self> {
        use Feature::*;
        match name {
            "wgpu_f64" => Some(LongNumbers),
            _ => [
                F16,
                Subgroups,
                ClipDistances,
                DualSourceBlending,
                PrimitiveIndex,
                NagaBindingArrays,
            ]
            .into_iter()
            .find(|it| it.name() == name),
        }
    }

    /// The language extension of this name.
    pub(crate) fn required_by(name: &str) -> Option<Self> {
        let extensions = Self::ReadableStorageTextures..=Self::SwizzleAssignment;
        Self::ALL.iter().copied().find(|it| extensions.contains(it) && it.name() == name)
    }
}
