//! What the invocations of a workgroup share: memory between barriers, atomics, and a subgroup.

use isoshade_scene::Stage;
use isoshade_source::operation::{Builtin, Callee};
use isoshade_source::types::{Scalar, Type};

use super::expression::listed;
use super::literal::{Floats, number};
use super::{Expr, Motif, QUAD, Synth};

impl Synth<'_, '_> {
    /// Each invocation writes a cell of its own, and then reads another's.
    pub(super) fn exchange(&mut self) -> Option<()> {
        let count = Some(self.invocations).filter(|&it| it > 0)?;
        let (ty, want, tile) = (self.any_type(), self.want(), self.name("tile"));
        let length = self.maybe_override(count + 1);
        self.declare(format!("var<workgroup> {tile}: array<{ty}, {length}>;"));
        let value = self.argument(&ty, want);
        self.write(format!("{tile}[seed] = {value};"));
        // The last cell stays zero.
        let last = if self.style.has(Motif::Zeroes) { count } else { count - 1 };
        let other = if self.choices.chance(1, 3) {
            format!("workgroupUniformLoad(&{tile}[{}u])", self.choices.between(0, last))
        } else {
            self.write("workgroupBarrier();");
            format!("{tile}[min(seed + 1u, {last}u)]")
        };
        self.observe(Expr::run_time(&ty, other));
        Some(())
    }

    /// Observes an operation across the one quad of a compute shader.
    pub(super) fn across_subgroup(&mut self) -> Option<()> {
        (self.invocations == QUAD).then_some(())?;
        let (function, call) = self.subgroup_call()?;
        // These read an invocation beyond the quad.
        let is_defined =
            !matches!(function, Builtin::SubgroupShuffleUp | Builtin::SubgroupShuffleDown);
        is_defined.then(|| self.observe(call))
    }

    /// A call of a function of subgroups, which names no invocation beyond the first quad.
    pub(super) fn subgroup_call(&mut self) -> Option<(Builtin, Expr)> {
        let all = Vec::from_iter(Builtin::ALL.iter().filter(|it| it.is_subgroup()));
        let function = **self.choices.pick(&all)?;
        let results = [self.numeric_type(), Type::U32, Type::BOOL, Scalar::U32.times(4)];
        let (result, (_, parameters)) = results
            .iter()
            .find_map(|it| Some((it, self.overload(Callee::Builtin(function), it)?)))?;
        let operands = parameters.iter().enumerate().map(|(at, ty)| match (at, self.want()) {
            (0, want) => self.concrete(ty, want),
            _ => number(ty, self.choices.below(QUAD) as f64),
        });
        let text = format!("{}({})", function.name(), listed(&Vec::from_iter(operands)));
        Some((function, Expr::run_time(result, text)))
    }

    /// Works on a new atomic. Invocations that run together apply one operation, whose order is nothing.
    pub(super) fn atomics(&mut self) -> Option<()> {
        const COMMUTING: [&str; 7] = ["Add", "Sub", "Max", "Min", "And", "Or", "Xor"];
        let is_in_buffer = self.module.bindings < 6 && self.choices.chance(1, 2);
        (self.stage == Stage::Compute).then_some(())?;
        if self.module.bindings < 6 && self.sometimes(Motif::FloatAtomics, 2, 3) {
            self.float_atomics();
            return Some(());
        }
        let (ty, name) =
            (if self.choices.chance(1, 2) { Type::I32 } else { Type::U32 }, self.name("counter"));
        let space = if is_in_buffer {
            format!("{} var<storage, read_write>", self.binding())
        } else {
            "var<workgroup>".to_owned()
        };
        let (store, place) = match self.choices.chance(1, 2) {
            true => (format!("array<atomic<{ty}>, 2>"), format!("&{name}[1]")),
            false => (format!("atomic<{ty}>"), format!("&{name}")),
        };
        self.declare(format!("{space} {name}: {store};"));
        let mut operation = self.choices.one_of(COMMUTING);
        for _ in 0..self.choices.between(1, 3) {
            let want = self.want();
            let value = self.argument(&ty, want);
            if self.invocations > 1 {
                self.write(format!("atomic{operation}({place}, {value});"));
                continue;
            }
            operation = self.choices.one_of(COMMUTING);
            match self.choices.below(6) {
                0 => self.write(format!("atomicStore({place}, {value});")),
                1 => self.observe(Expr::run_time(&ty, format!("atomicExchange({place}, {value})"))),
                // A weak exchange may fail for no reason, but never succeeds on another value.
                2 => self.observe(Expr::run_time(&ty, format!("atomicCompareExchangeWeak({place}, atomicLoad({place}) + {ty}(1), {value}).old_value"))),
                _ => self.observe(Expr::run_time(&ty, format!("atomic{operation}({place}, {value})"))),
            }
        }
        if !is_in_buffer {
            self.write("workgroupBarrier();");
            self.observe(Expr::run_time(&ty, format!("atomicLoad({place})")));
        }
        Some(())
    }

    /// Works on a new `atomic<f32>`, which naga has only in a buffer. Each operand is a few eighths, so a sum
    /// is exact in any order.
    fn float_atomics(&mut self) {
        let (name, binding, count) = (self.name("sums"), self.binding(), self.invocations);
        // Each invocation has an element of its own, and all add to the last.
        self.declare(format!(
            "{binding} var<storage, read_write> {name}: array<atomic<f32>, {}>;",
            count + 1
        ));
        for _ in 0..self.choices.between(1, 3) {
            let (want, scale) = (self.want(), self.literal(&Type::F32, Floats::Fraction));
            let value = format!("f32({} & 15u) * {scale}", self.concrete(&Type::U32, want));
            let operation = self.choices.one_of(["Add", "Sub"]);
            let call = |operation| {
                Expr::run_time(&Type::F32, format!("atomic{operation}(&{name}[seed], {value})"))
            };
            match self.choices.below(6) {
                0 | 1 => self.write(format!("atomic{operation}(&{name}[{count}], {value});")),
                2 => self.write(format!("{};", call("Store"))),
                3 => self.observe(call("Exchange")),
                _ => self.observe(call(operation)),
            }
        }
        self.observe(Expr::run_time(&Type::F32, format!("atomicLoad(&{name}[seed])")));
    }
}
