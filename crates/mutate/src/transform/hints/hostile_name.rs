//! A value, a variable of the invocation or a function gets an `OpName` that another language reserves, that a
//! compiler gives to its own helpers, or that no language allows.
//!
//! A name has no meaning. What a scene can see keeps its own, since a way back from text may go by that.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostileName {
    subject: Handle,
    name: String,
}

const NAMES: &str = "float half vec4 float4 uint in out inout const struct switch default discard main main_1 main0 \
    min max dot select mix texture sampler sample filter common input output shared device constant thread kernel \
    cbuffer register matrix vector line point linear static class this new loop fn let var override enable self \
    gl_Position gl_FragCoord gl_ _ __ a__b _12 _12_1 _m0 m_0 x_1 _e3 local global phi_12_ param tint_symbol \
    naga_div spvArrayCopy SPIRV_Cross_Output 0 9lives a.b a-b a[0] */ // # \" é 名前 f(i1;";

/// The longest name, which is one letter repeated.
const LONGEST: usize = 1100;

impl Rewrite for HostileName {
    const SUMMARY: &str = "Gives something a name that a writer of text must not use as it is";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let subject = match draw.below(3) {
            0 => draw.instruction(|it| draft.ty(it).is_some()),
            _ => draw.with_op(&[Op::Variable, Op::Function, Op::FunctionParameter]),
        };
        let names = Vec::from_iter(NAMES.split_whitespace());
        let name = match draw.below(32) {
            0 => "n".repeat(LONGEST),
            1 => String::new(),
            _ => (*draw.pick(&names)?).to_owned(),
        };
        Some(Self { subject: draft.handle(subject?)?, name })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        // `spirv-val` takes a name for a use, which short numbers may not have if a module only stores them.
        let is_only_stored = |ty: Ty| {
            let is_numeric = matches!(draft.op(ty.node()), Op::TypeInt | Op::TypeFloat);
            (is_numeric || draft.part_count(ty).is_some()) && !draft.is_data(ty)
        };
        let is_own = |&node: &Node| match draft.op(node) {
            Op::Variable => matches!(
                draft.pointee(node),
                Some((StorageClass::Function | StorageClass::Private | StorageClass::Workgroup, _))
            ),
            Op::Function => draft.users(node).all(|it| draft.op(it) == Op::FunctionCall),
            op => {
                (op == Op::FunctionParameter || draft.block(node).is_some())
                    && draft.ty(node).is_some_and(|it| !is_only_stored(it))
            }
        };
        let is_string = self.name.len() <= LONGEST && !self.name.contains('\0');
        draft.find(self.subject).filter(is_own).filter(|&it| is_string && !draft.is_named(it))
    }

    fn apply(&self, subject: Node, draft: &mut Draft) {
        draft.give_name(subject, &self.name);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn names_a_variable_as_a_type() {
        assert_snapshot!(diff(&[r#"hostile-name {"subject": %local, "name": "float"}"#]), @r#"
          OpExecutionMode %main OriginUpperLeft
        + OpName %local "float"
          OpDecorate %color Location 0
        "#);
    }

    #[test]
    fn refuses_a_half_that_may_only_be_stored() {
        let fixture = Fixture::new(
            "OpCapability Shader OpCapability StorageInputOutput16 OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main \"main\" %input OpExecutionMode %main OriginUpperLeft
            OpDecorate %input Location 0 %void = OpTypeVoid %type = OpTypeFunction %void
            %half = OpTypeFloat 16 %float = OpTypeFloat 32 %pointer = OpTypePointer Input %half
            %input = OpVariable %pointer Input %main = OpFunction %void None %type %start = OpLabel
            %short = OpLoad %half %input %long = OpFConvert %float %short OpReturn OpFunctionEnd",
        );
        assert!(fixture.refuses(&[r#"hostile-name {"subject": %short, "name": "a"}"#]));
        assert!(!fixture.refuses(&[r#"hostile-name {"subject": %long, "name": "a"}"#]));
    }

    #[test]
    fn refuses_the_entry_point() {
        assert!(refuses(&[r#"hostile-name {"subject": %main, "name": "float"}"#]));
    }
}
