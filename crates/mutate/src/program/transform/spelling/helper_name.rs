//! A declaration or a member is renamed to what naga or Tint calls a helper, a temporary or an
//! interface of its own.

use crate::program::transform::kit::*;

const NAMES: &str = "DefaultConstructible FragmentInput_main NagaBufferLength NagaConstants ZeroValuefloat \
    _buffer_sizes _e1 _e2 _e5 _expr3 _fs2p_location0 _group_0_binding_0_cs _mslBufferSizes _result _tmp \
    _vs2fs_location0 a__b inner local local_1 loop_bound loop_init main_ main_1 main_inner member naga_abs \
    naga_div naga_f2i32 naga_frexp naga_mod naga_modf naga_neg phi_1 should_continue tint_array tint_div_i32 \
    tint_loop_idx tint_symbol tint_symbol_1 type_1 unnamed v_ v_1 x_1_";

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Gives a declaration a name that a back end makes up";
    const EXAMPLE: &str = "let x = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let name = edit.pick(&Vec::from_iter(NAMES.split(' ')))?;
        rename(site, edit, name)
    }
}
