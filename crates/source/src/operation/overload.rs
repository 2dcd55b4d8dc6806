//! Choosing among overloads.

use smallvec::SmallVec;

use super::Callee;
use crate::error::refuse;
use crate::syntax::Handle;
use crate::types::{Scalar, Type};
use crate::{Phase, Result, Term};

/// One overload, written as in `iuf: Tn T -> Tn`.
///
/// Before the colon is what `T` may be: `b` for `bool`; `i`, `u` and `f` for signed, unsigned and float
/// types; `I` and `F` for the concrete ones alone; `s` for `f32`.
///
/// A type is a letter for its scalar, and then its shape. The scalar is `T`; `B`, `S`, `U` or `F` for
/// `bool`, `i32`, `u32` or `f32`; `I` for either integer; or `E` for the exponent of a `T`. The shape is
/// nothing for a scalar, `x` for a scalar or a vector, one count for a vector, and two for a matrix. A
/// count is a digit, or one of `n`, `c`, `r` and `k`.
#[derive(Debug)]
pub struct Overload {
    classes: String,
    parameters: Vec<Pattern>,
    result: Pattern,
}

#[derive(Debug)]
struct Pattern {
    scalar: u8,
    counts: Vec<u8>,
}

/// The value of each letter that is a count; 0 while it is unknown.
#[derive(Default)]
struct Counts([u8; 26]);

/// The types of an overload's parameters.
pub type Parameters = SmallVec<[Type; 4]>;

impl Counts {
    fn slot(&mut self, letter: u8) -> &mut u8 {
        &mut self.0[usize::from(letter - b'a')]
    }

    /// Whether `letter` can be `count`, which it then is.
    fn bind(&mut self, letter: u8, count: u8) -> bool {
        if letter.is_ascii_digit() {
            return letter - b'0' == count;
        }
        let old = std::mem::replace(self.slot(letter), count);
        (old == 0 || old == count) && (count > 1 || letter == b'x')
    }

    fn get(&mut self, letter: u8) -> u8 {
        if letter.is_ascii_digit() { letter - b'0' } else { *self.slot(letter) }
    }
}

impl Pattern {
    fn new(text: &str) -> Self {
        Self { scalar: text.as_bytes()[0], counts: text.as_bytes()[1..].to_vec() }
    }

    /// The scalar of `ty`, if that has this shape.
    fn bind(&self, ty: &Type, counts: &mut Counts) -> Option<Scalar> {
        let fits = match (&self.counts[..], ty) {
            ([], Type::Scalar(_)) => true,
            (&[letter], _) => counts.bind(letter, ty.lanes()?.1),
            (&[first, second], &Type::Matrix { columns, rows, .. }) => {
                counts.bind(first, columns) && counts.bind(second, rows)
            }
            _ => false,
        };
        ty.scalar().filter(|_| fits)
    }

    /// Its scalar, where `T` is `generic` and the argument's own is `given`.
    fn scalar(&self, generic: Scalar, given: Scalar) -> Scalar {
        match self.scalar {
            b'T' => generic,
            b'B' => Scalar::Bool,
            b'F' => Scalar::F32,
            b'U' => Scalar::U32,
            b'I' if given == Scalar::U32 => given,
            b'E' if generic.is_abstract() => Scalar::AbstractInt,
            _ => Scalar::I32,
        }
    }

    fn ty(&self, scalar: Scalar, counts: &mut Counts) -> Type {
        match self.counts[..] {
            [columns, rows] => {
                Type::Matrix { scalar, columns: counts.get(columns), rows: counts.get(rows) }
            }
            [lanes] => scalar.times(counts.get(lanes)),
            _ => Type::Scalar(scalar),
        }
    }
}

impl Overload {
    pub(super) fn new(text: &str) -> Self {
        let words = Vec::from_iter(text.split_whitespace());
        let [classes, parameters @ .., "->", result] = &words[..] else {
            panic!("`{text}` is no overload");
        };
        let parameters = parameters.iter().map(|it| Pattern::new(it)).collect();
        Self { classes: (*classes).to_owned(), parameters, result: Pattern::new(result) }
    }

    /// Whether `T` may be `scalar`.
    pub fn admits(&self, scalar: Scalar) -> bool {
        self.classes.contains(match scalar {
            Scalar::Bool => &['b'][..],
            Scalar::AbstractInt => &['i'],
            Scalar::Int(_) => &['i', 'I'],
            Scalar::Uint(_) => &['u'],
            Scalar::AbstractFloat => &['f'],
            Scalar::F32 => &['f', 'F', 's'],
            Scalar::Float(_) => &['f', 'F'],
        })
    }

    /// The types of the parameters with which it gives a `result`, where `T` is `generic`. `count`
    /// chooses each count that the result leaves open, from the least that it is told up to 4.
    pub fn parameters_for(
        &self,
        result: &Type,
        generic: Scalar,
        count: &mut dyn FnMut(u8) -> u8,
    ) -> Option<Parameters> {
        let mut counts = Counts::default();
        let scalar = self.result.bind(result, &mut counts)?;
        if !self.admits(generic) || self.result.scalar(generic, scalar) != scalar {
            return None;
        }
        for &letter in self.parameters.iter().flat_map(|it| &it.counts) {
            if counts.get(letter) == 0 {
                *counts.slot(letter) = count(if letter == b'x' { 1 } else { 2 });
            }
        }
        Some(
            self.parameters
                .iter()
                .map(|it| it.ty(it.scalar(generic, generic), &mut counts))
                .collect(),
        )
    }

    /// What `T` is, and the types of the parameters and of the result, if it takes `arguments`.
    fn matching(&self, arguments: &[Term]) -> Option<(Scalar, Parameters, Type)> {
        let mut counts = Counts::default();
        let pairs = self.parameters.iter().zip(arguments);
        let given: SmallVec<[Scalar; 4]> =
            pairs.map(|(pattern, it)| pattern.bind(&it.ty, &mut counts)).collect::<Option<_>>()?;
        // An abstract result is computed from constant expressions alone.
        let may_be_abstract = arguments.iter().all(|it| it.phase == Phase::Constant);
        let pairs = || self.parameters.iter().zip(&given);
        let fits = |&generic: &Scalar| {
            self.admits(generic)
                && (may_be_abstract || !generic.is_abstract())
                && pairs().all(|(pattern, &it)| it.converts_to(pattern.scalar(generic, it)))
        };
        let generic = [Scalar::Bool, Scalar::AbstractInt]
            .into_iter()
            .chain(Scalar::CONVERSIONS)
            .find(fits)?;
        let parameters =
            pairs().map(|(pattern, &it)| pattern.ty(pattern.scalar(generic, it), &mut counts));
        let parameters = parameters.collect();
        Some((
            generic,
            parameters,
            self.result.ty(self.result.scalar(generic, generic), &mut counts),
        ))
    }
}

/// What `T` is in the overload that takes `arguments`, and the types of its parameters and result.
pub fn resolve(
    callee: Callee,
    at: Handle,
    arguments: &[Term],
) -> Result<(Scalar, Parameters, Type)> {
    let mut candidates =
        callee.overloads().iter().filter(|it| it.parameters.len() == arguments.len());
    match candidates.find_map(|it| it.matching(arguments)) {
        Some(found) => Ok(found),
        None => refuse!(at, "`{callee}` does not take {}", listed(arguments)),
    }
}

/// The types of `arguments`, for a message.
pub fn listed(arguments: &[Term]) -> String {
    format!("({})", Vec::from_iter(arguments.iter().take(8).map(|it| it.ty.to_string())).join(", "))
}
