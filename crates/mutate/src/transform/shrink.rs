//! Making a transformation smaller, for reduction.

use serde_json::Value as Json;

use super::catalogue::{Edit, Family};
use super::donation::Piece;
use super::kit::Draw;
use super::{Donors, Draft, Kind, Palette, Transformation};
use isoshade_choices::Choices;
use isoshade_spirv::Module;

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
    fn donors(&self) -> Donors {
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

impl Draft {
    /// Draws a transformation of `kind` to stand in for `old`, and applies it if its precondition
    /// holds. It donates nothing but what `old` does. It may keep the site or the form of `old`.
    pub fn try_like(
        &mut self,
        old: &Transformation,
        kind: Kind,
        choices: &mut Choices,
    ) -> Option<Transformation> {
        let palette = Palette { avoid: &[], focus: choices.one_of([4, 8]), donors: &old.donors() };
        let mut edit = kind.propose(&mut Draw::new(self, palette, choices))?;
        // What a kind of the profile says holds only of the instruction that it was drawn for.
        if old.piece().is_none()
            && [kind, old.kind()].iter().all(|it| it.family() != Family::Profile)
        {
            edit = crossed(&old.edit, &edit, choices)?;
        }
        // Later ones may name the instructions of `old`, and find those of its stand-in.
        let serial = if kind == old.kind() { old.serial } else { choices.word() % SERIALS };
        Some(Transformation { serial, edit }).filter(|it| self.apply(it))
    }
}

/// A serial number that is drawn is below this. One that is taken does not apply.
const SERIALS: u32 = 1000;

/// `new`, with some fields of `old` in the place of those of the same name: its site, or its form.
/// A field is never taken apart, since it may be a fact about an instruction that it names.
fn crossed(old: &Edit, new: &Edit, choices: &mut Choices) -> Option<Edit> {
    let [Ok(Json::Object(old_fields)), Ok(Json::Object(mut fields))] =
        [old, new].map(serde_json::to_value)
    else {
        return None;
    };
    let keeps_form = old.kind() == new.kind() && choices.chance(2, 3);
    for (name, field) in old_fields {
        let is_kept =
            if field.to_string().contains("\"@") { choices.chance(1, 2) } else { keeps_form };
        if is_kept && let Some(place) = fields.get_mut(&name) {
            *place = field;
        }
    }
    serde_json::from_value(fields.into()).ok()
}
