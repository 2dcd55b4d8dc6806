//! WGSL's analysis of uniformity.
//!
//! Each function becomes a graph. A node stands for the claim that a value, or control flow at some
//! point, is uniform; an edge leads to a claim that it rests on. What a collective operation needs must
//! not lead to [`NON_UNIFORM`].

use isoshade_spirv::BuiltIn;
use smallvec::SmallVec;

use super::statement::Behaviour;
use crate::error::over_limit;
use crate::operation::{Builtin, TextureFunction};
use crate::program::{BuiltInValue, Function, Operation, Port, Slot, Step};
use crate::syntax::{Handle, Name};
use crate::types::{Access, Space, TextureClass, Type};
use crate::{ErrorKind, Feature, Program, Result, Stage, Term};

type Node = usize;

const NON_UNIFORM: Node = 0;
/// Control flow where the function starts. Each parameter has two nodes after it: one for its value,
/// and one for what it points to.
const START: Node = 1;

/// The most nodes and copies of variables' states in one function.
const MAX_WORK: usize = 1 << 23;

/// The invocations among which uniformity is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Workgroup,
    Subgroup,
}

/// What a caller needs to know of a function, in terms of the function's first nodes.
#[derive(Default)]
struct Summary {
    /// Those that must be uniform, each with the collective operation that needs that.
    required: Vec<(Node, Name)>,
    /// Those on which the result rests.
    result: Vec<Node>,
    /// By parameter, those on which what it points to rests after the call.
    pointees: Vec<Vec<Node>>,
}

/// A reference or a pointer.
#[derive(Clone, Copy)]
struct Place {
    /// The local whose memory it is, if that is in the address space `function`.
    variable: Option<usize>,
    address: Node,
    is_whole: bool,
}

/// The node of each local: its value, or what it holds or points to.
type State = Vec<Node>;

/// The states at the jumps out of a loop or a `switch`.
#[derive(Default)]
struct Exits {
    is_loop: bool,
    breaks: Vec<State>,
    continues: Vec<State>,
}

struct Graph<'g> {
    scope: Scope,
    summaries: &'g [Summary],
    edges: Vec<SmallVec<[u32; 2]>>,
    /// What must be uniform, where, and for which operation.
    required: Vec<(Node, Handle, Name)>,
    state: State,
    /// By local, if that is a pointer or a reference.
    places: Vec<Option<Place>>,
    exits: Vec<Exits>,
    result: Node,
    /// By parameter, what it points to at each return.
    pointees: Vec<Node>,
    copies: usize,
}

/// Refuses a program that may reach a collective operation with only some of its invocations.
pub fn check(program: &Program) -> Result<()> {
    let of_subgroups = program.features.contains(&Feature::Subgroups).then_some(Scope::Subgroup);
    for scope in
        [Scope::Workgroup].into_iter().chain(of_subgroups).filter(|_| program.has_collectives)
    {
        let mut summaries = Vec::new();
        for (index, function) in program.functions.iter().enumerate() {
            let stage =
                program.entry_points.iter().find(|it| it.function == index).map(|it| it.stage);
            let summary = Graph::new(scope, &summaries, function, stage).summary(function)?;
            summaries.push(summary);
        }
    }
    Ok(())
}

impl<'g> Graph<'g> {
    fn new(
        scope: Scope,
        summaries: &'g [Summary],
        function: &Function,
        stage: Option<Stage>,
    ) -> Self {
        let (count, locals) = (function.parameters.len(), function.locals);
        let first_free = START + 1 + 2 * count;
        let mut this = Self {
            scope,
            summaries,
            edges: vec![SmallVec::new(); first_free + 1 + count],
            required: Vec::new(),
            state: vec![START; locals],
            places: vec![None; locals],
            exits: Vec::new(),
            result: first_free,
            pointees: (first_free + 1..).take(count).collect(),
            copies: 0,
        };
        for (at, slot) in function.parameters.iter().enumerate() {
            let own = START + 1 + 2 * at;
            this.state[at] = match (slot.ty.view(), stage) {
                (Some(view), _) => {
                    let variable = (view.space == Space::Function).then_some(at);
                    this.places[at] = Some(Place { variable, address: own, is_whole: true });
                    own + 1
                }
                (None, Some(stage)) if !is_uniform_input(slot, stage, scope) => NON_UNIFORM,
                _ => own,
            };
        }
        this
    }

