//! Expressions that equal the value within them.

pub mod bound_by_itself;
pub mod convert_and_back;
pub mod de_morgan;
pub mod divide_and_restore;
pub mod negate_comparison;
pub mod negate_twice;
pub mod neutral_operator;
pub mod rebuild_bits;
pub mod reduce_booleans;
pub mod select_same;
pub mod swap_operands;
pub mod wrap_shift_count;
