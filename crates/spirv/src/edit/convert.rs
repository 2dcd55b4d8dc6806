//! From a module to an editor, and back.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::list::OrderedList;
use super::{Arg, Args, Editor, Ends, INDEXED_OPS, Inst, Node, Presence, Ty};
use crate::{Id, Instruction, Module, Op, Operand, Section, structure};

/// Why a module cannot be edited.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Uneditable {
    /// Nobody knows which ids such an instruction defines and uses.
    #[error("opcode {0} is outside the SPIR-V grammar that isoshade knows")]
    UnknownOpcode(u16),
    /// A group hides the decorations that decide whether an edit is safe.
    #[error("it uses decoration groups; `spirv-opt --flatten-decorations` removes them")]
    DecorationGroups,
    /// The module is not valid.
    #[error("instruction {instruction}: {cause}")]
    Malformed {
        /// Counted from 0.
        instruction: usize,
        /// What is wrong there.
        cause: String,
    },
}

impl Editor {
    /// Analyses `module`. Its instructions become the first nodes, in order.
    pub fn new(module: &Module) -> Result<Self, Uneditable> {
        if let Some(opcode) = module.unknown_opcode() {
            return Err(Uneditable::UnknownOpcode(opcode));
        }
        structure::check(module).map_err(|flaw| Uneditable::Malformed {
            instruction: flaw.instruction,
            cause: flaw.cause,
        })?;
        if module.all(Op::DecorationGroup).next().is_some() {
            return Err(Uneditable::DecorationGroups);
        }
        let mut editor = Self::unanalysed(module);
        let nodes = (0..module.instructions.len() as u32).map(Node);
        nodes.clone().for_each(|node| editor.link(node));
        editor.find_blocks(nodes.clone())?;
        for (node, inst) in nodes.zip(&module.instructions) {
            if inst.op == Op::ExtInstImport {
                match inst.string_at(0).0 == "GLSL.std.450" {
                    true => editor.glsl = Some(node),
                    false => editor.has_foreign_sets = true,
                }
            } else if inst.op.is_type() || inst.op.is_constant() {
                editor.learn_declaration(node);
            }
        }
        editor.analyse_flow();
        Ok(editor)
    }

    fn unanalysed(module: &Module) -> Self {
        let count = module.instructions.len() as u32;
        let markers = [0, 1, 2, 3, 4, 5].map(|at| Node(count + at));
        let [extensions, modes, names, annotations, globals, functions] = markers;
        let mut editor = Self {
            version: module.version,
            generator: module.generator,
            bound: module.bound,
            capabilities: Vec::new(),
            slots: Vec::with_capacity(2 * module.instructions.len()),
            layout: OrderedList::new(),
            ends: Ends { extensions, modes, names, annotations, globals, functions },
            by_op: vec![Vec::new(); INDEXED_OPS],
            declared: FxHashMap::default(),
            shapes: Default::default(),
            glsl: None,
            has_foreign_sets: false,
            blocks: Vec::new(),
            tour: OrderedList::new(),
            unsettled: Vec::new(),
        };
        let defined = module.instructions.iter().zip(0..);
        let mut nodes = FxHashMap::with_capacity_and_hasher(count as usize, FxBuildHasher);
        nodes.extend(defined.filter_map(|(inst, at)| Some((inst.id?, Node(at)))));
        for inst in &module.instructions {
            let args = inst.operands.iter().map(|operand| match *operand {
                Operand::Id(id) => Arg::Node(nodes[&id]),
                Operand::Word(word) => Arg::Word(word),
            });
            let ty = inst.ty.map(|ty| Ty(nodes[&ty]));
            let node = editor.allocate(Inst { op: inst.op, ty, args: args.collect() });
            editor.slots[node.index()].id = inst.id;
            editor.layout.push(node.0);
        }
        let sections = [
            Section::Extensions,
            Section::Modes,
            Section::Debug,
            Section::Annotations,
            Section::Globals,
            Section::Functions,
        ];
        let processed = module.instructions.iter().position(|it| it.op == Op::ModuleProcessed);
        for section in sections {
            let marker = editor.allocate(Inst { op: Op::Nop, ty: None, args: Args::new() });
            editor.slots[marker.index()].presence = Presence::Marker;
            match processed
                .filter(|_| section == Section::Debug)
                .unwrap_or(module.section_end(section)) as u32
            {
                end if end < count => editor.layout.insert_before(end, marker.0),
                _ => editor.layout.push(marker.0),
            }
        }
        editor
    }

    /// The module as it now is. Original ids are kept, and new ones follow them.
    pub fn to_module(&self) -> Module {
        let needed = self.needed();
        let order = std::iter::successors(self.layout.first(), |&at| self.layout.next(at));
        let order: Vec<_> = order.map(Node).filter(|node| needed[node.index()]).collect();
        let mut module = Module::new(self.version);
        (module.generator, module.bound) = (self.generator, self.bound);
        let mut ids = vec![None; self.slots.len()];
        for &node in &order {
            let slot = self.slot(node);
            let Inst { op, ty, .. } = slot.inst;
            let is_new = node > self.ends.functions;
            let yields = ty.is_some()
                || op.is_type()
                || matches!(op, Op::Label | Op::ExtInstImport | Op::String);
            ids[node.index()] = slot.id.or_else(|| (is_new && yields).then(|| module.fresh_id()));
        }
        let id = |node: Node| ids[node.index()].unwrap_or(Id(0));
        let written = order.iter().map(|&node| {
            let Inst { op, ty, args } = &self.slot(node).inst;
            let operands = args.iter().map(|arg| match *arg {
                Arg::Node(node) => Operand::Id(id(node)),
                Arg::Word(word) => Operand::Word(word),
            });
            let ty = ty.map(|ty| id(ty.0));
            Instruction { op: *op, ty, id: ids[node.index()], operands: operands.collect() }
        });
        let declare = |&it| Instruction::new(Op::Capability, [Operand::Word(it as u32)]);
        module.instructions = self.capabilities.iter().map(declare).chain(written).collect();
        module
    }

    /// For each node, whether it is to be written.
    fn needed(&self) -> Vec<bool> {
        let mut needed = vec![false; self.slots.len()];
        let mark = |needed: &mut [bool], inst: &Inst| {
            let inputs = inst.args.iter().filter_map(|arg| arg.node());
            inputs.chain(inst.ty.map(|ty| ty.0)).for_each(|node| needed[node.index()] = true);
        };
        let mut on_demand = Vec::new();
        for (at, slot) in self.slots.iter().enumerate() {
            match slot.presence {
                Presence::Written => {
                    needed[at] = true;
                    mark(&mut needed, &slot.inst);
                }
                Presence::OnDemand => on_demand.push(at),
                Presence::Marker | Presence::Removed => {}
            }
        }
        // A declaration is made of earlier ones.
        for &at in on_demand.iter().rev() {
            if needed[at] {
                mark(&mut needed, &self.slots[at].inst);
            }
        }
        needed
    }
}
