//! What a compiler has done to the meaning of a scene.

use isoshade_judge::{Allowed, Cause, Judgement, Options, Refusal, Relation, Rules};
use isoshade_scene::{Outputs, Scene};

/// How many times longer than before a shader must run for a step to be blamed for it.
const FUEL_MARGIN: u64 = 64;

/// A compiler's product, held against what it was given.
#[derive(Debug)]
pub enum Change {
    /// The outputs can be the same.
    Kept {
        /// What the product may output.
        later: Judgement,
        /// Whether some are less constrained than they were, which blames nobody.
        is_wider: bool,
    },
    /// The compiler is wrong.
    Broken {
        /// In words.
        how: String,
        /// Whether it has made behaviour or an output undefined.
        is_undefined: bool,
        /// Outputs that the product may have, if it has any.
        witness: Option<Outputs>,
    },
    /// The judge cannot run the product.
    Unknown(Refusal),
}

/// How a product is judged.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub rules: Rules,
    /// Whether it was read back from text.
    pub is_read_back: bool,
    /// Whether the judge gives up sooner on one that does not end, and so may blame one that is merely slow.
    pub is_hasty: bool,
}

impl Change {
    /// Judges `product`, which is to meet the `standard` of what it was made from.
    pub fn of(standard: &Judgement, product: &Scene) -> Self {
        let terms = Terms { rules: Rules::Vulkan, is_read_back: false, is_hasty: false };
        Self::under(terms, standard, product)
    }

    /// The same under other `terms`.
    pub(super) fn under(terms: Terms, standard: &Judgement, product: &Scene) -> Self {
        let Terms { rules, is_read_back, is_hasty } = terms;
        let usual =
            if is_hasty { Options::for_times(FUEL_MARGIN, standard) } else { Options::default() };
        let options = &Options { rules, ..usual };
        let broken = |how, is_undefined| Self::Broken { how, is_undefined, witness: None };
        let mut division = None;
        let later = isoshade_judge::judge(product, options).or_else(|refusal| match &refusal {
            // The text leaves only the result open. The undefined behaviour is its reader's doing.
            Refusal::Undefined(how) if is_read_back && is_of_division(&how.cause) => {
                division = Some(refusal);
                isoshade_judge::judge(product, &Options { has_loose_division: true, ..*options })
            }
            _ => Err(refusal),
        });
        let later = match later {
            Ok(later) => later,
            // In text, `?:` and `&&` may be branches, and a division may get a guard. Either way of
            // such a choice is harmless.
            Err(Refusal::Undefined(how))
                if matches!(how.cause, Cause::UndefinedBranch | Cause::DivisionByUndefined)
                    && standard.chooses_by_undefined() =>
            {
                return Self::Unknown(Refusal::Undefined(how));
            }
            Err(Refusal::Undefined(how)) => {
                return broken(format!("it adds undefined behaviour: {how}"), true);
            }
            Err(Refusal::OutOfFuel) if standard.leaves_room_for(FUEL_MARGIN) => {
                return broken(
                    "it makes a shader that ends soon into one that does not end".into(),
                    false,
                );
            }
            Err(refusal) => return Self::Unknown(refusal),
        };
        match isoshade_judge::compare(standard, &later) {
            Relation::Broken(how) => Self::Broken {
                how: how.to_string(),
                is_undefined: how.found.contains(&Allowed::Undefined),
                witness: Some(later.witness()),
            },
            _ if let Some(refusal) = division => Self::Unknown(refusal),
            relation => Self::Kept { later, is_wider: matches!(relation, Relation::Wider) },
        }
    }
}

/// Whether `cause` is a division by zero, or one that overflows.
pub(super) fn is_of_division(cause: &Cause) -> bool {
    matches!(cause, Cause::DivisionByZero | Cause::DivisionOverflow)
}

#[cfg(test)]
mod tests {
    use super::*;
    use isoshade_judge::Case;
    use isoshade_scene::load;

    fn case(code: &str) -> Case {
        let text = format!(
            "OpCapability Shader\nOpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1
            %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool
            %true = OpConstantTrue %bool\n%ptr = OpTypePointer Function %bool
            %int = OpTypeInt 32 1\n%two = OpConstant %int 2\n%some = OpUndef %int
            %float = OpTypeFloat 32\n%zero = OpConstant %float 0
            %main = OpFunction %void None %fn\n%entry = OpLabel\n%v = OpVariable %ptr Function
            %any = OpLoad %bool %v\n{code}\nOpReturn\nOpFunctionEnd"
        );
        Case::of(&load::contents("a.spvasm".as_ref(), text.as_bytes()).unwrap()[0].input).unwrap()
    }

    #[test]
    fn a_branch_on_an_undefined_value_is_a_fault_unless_it_may_stand_for_a_selection() {
        let branch = case(
            "OpSelectionMerge %end None\nOpBranchConditional %any %then %end
            %then = OpLabel\nOpBranch %end\n%end = OpLabel",
        );
        let is_fault = |before| {
            matches!(
                Change::of(&case(before).standard.unwrap(), &branch.scene),
                Change::Broken { .. }
            )
        };
        assert!(is_fault("%x = OpSelect %bool %true %any %true"));
        assert!(!is_fault("%x = OpSelect %bool %any %true %true"));
        assert!(!is_fault("%u = OpUndef %bool\n%x = OpSelect %bool %u %true %true"));
        assert!(!is_fault("%x = OpLogicalAnd %bool %any %true"));
    }

    #[test]
    fn a_loop_whose_end_is_too_close_to_call_may_be_endless() {
        let looping = |condition: &str| {
            case(&format!(
                "%bits = OpBitcast %int %zero\n%product = OpFMul %float %zero %zero
                %open = OpBitcast %int %product\nOpBranch %head\n%head = OpLabel\n%c = {condition}
                OpLoopMerge %end %head None\nOpBranchConditional %c %head %end\n%end = OpLabel"
            ))
        };
        let endless = looping("OpULessThan %bool %bits %two").scene;
        let change = |before| Change::of(&looping(before).standard.unwrap(), &endless);
        assert!(matches!(change("OpULessThan %bool %open %two"), Change::Unknown(_)));
        assert!(matches!(change("OpULessThan %bool %two %bits"), Change::Broken { .. }));
    }

    #[test]
    fn a_guard_against_overflow_may_pick_the_divisor_by_an_undefined_dividend() {
        let guarded = case("%by = OpIMul %int %some %two\n%x = OpSDiv %int %some %by");
        let change = |before| Change::of(&case(before).standard.unwrap(), &guarded.scene);
        for division in ["%x = OpSDiv %int %some %two", "%x = OpSRem %int %some %two"] {
            assert!(matches!(change(division), Change::Unknown(_)), "{division}");
        }
        assert!(matches!(change("%x = OpSDiv %int %two %two"), Change::Broken { .. }));
    }
}
