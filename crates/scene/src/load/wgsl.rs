//! A file of WGSL.

use isoshade_source::syntax::{Declaration, Keyword, Variable, parse_large};
use isoshade_source::{Options, check};

use super::Problem;
use crate::reflect::given::Given;
use crate::{Channel, Shader, wgsl};

/// A shader for each entry point. An `override` has the value that is `given`, or its own, or 1.
pub fn shaders(text: &str, given: &Given) -> Result<Vec<Shader>, Problem> {
    let problem = |error: Box<_>| wgsl::problem(text, &error);
    wgsl::on_large_stack(|| {
        let (tree, mut overrides) = (parse_large(text).map_err(problem)?, Vec::new());
        for declaration in &tree.declarations {
            if let Declaration::Variable(Variable { keyword: Keyword::Override, name, .. }) =
                declaration
                && let Some(setting) = given.named(&[name])
            {
                let numbers =
                    setting.numbers(&[Channel::Float(64)], 1).map_err(Problem::invalid)?;
                overrides.push((&**name, numbers[0].into()));
            }
        }
        let program = check(
            &tree,
            Options { overrides: &overrides, has_large_stack: true, ..Options::default() },
        )
        .map_err(problem)?;
        super::check_entry_count(program.entry_points.len(), text.len())?;
        let each = program
            .entry_points
            .iter()
            .map(|entry| wgsl::shader(text, &program, entry).map_err(problem));
        each.collect()
    })?
}
