//! Branches, loops and jumps.

use isoshade_source::types::Type;
use isoshade_source::{Feature, Term};

use super::expression::Want;
use super::{Motif, Nesting, Synth, Variable};

/// The most times that a statement runs in one call of its function.
const MAX_REPEATS: usize = 12;

impl Synth<'_, '_> {
    fn condition(&mut self) -> String {
        let want = self.want();
        self.expr(&Type::BOOL, Want { height: want.height.max(1), ..want }).text
    }

    pub(super) fn conditional(&mut self) -> Option<()> {
        for link in 0..self.choices.one_of([1, 1, 1, 2, 3]) {
            let condition = self.condition();
            self.write(format!("{}if {condition}", if link > 0 { "else " } else { "" }));
            self.block(self.frame.place);
        }
        if self.choices.chance(1, 2) {
            self.write("else");
            self.block(self.frame.place);
        }
        Some(())
    }

    pub(super) fn switch(&mut self) -> Option<()> {
        let (is_signed, want) = (self.choices.chance(1, 2), self.want());
        let (ty, unit) = if is_signed { (Type::I32, "i") } else { (Type::U32, "u") };
        let selector = self.concrete(&ty, want);
        let unit = if self.sometimes(Motif::Abstract, 1, 2)
            && !self.style.lacks(Feature::AbstractArguments)
        {
            ""
        } else {
            unit
        };
        self.write(format!("switch ({selector} & {ty}(3)) {{"));
        let mut labels =
            [0, 1, 2, 3, if is_signed { -1 } else { 7 }].map(|it| format!("{it}{unit}")).to_vec();
        self.choices.shuffle(&mut labels);
        labels.truncate(self.choices.below(5));
        labels.insert(self.choices.below(labels.len() + 1), "default".to_owned());
        while !labels.is_empty() {
            let own = Vec::from_iter(labels.drain(..self.choices.between(1, 2).min(labels.len())))
                .join(", ");
            self.write(if own == "default" { own } else { format!("case {own}:") });
            self.block(Nesting { may_break: true, ..self.frame.place });
        }
        self.write("}");
        Some(())
    }

    pub(super) fn looping(&mut self) -> Option<()> {
        let (trips, outer, i) = (self.choices.between(1, 4), self.frame.place, self.name("n"));
        let repeats = Some((outer.repeats + 1) * trips - 1).filter(|&it| it < MAX_REPEATS)?;
        let place = Nesting { repeats, may_break: true, may_continue: true, ..outer };
        let (ty, unit) =
            if self.choices.chance(1, 2) { (Type::I32, "i") } else { (Type::U32, "u") };
        // The inputs are small, so this bound is the number of trips too.
        let end = if self.choices.chance(1, 3) {
            format!("({ty}(given.count >> 8u) + {trips}{unit})")
        } else {
            format!("{trips}{unit}")
        };
        self.module.variables.push(Variable {
            text: i.clone(),
            term: Term::run_time(ty),
            space: None,
        });
        let form = self.choices.below(5);
        self.write(match form {
            0 => format!("{{ for (var {i} = 0{unit}; {i} < {end}; {i}++) {{"),
            1 => format!("{{ for (var {i} = {end}; {i} > 0{unit}; {i} -= 1{unit}) {{"),
            2 => format!("{{ var {i} = 0{unit}; while {i} != {end} {{ {i}++;"),
            3 => format!("{{ var {i} = 0{unit}; loop {{ if {i} >= {end} {{ break; }}"),
            _ => format!("{{ var {i} = 0{unit}; loop {{"),
        });
        self.body(place);
        if form >= 3 {
            self.write("continuing {");
            if self.choices.chance(1, 2) {
                self.body(Nesting {
                    may_break: false,
                    may_continue: false,
                    is_continuing: true,
                    ..place
                });
            }
            self.write(format!(
                "{i} += 1{unit}; {} }}",
                if form == 4 { format!("break if {i} == {end};") } else { String::new() }
            ));
        }
        self.write("} }");
        self.module.variables.pop();
        Some(())
    }

    /// A `break`, a `continue` or a `return`, under a condition.
    pub(super) fn jump(&mut self) -> Option<()> {
        let place = self.frame.place;
        let all = [
            (place.may_break, "break"),
            (place.may_continue, "continue"),
            (!place.is_continuing && !self.frame.is_entry_point, "return"),
        ];
        let mut jump =
            self.choices.pick(&Vec::from_iter(all.into_iter().filter(|it| it.0)))?.1.to_owned();
        let (condition, want) = (self.condition(), self.want());
        if let Some(ty) = self.frame.result.clone().filter(|_| jump == "return") {
            jump = format!("return {}", self.argument(&ty, want));
        }
        self.write(format!("if {condition} {{ {jump}; }}"));
        Some(())
    }

    /// Discards a few pixels.
    pub(super) fn discard(&mut self) -> Option<()> {
        let (condition, pixel) = (self.condition(), self.choices.below(8));
        self.write(format!("if (seed & 7u) == {pixel}u && {condition} {{ discard; }}"));
        Some(())
    }
}
