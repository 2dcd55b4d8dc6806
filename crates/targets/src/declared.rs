//! A shader's resources as its source has declared them, by which they are found in a writer's text.

use isoshade_scene::interface::{DescriptorKind, Interface};
use isoshade_scene::{Slot, Text};
use isoshade_spirv::{Id, Op, Type};

/// A resource that an entry point uses.
#[derive(Clone, Debug)]
pub struct Declared {
    pub variable: Id,
    pub name: Option<String>,
    /// Push constants have none, and count as a uniform buffer.
    pub slot: Option<Slot>,
    pub kind: DescriptorKind,
    /// Whether it ends with an array whose length only a run tells.
    pub is_open: bool,
}

impl Declared {
    /// Its name; or else its id, as SPIRV-Cross spells that.
    pub fn spelling(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("_{}", self.variable.0))
    }
}

/// The resources of the shader that `text` was written for, in the order of their declarations.
pub fn resources(interface: &Interface, text: &Text) -> Vec<Declared> {
    let (module, definitions) = (interface.module, &interface.definitions);
    let declared = |variable: Id, slot, kind| {
        let name = module
            .all(Op::Name)
            .find(|it| it.id_at(0) == Some(variable))
            .map(|it| it.string_at(1).0);
        let last = match definitions.pointee(variable).and_then(|it| definitions.ty(it.1)) {
            Some(Type::Struct { members }) => members.last().and_then(|it| definitions.ty(*it)),
            _ => None,
        };
        let is_open = matches!(last, Some(Type::RuntimeArray { .. }));
        Declared { variable, name: name.filter(|it| !it.is_empty()), slot, kind, is_open }
    };
    let used = interface.descriptors().into_iter().filter(|it| it.is_used);
    let pushed = interface.push_constants().filter(|it| it.1).and_then(|_| {
        let is_pushed = |it: &Id| {
            definitions
                .pointee(*it)
                .is_some_and(|it| it.0 == isoshade_spirv::StorageClass::PushConstant)
        };
        module.all(Op::Variable).filter_map(|it| it.id).find(is_pushed)
    });
    let pushed = pushed.map(|it| declared(it, None, DescriptorKind::Uniform));
    let mut all =
        Vec::from_iter(used.map(|it| declared(it.variable, Some(it.slot), it.kind)).chain(pushed));
    all.sort_by_cached_key(|it| {
        let in_source = text.slots.iter().position(|slot| Some(*slot) == it.slot);
        (in_source, module.all(Op::Variable).position(|own| own.id == Some(it.variable)))
    });
    all
}

/// The one item of `all`, unless there are several.
pub fn only<T>(mut all: impl Iterator<Item = T>) -> Option<T> {
    all.next().filter(|_| all.next().is_none())
}
