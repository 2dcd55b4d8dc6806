//! From a name such as `lights[2].colour` to the scalars of a block that it stands for.

use rustc_hash::FxHashMap;

use isoshade_spirv::{Definitions, Id, Module, Op, Type};

/// What a module calls its ids and members, and how many scalars its types have.
pub struct Names {
    names: FxHashMap<(Id, Option<u32>), String>,
    counts: FxHashMap<Id, Count>,
}

/// A number of scalars.
#[derive(Clone, Copy, Debug, Default)]
pub struct Count {
    /// Those outside a runtime array.
    pub fixed: usize,
    /// Those in each element of the runtime array, if there is one.
    pub per_element: usize,
}

/// Some of the scalars of a block, which follow each other in the order of their declaration.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub first: usize,
    pub count: Count,
}

impl Names {
    pub fn of(module: &Module) -> Self {
        let defs = Definitions::of(module);
        let mut this = Self { names: FxHashMap::default(), counts: FxHashMap::default() };
        for inst in &module.instructions {
            match (inst.op, inst.id_at(0)) {
                (Op::Name, Some(id)) => _ = this.names.insert((id, None), inst.string_at(1).0),
                (Op::MemberName, Some(id)) => {
                    this.names.insert((id, inst.word_at(1)), inst.string_at(2).0);
                }
                _ => this.counts.extend(inst.id.and_then(|id| Some((id, this.sum(&defs, id)?)))),
            }
        }
        this
    }

    /// The name of `id`, which may be empty.
    pub fn id(&self, id: Id) -> &str {
        self.names.get(&(id, None)).map_or("", String::as_str)
    }

    /// Whether the members of the structure `ty` have names.
    pub fn has_members(&self, ty: Id) -> bool {
        self.names.contains_key(&(ty, Some(0)))
    }

    /// The part of a block of the type `ty` that `path` leads to. A structure of one member, as
    /// compilers wrap around what they were given, need not be mentioned.
    pub fn find(&self, defs: &Definitions, mut ty: Id, mut path: &[&str]) -> Option<Span> {
        let mut first = 0usize;
        while let Some((&step, rest)) = path.split_first() {
            let skipped = match defs.ty(ty)? {
                Type::Struct { members } => {
                    let name = |at: usize| self.names.get(&(ty, Some(at as u32)));
                    let found = (0..members.len())
                        .find(|&at| name(at).is_some_and(|it| is_spelling(it, step)));
                    let at = found.or((members.len() == 1).then_some(0))?;
                    (ty, path) = (members[at], if found.is_some() { rest } else { path });
                    members[..at]
                        .iter()
                        .map(|&it| self.count(it).fixed)
                        .fold(0, usize::saturating_add)
                }
                _ => {
                    let (element, length) = elements(defs, ty)?;
                    let index =
                        step.parse().ok().filter(|&at| length.is_none_or(|end| at < end))?;
                    (ty, path) = (element, rest);
                    self.count(element).fixed.saturating_mul(index)
                }
            };
            first = first.saturating_add(skipped);
        }
        Some(Span { first, count: self.count(ty) })
    }

    fn count(&self, ty: Id) -> Count {
        self.counts.get(&ty).copied().unwrap_or_default()
    }

    /// The count of a type, from those of its parts.
    fn sum(&self, defs: &Definitions, ty: Id) -> Option<Count> {
        Some(match defs.ty(ty)? {
            Type::Scalar(_) => Count { fixed: 1, per_element: 0 },
            Type::Struct { members } => Count {
                fixed: members
                    .iter()
                    .map(|&it| self.count(it).fixed)
                    .fold(0, usize::saturating_add),
                per_element: self.count(*members.last()?).per_element,
            },
            _ => {
                let (element, length) = elements(defs, ty)?;
                let each = self.count(element).fixed;
                let per_element = if length.is_none() { each } else { 0 };
                Count { fixed: each.saturating_mul(length.unwrap_or(0)), per_element }
            }
        })
    }
}

/// Whether a module's `name` is what the user calls `wanted`. A translator adds `_` to a name that
/// is taken in its own language.
pub fn is_spelling(name: &str, wanted: &str) -> bool {
    !name.is_empty() && name.strip_prefix(wanted).is_some_and(|rest| matches!(rest, "" | "_"))
}

/// The steps of a name: `a[2].b` has `a`, `2` and `b`.
pub fn steps(name: &str) -> Vec<&str> {
    name.split(['.', '[', ']']).filter(|step| !step.is_empty()).collect()
}

/// The element of what can be indexed, and their number unless it is a runtime array.
fn elements(defs: &Definitions, ty: Id) -> Option<(Id, Option<usize>)> {
    Some(match *defs.ty(ty)? {
        Type::Vector { component: element, count } | Type::Matrix { column: element, count } => {
            (element, Some(count as usize))
        }
        Type::Array { element, length } => (element, Some(defs.length(length)? as usize)),
        Type::RuntimeArray { element } => (element, None),
        _ => return None,
    })
}
