//! Recipes, and their JSON.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Kind;
use super::catalogue::Edit;
use super::handle::Handle;
use crate::program;
use isoshade_scene::ShaderId;

/// One entry of a recipe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transformation {
    /// What the handles of the instructions that it makes begin with.
    pub(super) serial: u32,
    #[serde(flatten)]
    pub(super) edit: Edit,
}

impl Transformation {
    /// Its kind.
    pub fn kind(&self) -> Kind {
        self.edit.kind()
    }

    /// One of `kind` that applies to a program, and the draft that it makes.
    pub(crate) fn draw(kind: Kind, draw: &mut program::Draw) -> Option<(Self, program::Draft)> {
        kind.draw_on_program(draw).map(|(edit, next)| (Self { serial: draw.serial, edit }, next))
    }

    /// What it makes of a program, if its precondition holds.
    pub(crate) fn on_program(&self, draft: &program::Draft) -> Option<program::Draft> {
        self.edit.on_program(draft, self.serial)
    }

    fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a transformation is plain data")
    }
}

/// The transformations that turn one shader of a scene into a variant.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Recipe {
    /// The version of the JSON.
    pub format_version: u32,
    /// The hash of the scene. Facts from a profile hold for no other.
    pub scene: String,
    /// The shader that is transformed.
    pub shader: ShaderId,
    /// In the order in which they are applied.
    pub transformations: Vec<Transformation>,
}

/// Why a text is not a recipe.
#[derive(Debug, thiserror::Error)]
pub enum RecipeError {
    /// It is not JSON, or not of this form.
    #[error("not a recipe: {0}")]
    Json(#[from] serde_json::Error),
    /// A later isoshade wrote it.
    #[error("the recipe has format_version {0}, and this isoshade reads up to {FORMAT_VERSION}")]
    Newer(u32),
}

const FORMAT_VERSION: u32 = 1;

impl Recipe {
    /// A recipe of the current format.
    pub fn new(scene: String, shader: ShaderId, transformations: Vec<Transformation>) -> Self {
        Self { format_version: FORMAT_VERSION, scene, shader, transformations }
    }

    /// JSON with one transformation on each line, so that lines can be deleted by hand.
    pub fn to_json(&self) -> String {
        let lines = self.transformations.iter().map(|it| format!("\n    {}", it.to_json()));
        format!(
            "{{\n  \"format_version\": {},\n  \"scene\": {},\n  \"shader\": {},\n  \
             \"transformations\": [{}\n  ]\n}}\n",
            self.format_version,
            Json::from(self.scene.as_str()),
            self.shader.0,
            lines.collect::<Vec<_>>().join(","),
        )
    }

    /// Reads what [`Self::to_json`] writes.
    pub fn from_json(text: &str) -> Result<Self, RecipeError> {
        #[derive(Deserialize)]
        struct Header {
            format_version: u32,
        }
        match serde_json::from_str(text)? {
            Header { format_version: ..=FORMAT_VERSION } => Ok(serde_json::from_str(text)?),
            Header { format_version } => Err(RecipeError::Newer(format_version)),
        }
    }
}

/// For each transformation, the indices of the earlier ones whose instructions it names.
pub fn dependencies(transformations: &[Transformation]) -> Vec<Vec<usize>> {
    let mut indices = FxHashMap::default();
    let each = transformations.iter().enumerate().map(|(index, transformation)| {
        // The only strings in the data of a kind are handles and the names of enumerants.
        let json = transformation.to_json();
        let named = json.split('"').filter(|text| text.starts_with('@'));
        let makers = named.filter_map(|text| match text.parse() {
            Ok(Handle::Made { serial, .. }) => indices.get(&serial).copied(),
            _ => None,
        });
        let mut makers: Vec<usize> = makers.collect();
        makers.sort_unstable();
        makers.dedup();
        indices.entry(transformation.serial).or_insert(index);
        makers
    });
    each.collect()
}