    fn summary(mut self, function: &Function) -> Result<Summary> {
        if self.steps(START, &function.body)?.1.has(Behaviour::NEXT) {
            self.note_return();
        }
        let (mut required, mut is_seen) = (Vec::new(), vec![false; self.edges.len()]);
        for (node, at, name) in &self.required {
            let inputs = self.inputs_of(*node, &mut is_seen);
            if inputs.contains(&NON_UNIFORM) {
                let message =
                    format!("`{name}` needs control flow and arguments that are provably uniform");
                return Err(ErrorKind::Uniformity.at(*at, message));
            }
            required.extend(inputs.into_iter().map(|it| (it, name.clone())));
        }
        let inputs_of = |&node: &Node| self.inputs_of(node, &mut vec![false; self.edges.len()]);
        let is_pointer = |at: usize| self.places[at].is_some_and(|it| it.variable.is_some());
        let pointees = self
            .pointees
            .iter()
            .enumerate()
            .map(|(at, it)| if is_pointer(at) { inputs_of(it) } else { Vec::new() });
        Ok(Summary { required, result: inputs_of(&self.result), pointees: pointees.collect() })
    }

    /// The function's first nodes that `node` leads to, by ways that have not been seen.
    fn inputs_of(&self, node: Node, is_seen: &mut [bool]) -> Vec<Node> {
        let (mut pending, mut inputs) = (vec![node], Vec::new());
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_seen[node], true) {
                inputs.extend((node < self.result).then_some(node));
                pending.extend(self.edges[node].iter().map(|&it| it as Node));
            }
        }
        inputs
    }

    /// A new node that rests on `others`.
    fn node(&mut self, others: impl IntoIterator<Item = Node>) -> Node {
        self.edges.push(others.into_iter().map(|it| it as u32).collect());
        self.edges.len() - 1
    }

    fn edge(&mut self, from: Node, to: Node) {
        self.edges[from].push(to as u32);
    }

    fn copy(&mut self) -> State {
        self.copies += self.state.len();
        self.state.clone()
    }

    /// Makes the state that of any of `states`.
    fn join(&mut self, states: &[State]) {
        let Some((first, others)) = states.split_first() else { return };
        for (at, &node) in first.iter().enumerate() {
            let is_same = others.iter().all(|it| it[at] == node);
            self.state[at] = if is_same { node } else { self.node(states.iter().map(|it| it[at])) };
        }
    }

    fn note_return(&mut self) {
        (0..self.pointees.len()).for_each(|at| self.edge(self.pointees[at], self.state[at]));
    }

    /// Control flow after `steps`, and how they can end.
    fn steps(&mut self, mut flow: Node, steps: &[Step]) -> Result<(Node, Behaviour)> {
        let mut behaviour = Behaviour::NEXT;
        for step in steps {
            if self.edges.len() + self.copies > MAX_WORK {
                return Err(over_limit(
                    Handle::Original(0),
                    "the work of proving uniformity, in steps,",
                    MAX_WORK,
                ));
            }
            let (after, own) = self.step(flow, step)?;
            (flow, behaviour) = (after, behaviour.then(own));
            if !behaviour.has(Behaviour::NEXT) {
                break;
            }
        }
        Ok((flow, behaviour))
    }

    fn step(&mut self, flow: Node, step: &Step) -> Result<(Node, Behaviour)> {
        match step {
            Step::Let(local, term) if term.ty.view().is_some() => {
                self.places[*local] = Some(self.place(flow, term))
            }
            Step::Let(local, term) | Step::Var(local, _, Some(term)) => {
                self.state[*local] = self.value(flow, term)
            }
            Step::Var(local, _, None) => self.state[*local] = flow,
            Step::Store { place, value } => {
                let (place, value) = (self.place(flow, place), self.value(flow, value));
                if let Some(variable) = place.variable {
                    let old = (!place.is_whole).then_some(self.state[variable]);
                    self.state[variable] =
                        self.node([flow, place.address, value].into_iter().chain(old));
                }
            }
            Step::Evaluate(term) => _ = self.value(flow, term),
            Step::If { condition, arms } => {
                return self.choice(flow, condition, arms.iter(), false);
            }
            Step::Switch { selector, cases } => {
                return self.choice(flow, selector, cases.iter().map(|it| &it.1), true);
            }
            Step::Loop { body, continuing, break_if } => {
                return self.looping(flow, body, continuing, break_if.as_ref());
            }
            Step::Break => {
                let state = self.copy();
                self.exits.last_mut().into_iter().for_each(|it| it.breaks.push(state.clone()));
                return Ok((flow, Behaviour::BREAK));
            }
            Step::Continue => {
                let state = self.copy();
                self.exits
                    .iter_mut()
                    .rfind(|it| it.is_loop)
                    .into_iter()
                    .for_each(|it| it.continues.push(state.clone()));
                return Ok((flow, Behaviour::CONTINUE));
            }
            Step::Discard => {}
            Step::Return(value) => {
                let value = value.as_ref().map_or(flow, |it| self.value(flow, it));
                self.edge(self.result, value);
                self.note_return();
                return Ok((flow, Behaviour::RETURN));
            }
        }
        Ok((flow, Behaviour::NEXT))
    }

    /// An `if` or a `switch`.
    fn choice<'s>(
        &mut self,
        flow: Node,
        selector: &Term,
        arms: impl Iterator<Item = &'s Vec<Step>>,
        is_switch: bool,
    ) -> Result<(Node, Behaviour)> {
        let (selector, before) = (self.value(flow, selector), self.copy());
        let (end, mut all, mut states) = (self.node([]), Behaviour::NONE, Vec::new());
        self.exits.extend(is_switch.then(Exits::default));
        for arm in arms {
            self.state.clone_from(&before);
            let (after, behaviour) = self.steps(selector, arm)?;
            self.edge(end, after);
            states.extend(behaviour.has(Behaviour::NEXT).then(|| self.copy()));
            all = all.or(behaviour);
        }
        if let Some(exits) = self.exits.pop_if(|_| is_switch) {
            all = all.of_switch();
            states.extend(exits.breaks);
        }
        self.join(&states);
        Ok((if all == Behaviour::NEXT { flow } else { end }, all))
    }

    fn looping(
        &mut self,
        flow: Node,
        body: &[Step],
        continuing: &[Step],
        break_if: Option<&Term>,
    ) -> Result<(Node, Behaviour)> {
        let start = self.node([flow]);
        let at_start = State::from_iter(self.copy().into_iter().map(|it| self.node([it])));
        self.state.clone_from(&at_start);
        self.exits.push(Exits { is_loop: true, ..Exits::default() });
        let (mut end, behaviour) = self.steps(start, body)?;
        let Exits { mut breaks, mut continues, .. } = self.exits.pop().unwrap_or_default();
        continues.extend(behaviour.has(Behaviour::NEXT).then(|| self.copy()));
        if !continues.is_empty() {
            self.join(&continues);
            end = self.steps(end, continuing)?.0;
            if let Some(condition) = break_if {
                end = self.value(end, condition);
                breaks.push(self.copy());
            }
            self.edge(start, end);
            at_start.iter().enumerate().for_each(|(at, &node)| self.edge(node, self.state[at]));
        }
        self.join(&breaks);
        Ok((
            if behaviour.has(Behaviour::RETURN) { end } else { flow },
            behaviour.of_loop(break_if.is_some()),
        ))
    }

    fn place(&mut self, flow: Node, term: &Term) -> Place {
        match term.operation {
            Operation::Local(local) => self.places[local].unwrap_or(Place {
                variable: Some(local),
                address: flow,
                is_whole: true,
            }),
            Operation::Index | Operation::Member(_) | Operation::View => {
                let base = self.place(flow, &term.operands[0]);
                let index: SmallVec<[Node; 2]> =
                    term.operands[1..].iter().map(|it| self.value(flow, it)).collect();
                Place {
                    address: self.node([base.address].into_iter().chain(index)),
                    is_whole: false,
                    ..base
                }
            }
            _ => Place { variable: None, address: flow, is_whole: true },
        }
    }

    /// The node of what is at `place`, whose type is `ty`.
    fn contents(&mut self, flow: Node, place: Place, ty: &Type) -> Node {
        match place.variable {
            Some(variable) => self.node([flow, place.address, self.state[variable]]),
            None if ty.view().is_some_and(|it| it.access == Access::Read) => {
                self.node([flow, place.address])
            }
            None => NON_UNIFORM,
        }
    }

    fn value(&mut self, flow: Node, term: &Term) -> Node {
        match &term.operation {
            _ if term.ty.view().is_some() => self.place(flow, term).address,
            _ if term.value.is_some() => flow,
            Operation::Local(local) => self.node([flow, self.state[*local]]),
            Operation::Load => {
                let place = self.place(flow, &term.operands[0]);
                self.contents(flow, place, &term.operands[0].ty)
            }
            Operation::Binary(operator) if operator.is_short_circuit() => {
                let left = self.value(flow, &term.operands[0]);
                self.value(left, &term.operands[1])
            }
            Operation::Call(callee) => self.call(flow, term, *callee),
            operation => {
                let operands: SmallVec<[Node; 4]> =
                    term.operands.iter().map(|it| self.value(flow, it)).collect();
                let varies = match operation {
                    Operation::Builtin { function, must_be_uniform } => {
                        self.builtin(flow, term.handle, *function, *must_be_uniform, &operands)
                    }
                    Operation::Texture { call, must_be_uniform } => {
                        if *must_be_uniform && self.scope == Scope::Workgroup {
                            self.required.push((flow, term.handle, call.function.name().into()));
                        }
                        let is_shared = matches!(
                            call.texture.class,
                            TextureClass::Storage(_, Access::ReadWrite)
                        );
                        Some(
                            call.function.has_derivatives()
                                || call.function == TextureFunction::Load && is_shared,
                        )
                        .filter(|&it| it)
                    }
                    _ => None,
                };
                match varies {
                    Some(true) => NON_UNIFORM,
                    Some(false) => flow,
                    None => self.node(operands.into_iter().chain([flow])),
                }
            }
        }
    }

    /// Notes what a call of `function` needs. Says whether its result may differ between invocations,
    /// unless that rests on its `operands`.
    fn builtin(
        &mut self,
        flow: Node,
        at: Handle,
        function: Builtin,
        must_be_uniform: bool,
        operands: &[Node],
    ) -> Option<bool> {
        use Builtin::*;
        let own_scope = if function.is_subgroup() { Scope::Subgroup } else { Scope::Workgroup };
        if must_be_uniform && own_scope == self.scope {
            let has_argument = matches!(
                function,
                WorkgroupUniformLoad | SubgroupShuffleDown | SubgroupShuffleUp | SubgroupShuffleXor
            );
            let nodes = [flow].into_iter().chain(operands.last().copied().filter(|_| has_argument));
            self.required.extend(nodes.map(|it| (it, at, function.name().into())));
        }
        match function {
            _ if function.is_subgroup_reduction() => Some(self.scope == Scope::Workgroup),
            _ => (function.is_subgroup() || function.is_derivative() || function.is_atomic())
                .then_some(true),
        }
    }

    fn call(&mut self, flow: Node, term: &Term, callee: usize) -> Node {
        let (mut inputs, mut places) = (vec![NON_UNIFORM, flow], Vec::new());
        for argument in &term.operands {
            let place = argument.ty.view().map(|_| self.place(flow, argument));
            inputs.extend(match place {
                Some(place) => [place.address, self.contents(flow, place, &argument.ty)],
                None => [self.value(flow, argument); 2],
            });
            places.push(place);
        }
        let Summary { required, result, pointees } = &self.summaries[callee];
        self.required
            .extend(required.iter().map(|(it, name)| (inputs[*it], term.handle, name.clone())));
        for (place, pointee) in places.into_iter().zip(pointees) {
            if let Some(Place { variable: Some(variable), address, is_whole }) = place {
                let old = (!is_whole).then_some(self.state[variable]);
                self.state[variable] =
                    self.node(pointee.iter().map(|&it| inputs[it]).chain([address]).chain(old));
            }
        }
        self.node(result.iter().map(|&it| inputs[it]).chain([flow]))
    }
}

fn is_uniform_input(slot: &Slot, stage: Stage, scope: Scope) -> bool {
    slot.ports().into_iter().all(|(_, _, port)| match port {
        Some(Port::BuiltIn { value: BuiltInValue::Plain(value), .. }) => match value {
            BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups | BuiltIn::NumSubgroups => true,
            BuiltIn::SubgroupSize => stage == Stage::Compute || scope == Scope::Subgroup,
            _ => value == BuiltIn::SubgroupId && scope == Scope::Subgroup,
        },
        _ => matches!(port, Some(Port::BuiltIn { value: BuiltInValue::WorkgroupIndex, .. })),
    })
}
