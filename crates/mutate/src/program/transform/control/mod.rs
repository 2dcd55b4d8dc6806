//! Other control flow around the same statements.

pub mod closing_jump;
pub mod extend_continuing;
pub mod for_to_loop;
pub mod if_to_switch;
pub mod nest_conditions;
pub mod rearrange_cases;
pub mod rewrite_while;
pub mod short_circuit_to_if;
pub mod swap_branches;
pub mod wrap_in_if;
pub mod wrap_in_loop;
pub mod wrap_in_switch;
