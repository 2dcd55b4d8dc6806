//! The built-in functions that view a `buffer` as another type.

use super::Checker;
use super::expression::observer;
use crate::error::{ensure, over_limit, refuse};
use crate::operation::concretise;
use crate::program::Operation;
use crate::syntax::{Expr, Handle};
use crate::types::{Length, Space, Type, View};
use crate::{ErrorKind, Feature, Phase, Result, Term};

/// The most scalars in a view, each of which takes instructions to load.
const MAX_SCALARS: u64 = 1 << 16;

/// Their names.
pub const FUNCTIONS: [&str; 3] = ["bufferLength", "bufferView", "bufferArrayView"];

impl Checker<'_> {
    /// A call of one of [`FUNCTIONS`].
    pub(super) fn buffer_call(
        &mut self,
        at: Handle,
        callee: &Expr,
        arguments: Vec<Term>,
    ) -> Result<Term> {
        let name = callee.name().map_or("", |it| it);
        let count = 1 + FUNCTIONS.iter().position(|it| *it == name).unwrap_or(0);
        let arguments = Vec::from_iter(arguments.into_iter().map(concretise));
        arguments.iter().for_each(observer(&mut self.program.facts));
        let (view, length) = match arguments.first().map(|it| &it.ty) {
            Some(Type::Pointer(view)) if let Type::Buffer(length) = view.store => {
                (View::clone(view), length)
            }
            _ => refuse!(at, "`{name}` takes a pointer to a `buffer`"),
        };
        let are_integers = arguments[1..].iter().all(|it| [Type::I32, Type::U32].contains(&it.ty));
        ensure!(
            arguments.len() == count && are_integers,
            at,
            "`{name}` takes a pointer and {} integers",
            count - 1
        );
        let store = match &callee.operands[..] {
            [] if count == 1 => {
                return Ok(Term::new(at, Type::U32, Operation::BufferLength, arguments));
            }
            [ty] if count > 1 => self.ty(ty)?,
            _ => refuse!(at, "`{name}` does not take this template list"),
        };
        let traits = store.traits();
        let is_fit = store.is_host_shareable()
            && !traits.has_atomic
            && (count == 2 || traits.has_runtime_length);
        ensure!(is_fit, at, "`{name}` cannot give {store}");
        if traits.scalars > MAX_SCALARS {
            return Err(over_limit(at, "the number of scalars in a view", MAX_SCALARS));
        }
        if traits.has_half {
            return Err(ErrorKind::Unsupported.at(at, "a view of `f16`s in a `buffer`"));
        }
        self.program.features.extend(
            (view.space == Space::Uniform && traits.is_dense)
                .then_some(Feature::StandardUniformLayout),
        );

        let known =
            |at: usize| arguments.get(at).and_then(|it| it.value.as_ref()).map(|it| it.int());
        let (start, stride) = store
            .runtime_array()
            .map_or((traits.size, 0), |(start, element)| (start.into(), element.stride()));
        let (least, offset) = (i128::from(start + stride), known(1).unwrap_or(0));
        let size = known(2).unwrap_or(least);
        let is_inside = !matches!(length, Length::Fixed(end) | Length::Override(end, _) if offset + size > end.into());
        let is_whole = size >= least && (size - i128::from(start)) % i128::from(stride.max(1)) == 0;
        if offset < 0 || offset % i128::from(traits.align) != 0 || !is_whole || !is_inside {
            let is_late = matches!(length, Length::Override(..))
                || arguments.iter().any(|it| it.phase == Phase::Override);
            let kind = if is_late { ErrorKind::Override } else { ErrorKind::Constant };
            return Err(kind.at(
                at,
                format!("this view of {store} is not aligned, or not inside its `buffer`"),
            ));
        }
        Ok(Term::new(at, Type::Pointer(View { store, ..view }.into()), Operation::View, arguments))
    }
}

/// `argument` as a pointer to a `buffer` that is no longer than its own, if `parameter` is that.
pub fn narrowed(argument: &Term, parameter: &Type) -> Option<Term> {
    let (Type::Pointer(own), Type::Pointer(wanted)) = (&argument.ty, parameter) else {
        return None;
    };
    let is_fit = match (&own.store, &wanted.store) {
        (Type::Buffer(Length::Fixed(own)), Type::Buffer(Length::Fixed(wanted))) => wanted < own,
        (Type::Buffer(own), Type::Buffer(Length::Runtime)) => *own != Length::Runtime,
        _ => false,
    };
    let is_fit = is_fit && (own.space, own.access) == (wanted.space, wanted.access);
    is_fit.then(|| {
        Term::new(argument.handle, parameter.clone(), Operation::View, vec![argument.clone()])
    })
}
