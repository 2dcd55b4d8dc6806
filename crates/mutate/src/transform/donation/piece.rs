//! A donated function, as a recipe holds it.

use std::fmt;
use std::sync::Arc;

use super::import::Import;
use super::tame::tame;
use crate::transform::kit::*;
use isoshade_spirv::edit::Editor;
use isoshade_spirv::{Module, text};

/// A module with one function, which takes scalars and vectors, returns an unsigned integer, and
/// touches no memory but its own. In JSON it is assembly text.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Piece(Arc<Parsed>);

struct Parsed {
    text: String,
    module: Editor,
    parameters: Vec<(Node, Shape)>,
    blocks: Vec<Block>,
}

/// A module with nothing in it.
pub fn empty() -> Draft {
    let module = text::assemble("OpCapability Shader OpMemoryModel Logical GLSL450", None);
    Draft::new(Editor::new(&module.expect("the text is right")).expect("the module is sound"))
}

impl Piece {
    /// The piece that `module` is, if it is one.
    pub fn of(module: &Editor) -> Option<Self> {
        let text = text::disassemble(&module.to_module());
        text.lines()
            .filter(|line| !line.starts_with(';'))
            .collect::<Vec<_>>()
            .join(" ")
            .try_into()
            .ok()
    }

    /// Its module.
    pub fn module(&self) -> Module {
        self.0.module.to_module()
    }

    /// The piece that is left in `module`, which is a valid cut of [`Self::module`] with the same ids.
    /// `arguments` loses those of the parameters that are gone.
    pub fn cut_to(
        &self,
        module: &Module,
        arguments: &mut Vec<Helper>,
        must_be_tame: bool,
    ) -> Option<Self> {
        let parameters =
            |module: &Module| Vec::from_iter(module.all(Op::FunctionParameter).map(|it| it.id));
        let (mut old, new) = (parameters(&self.module()).into_iter(), parameters(module));
        arguments.retain(|_| old.next().is_some_and(|id| new.contains(&id)));
        let mut piece = Draft::new(Editor::new(module).ok()?);
        if must_be_tame {
            // The cut may have taken any guard, and any first store.
            for variable in Vec::from_iter(piece.all(Op::Variable)) {
                if piece.arg(variable, 1).is_none() {
                    let ty = piece.pointee(variable)?.1;
                    let zero = piece.zero(ty);
                    piece.edit_args(variable, |args| args.push(zero.into()));
                }
            }
            tame(&mut piece)?;
        }
        Self::of(&piece)
    }

    /// A helper for each parameter.
    pub fn draw_arguments(&self, draw: &mut Draw, place: Node) -> Vec<Helper> {
        self.0.parameters.iter().map(|&(_, shape)| Helper::draw(draw, place, shape)).collect()
    }

    /// Whether it can be called with `arguments` before `place`.
    pub fn takes(&self, arguments: &[Helper], draft: &Draft, place: Node) -> bool {
        arguments.len() == self.0.parameters.len()
            && arguments.iter().all(|it| it.is_available(draft, place))
    }

    /// Adds the function, and calls it.
    pub fn call<'b>(&self, builder: &'b Builder<'b>, arguments: &[Helper]) -> Term<'b> {
        let function = builder.with(|draft| self.0.import(draft)).expect("parsing tried it");
        let arguments = arguments.iter().zip(&self.0.parameters);
        let arguments =
            arguments.map(|(helper, &(_, shape))| helper.build(builder).fit(shape).into());
        builder.op(
            Op::FunctionCall,
            Shape::UINT,
            &args![function].into_iter().chain(arguments).collect::<Args>(),
        )
    }
}

impl Parsed {
    fn new(text: String, module: Editor) -> Option<Self> {
        let function = module.all(Op::Function).next()?;
        let shaped = |&parameter: &Node| Some((parameter, module.shape_of(parameter)?));
        let parameters = module.parameters(function).iter().map(shaped).collect::<Option<_>>()?;
        let blocks: Vec<_> = module.blocks_of(function).collect();
        let is_contained = |node| {
            module.is_solitary(node) || matches!(module.op(node), Op::Variable | Op::ReturnValue)
        };
        let is_fit = module.shape_of(function) == Some(Shape::UINT)
            && !blocks.is_empty()
            && blocks.iter().flat_map(|&block| module.body(block)).all(is_contained);
        let parsed = is_fit.then_some(Self { text, module, parameters, blocks })?;
        parsed.import(&mut empty()).map(|_| parsed)
    }

    fn import(&self, target: &mut Editor) -> Option<Node> {
        let types: Vec<_> =
            self.parameters.iter().map(|&(_, shape)| target.shape_type(shape)).collect();
        let result = target.shape_type(Shape::UINT);
        let new = target.add_function(result, &types);
        let mut import = Import::new(&self.module);
        import.stand_ins.extend(self.parameters.iter().map(|&(node, _)| node).zip(new.parameters));
        import.blocks(target, &self.blocks, new.entry).map(|()| new.function)
    }
}

impl TryFrom<String> for Piece {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let module =
            text::assemble(&text, None).map_err(|error| format!("donated code: {error}"))?;
        let module = Editor::new(&module).map_err(|error| format!("donated code: {error}"))?;
        let parsed =
            Parsed::new(text, module).ok_or("donated code must be a function that stands alone")?;
        Ok(Self(Arc::new(parsed)))
    }
}

impl From<Piece> for String {
    fn from(piece: Piece) -> Self {
        piece.0.text.clone()
    }
}

impl PartialEq for Piece {
    fn eq(&self, other: &Self) -> bool {
        self.0.text == other.0.text
    }
}

impl fmt::Debug for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.text.fmt(f)
    }
}
