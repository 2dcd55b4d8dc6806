//! WGSL, through naga.

use std::sync::LazyLock;

use naga::back::{PipelineConstants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use regex::Regex;
use rustc_hash::FxHashSet;

use super::compilation::{Compilation, Compiled, Compiler, OUTPUT};
use super::{FrontEndFault, Place, Problem};
use crate::Channel;
use crate::reflect::given::Given;
use isoshade_spirv::text::TextError;
use isoshade_spirv::{Binary, Decoration, Definitions, Id, Module, Op, StorageClass};

/// The most operators in a statement, and the most `else`s in a function.
const MAX_CHAIN: usize = 4096;

/// One module for each entry point. An `override` has the value that is `given`, or its own, or 1.
pub fn compile(source: &str, given: &Given) -> Result<Compiled, Problem> {
    check_chains(source)?;
    let by = compilation(source);
    // naga is built with its assertions on, and is not free of faults.
    let outcome = isoshade_tools::sheltered(|| isoshade_tools::catch(|| translate(source, given)))
        .map_err(|error| Problem::Environment(format!("cannot start a thread: {error}")))?;
    match outcome.unwrap_or_else(|| Err(Default::default())) {
        Ok(modules) => Ok(Compiled { modules: modules?, by }),
        Err(panic) => Err(by.failed(FrontEndFault::Crash, &panic.to_string(), &panic.to_string())),
    }
}

/// naga, on `source`.
pub fn compilation(source: &str) -> Compilation {
    let command = format!(
        "naga --spirv-version 1.3 --keep-coordinate-space --index-bounds-check-policy Restrict \
         input.wgsl {OUTPUT}"
    );
    let input = ("input.wgsl".to_owned(), source.to_owned());
    Compilation { compiler: Compiler::Naga, command, input }
}

fn check_chains(source: &str) -> Result<(), Problem> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"//.*|(?-u:\b(?:fn|else)\b)|[;{}]|[[:word:])\]]\s*(?:[-+*%&|^<>\[]|/[^/]|\.[[:alpha:]])";
        isoshade_tools::pattern(pattern)
    });
    let (mut operators, mut branches) = (0, 0);
    for link in LINK.find_iter(source) {
        match link.as_str() {
            "fn" => branches = 0,
            "else" => branches += 1,
            ";" | "{" | "}" => operators = 0,
            other => operators += usize::from(!other.starts_with("//")),
        }
        if operators.max(branches) > MAX_CHAIN {
            let cause =
                format!("a chain of operators or of `else`s is over the limit of {MAX_CHAIN}");
            return Err(TextError::at(source, link.start(), cause).into());
        }
    }
    Ok(())
}

fn translate(source: &str, given: &Given) -> Result<Vec<Binary>, Problem> {
    let invalid = |at: Option<naga::SourceLocation>, cause: String| {
        let place = |at: naga::SourceLocation| {
            Place::Line(at.line_number as usize, Some(at.line_position as usize))
        };
        Problem::Invalid { place: at.map_or(Place::Whole, place), cause }
    };
    let module = naga::front::wgsl::parse_str(source)
        .map_err(|error| invalid(error.location(source), error.message().to_owned()))?;
    let info = (Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module))
        .map_err(|error| invalid(error.location(source), isoshade_tools::causes(&error)))?;
    super::check_entry_count(module.entry_points.len())?;
    let constants = overrides(&module, given).map_err(Problem::invalid)?;
    let labels = match given.settings[..] {
        [] => spv::WriterFlags::empty(),
        _ => spv::WriterFlags::LABEL_VARYINGS,
    };
    let options = spv::Options {
        lang_version: (1, 3),
        // Positions are left as they are: a scene has Vulkan's coordinates.
        flags: spv::WriterFlags::DEBUG | labels,
        // WGSL has no undefined behaviour, and neither should its translation.
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: BoundsCheckPolicy::Restrict,
            image_load: BoundsCheckPolicy::Restrict,
            binding_array: BoundsCheckPolicy::Unchecked,
        },
        force_loop_bounding: false,
        ..spv::Options::default()
    };
    let unsupported = |error: &dyn std::error::Error| {
        Problem::Unsupported(format!(
            "WGSL that naga cannot translate: {}",
            isoshade_tools::causes(error)
        ))
    };
    let translate_entry = |entry: &naga::EntryPoint| {
        let (stage, name) = (entry.stage, entry.name.as_str());
        let (module, info) = naga::back::pipeline_constants::process_overrides(
            &module,
            &info,
            Some((stage, name)),
            &constants,
        )
        .map_err(|error| unsupported(&error))?;
        let only = spv::PipelineOptions { shader_stage: stage, entry_point: name.to_owned() };
        let words = spv::write_vec(&module, &info, &options, Some(&only));
        let module = Binary::from(words.map_err(|error| unsupported(&error))?).decode();
        let mut module = module.map_err(|error| {
            compilation(source).failed(FrontEndFault::InvalidOutput, &error.cause, "")
        })?;
        drop_workgroup_layout(&mut module);
        module.make_buffers_coherent();
        Ok(module.encode())
    };
    module.entry_points.iter().map(translate_entry).collect()
}

fn overrides(module: &naga::Module, given: &Given) -> Result<PipelineConstants, String> {
    let mut constants = PipelineConstants::default();
    for (_, constant) in module.overrides.iter() {
        let name = constant.name.as_deref().unwrap_or_default();
        let value = match given.named(&[name]) {
            Some(setting) => setting.numbers(&[Channel::Float(64)], 1)?[0].into(),
            None if constant.init.is_none() => 1.0,
            None => continue,
        };
        constants.insert(constant.id.map_or_else(|| name.to_owned(), |id| id.to_string()), value);
    }
    Ok(constants)
}

/// naga gives every type an explicit layout, which Vulkan forbids in workgroup memory. A type that a
/// buffer has too must keep it.
pub fn drop_workgroup_layout(module: &mut Module) {
    let defs = Definitions::of(module);
    let types_in = |classes: &[StorageClass]| {
        let variables = module.all(Op::Variable).filter_map(|inst| defs.pointee(inst.id?));
        let mut pending: Vec<Id> =
            variables.filter(|(class, _)| classes.contains(class)).map(|(_, ty)| ty).collect();
        let mut all = FxHashSet::default();
        while let Some(ty) = pending.pop() {
            if all.insert(ty) {
                pending.extend(defs.get(ty).into_iter().flat_map(|inst| inst.operand_ids()));
            }
        }
        all
    };
    let buffers = [StorageClass::Uniform, StorageClass::StorageBuffer, StorageClass::PushConstant];
    let plain = &types_in(&[StorageClass::Workgroup]) - &types_in(&buffers);
    module.instructions.retain(|inst| {
        let is_layout = inst.op == Op::MemberDecorate
            || inst.op == Op::Decorate && inst.word_at(1) == Some(Decoration::ArrayStride as u32);
        !(is_layout && inst.id_at(0).is_some_and(|ty| plain.contains(&ty)))
    });
}

#[cfg(test)]
mod tests {
    use isoshade_spirv::text::disassemble;

    #[test]
    fn only_buffers_have_an_explicit_layout() {
        let source = "var<workgroup> tile: array<vec4u, 4>;
            @group(0) @binding(0) var<storage, read_write> out: array<u32, 8>;
            @compute @workgroup_size(1) fn main() { out[0] = tile[1].x; }";
        let compiled = super::compile(source, &Default::default()).unwrap();
        let text = disassemble(&compiled.modules[0].decode().unwrap());
        assert!(text.contains("ArrayStride 4\n") && !text.contains("ArrayStride 16"), "{text}");
    }
}
