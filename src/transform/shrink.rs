//! Making a transformation smaller, for reduction.

use super::catalogue::Edit;
use super::donation::Piece;
use super::{Donors, Kind, Transformation};
use crate::spirv::Module;

impl Transformation {
    fn piece(&self) -> Option<&Piece> {
        match &self.edit {
            Edit::DonateDead(it) => Some(&it.piece),
            Edit::DonateLive(it) => Some(&it.form.piece),
            _ => None,
        }
    }

    /// The code that it donates: one function, and no entry point.
    pub fn donation(&self) -> Option<Module> {
        self.piece().map(Piece::module)
    }

    /// The donors that give what it donates, and nothing else.
    pub fn donors(&self) -> Donors {
        let only = |piece| Donors::only(piece, self.kind() == Kind::DonateLive);
        self.piece().map(only).unwrap_or_default()
    }

    /// The same with `module` donated, which is a valid cut of [`Self::donation`] with the same
    /// ids. Code that is to run is made safe again.
    pub fn with_donation(&self, module: &Module) -> Option<Self> {
        let mut new = self.clone();
        let (piece, arguments, is_live) = match &mut new.edit {
            Edit::DonateDead(it) => (&mut it.piece, &mut it.arguments, false),
            Edit::DonateLive(it) => (&mut it.form.piece, &mut it.form.arguments, true),
            _ => return None,
        };
        *piece = piece.cut_to(module, arguments, is_live)?;
        Some(new)
    }
}
