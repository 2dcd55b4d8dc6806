//! Functions as wholes.

use smallvec::SmallVec;

use super::{Args, Block, Editor, Node, Ty};
use crate::Op;
use crate::args;

/// A function that has just been added.
pub struct NewFunction {
    /// The `OpFunction`.
    pub function: Node,
    /// The `OpFunctionParameter`s.
    pub parameters: SmallVec<[Node; 4]>,
    /// Its only block, which ends in `OpUnreachable` until that is rewritten.
    pub entry: Block,
}

impl Editor {
    /// Adds a function at the end of the module.
    pub fn add_function(&mut self, result: Ty, parameters: &[Ty]) -> NewFunction {
        let end = self.ends.functions;
        let function = self.insert(end, Op::Function, Some(result), &args![0, result]);
        let parameters = parameters.iter();
        let parameters =
            parameters.map(|&ty| self.insert(end, Op::FunctionParameter, Some(ty), &[])).collect();
        let entry = self.open_block(end, function, None);
        self.insert(end, Op::FunctionEnd, None, &[]);
        self.join_tour(entry, None);
        self.update_function_type(function);
        NewFunction { function, parameters, entry }
    }

    /// Adds a last parameter to the function whose first block is `entry`.
    pub fn add_parameter(&mut self, entry: Block, ty: Ty) -> Node {
        let parameter = self.insert(self.label(entry), Op::FunctionParameter, Some(ty), &[]);
        self.slots[parameter.index()].block = None;
        parameter
    }

    /// Makes `terminator` return from a function of type `result`, which is void or data.
    pub fn return_zero(&mut self, terminator: Node, result: Ty) {
        if self.is_void(result) {
            self.rewrite(terminator, Op::Return, &[]);
        } else {
            let zero = self.zero(result);
            self.rewrite(terminator, Op::ReturnValue, &args![zero]);
        }
    }

    /// Gives `function` the type that its result and its parameters now make.
    pub fn update_function_type(&mut self, function: Node) {
        let typed = [function].into_iter().chain(self.parameters(function));
        let parts: Args = typed.filter_map(|node| self.ty(node)).map(Into::into).collect();
        let ty = self.declare_type(Op::TypeFunction, &parts);
        self.set_arg(function, 1, ty);
    }

    fn following(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(self.next(node), |&node| self.next(node))
    }

    /// The `OpFunctionParameter`s of `function`.
    pub fn parameters(&self, function: Node) -> SmallVec<[Node; 4]> {
        let head = self.following(function);
        let head = head.take_while(|&node| !matches!(self.op(node), Op::Label | Op::FunctionEnd));
        head.filter(|&node| self.op(node) == Op::FunctionParameter).collect()
    }

    /// The blocks of `function`, in the order in which they are written.
    pub fn blocks_of(&self, function: Node) -> impl Iterator<Item = Block> {
        let block_after = |node| {
            let mut rest = self.following(node).take_while(|&it| self.op(it) != Op::FunctionEnd);
            rest.find_map(|it| self.labelled(it))
        };
        let first = (self.op(function) == Op::Function).then(|| block_after(function)).flatten();
        std::iter::successors(first, move |&block| block_after(self.terminator(block)))
    }

    /// Exchanges what is written from `first` to `middle` with what follows, up to `last`.
    pub fn exchange(&mut self, first: Node, middle: Node, last: Node) {
        self.layout.exchange(first.0, middle.0, last.0);
    }
}
