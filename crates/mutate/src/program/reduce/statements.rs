//! Cutting statements.

use isoshade_source::syntax::{Action, Block, Case, Keyword, Part, PartMut, Statement};

use super::{Change, Subject, each, fresh_name, rewriting};
use crate::program::site::{Run, Site};

/// A statement goes, unless it declares something or is a function's last `return`.
pub fn removed(_: &Subject, site: Site) -> Vec<Vec<Change>> {
    let is_last = |it: &Statement| {
        site.function
            .and_then(|it| it.body.statements.last())
            .is_some_and(|last| last.handle == it.handle)
    };
    let is_needed = |it: &&Statement| match it.action {
        Action::Return(Some(_)) => is_last(it),
        _ => matches!(it.action, Action::Declare(_)),
    };
    each(site.statement().filter(|it| !is_needed(it)).map(|it| Change::Remove(it.handle)))
}

/// The statements of `block`, without the jumps that would leave them.
fn without_jumps(block: &Block) -> Vec<Statement> {
    let mut block = block.clone();
    if Run::of(&block).jumps() != (false, false)
        || block.statements.last().is_some_and(|it| matches!(it.action, Action::BreakIf(_)))
    {
        PartMut::Block(&mut block).rewrite(&mut |part| {
            if let PartMut::Block(it) = part {
                it.statements.retain(|it| {
                    !matches!(it.action, Action::Break | Action::BreakIf(_) | Action::Continue)
                });
            }
        });
    }
    block.statements
}

/// One of the bodies of a statement takes its place. That of a loop runs once.
pub fn unwrapped(_: &Subject, site: Site) -> Vec<Vec<Change>> {
    let Some(statement) = site.statement() else { return Vec::new() };
    let own = |it: &Option<Box<Statement>>| Vec::from_iter(it.as_deref().cloned());
    let bodies = match &statement.action {
        Action::Block(block) => vec![block.statements.clone()],
        Action::If { then, otherwise, .. } => vec![then.statements.clone(), own(otherwise)],
        Action::Switch { cases, .. } => cases
            .iter()
            .flat_map(|it| [it.body.statements.clone(), without_jumps(&it.body)])
            .collect(),
        Action::Loop { body, continuing } => {
            vec![[body].into_iter().chain(continuing).flat_map(without_jumps).collect()]
        }
        Action::For { start, update, body, .. } => {
            vec![
                [own(start), without_jumps(body)].concat(),
                [own(start), own(update), without_jumps(body)].concat(),
            ]
        }
        Action::While { body, .. } => vec![without_jumps(body)],
        _ => Vec::new(),
    };
    each(
        bodies
            .into_iter()
            .filter(|it| !it.is_empty())
            .map(|it| Change::Statements(statement.handle, it)),
    )
}

/// A statement loses a part: an `else`, a case, a selector, a `continuing`, or its operator.
pub fn trimmed(_: &Subject, site: Site) -> Vec<Vec<Change>> {
    let Some(statement) = site.statement() else { return Vec::new() };
    let mut all = Vec::new();
    let mut offer = |change: &dyn Fn(&mut Action) -> Option<()>| {
        let mut new = statement.clone();
        all.extend(
            change(&mut new.action).map(|()| Change::Statements(statement.handle, vec![new])),
        );
    };
    offer(&|action| match action {
        Action::If { otherwise, .. } => otherwise.take().map(drop),
        Action::Loop { continuing, .. } => continuing.take().map(drop),
        Action::Assign { operator, .. } => operator.take().map(drop),
        Action::Declare(it) if it.keyword == Keyword::Var => {
            it.keyword = Keyword::Let;
            Some(())
        }
        _ => None,
    });
    if let Action::Switch { cases, .. } = &statement.action {
        for (at, case) in cases.iter().enumerate() {
            for selector in 0..case.selectors.len() {
                offer(&|action| {
                    let Action::Switch { cases, .. } = action else { return None };
                    cases[at].selectors.remove(selector)?;
                    cases.retain(|it: &Case| !it.selectors.is_empty());
                    Some(())
                });
            }
        }
    }
    each(all)
}

/// A statement only evaluates one of its expressions; or a variable starts as what is assigned to it next.
pub fn simplified(_: &Subject, site: Site) -> Vec<Vec<Change>> {
    let Some(statement) = site.statement() else { return Vec::new() };
    let mut values = Vec::new();
    Part::Statement(statement).walk_while(&mut |part| {
        values.extend(if let Part::Expr(it) = part {
            Some(it).filter(|it| !it.arguments().is_empty())
        } else {
            None
        });
        !matches!(part, Part::Block(_))
    });
    values.truncate(8);
    // A constant that is thrown away is not printed.
    let is_printed = !values.is_empty() && site.draft.given.printing.is_some();
    let kept = is_printed.then(|| fresh_name(site)).flatten().map(|name| format!("let {name}"));
    let places = ["_".to_owned()].into_iter().chain(kept);
    let texts = places.flat_map(|place| values.iter().map(move |it| format!("{place} = {it};")));
    let mut all = each(texts.filter_map(|it| rewriting(statement, &it)));
    if let [Statement { action: Action::Declare(variable), .. }, next, ..] = site.rest
        && let Action::Assign { target: Some(target), operator: None, value } = &next.action
        && target.word() == Some(&variable.name)
    {
        let mut merged = variable.clone();
        merged.value = Some(value.clone());
        all.extend(
            rewriting(statement, &format!("{merged};"))
                .map(|it| vec![it, Change::Remove(next.handle)]),
        );
    }
    all
}
