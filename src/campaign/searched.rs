//! The scenes that the search has found for bare shaders, kept in the campaign's folder for its later runs.

use std::path::Path;

use isoshade_judge::{Case, Inputs};
use isoshade_scene::load::Input;

use crate::store::{self, snapshot};
use isoshade_tools::hashes;

const FOLDER: &str = "searched";

/// The case of `input`, as [`Case::with`] gives it.
pub fn case(campaign: &Path, input: &Input, inputs: Inputs) -> Result<Case, String> {
    let (Input::Bare(shader), Inputs::Searched) = (input, inputs) else {
        return Case::with(input, inputs);
    };
    let key = snapshot::encode(shader).map_err(|error| error.to_string())?;
    let file = campaign.join(FOLDER).join(hashes::hash(&key));
    if let Ok(Some(scene)) = snapshot::read(&file) {
        return Ok(Case::new(scene));
    }
    let case = Case::with(input, inputs)?;
    // A search that was cut short would give another scene. One that cannot be kept is only made again.
    if !isoshade_tools::stop::is_due()
        && store::is_campaign(campaign)
        && let Ok(bytes) = snapshot::encode(&case.scene)
    {
        _ = std::fs::create_dir_all(campaign.join(FOLDER))
            .map(|()| store::write_file(&file, &bytes));
    }
    Ok(case)
}
