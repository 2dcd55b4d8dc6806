//! The Khronos validation layer in a worker. It writes to a file, which outlives a crash.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use isoshade_scene::load;

/// The name by which the Vulkan loader knows the layer.
pub const LAYER: &str = "VK_LAYER_KHRONOS_validation";

/// The file of the scratch folder in which the layer complains.
const LOG: &str = "layer.log";

/// What a layer says when a newer driver is asked about, or for, something that the layer has not heard of.
const NEWER_THAN_THE_LAYER: &str = "VUID-VkPhysicalDeviceProperties2-pNext-pNext,\
    VUID-VkPhysicalDeviceFeatures2-pNext-pNext,VUID-VkDeviceCreateInfo-pNext-pNext";

/// What a layer says, by either name, of a module whose specialisation constants its own spirv-opt
/// has folded wrongly. No pipeline is given values for them, so it has nothing else to find.
const SPECIALISED: &str = "VUID-VkPipelineShaderStageCreateInfo-pSpecializationInfo-06719,\
    VUID-VkPipelineShaderStageCreateInfo-pSpecializationInfo-06849";

/// The most bytes of the layer's complaints that are read.
const MAX_COMPLAINTS: u64 = 256 << 10;

/// Writes the layer's settings into `scratch`, and gives the variables that turn it on.
pub fn prepare(scratch: &Path) -> io::Result<BTreeMap<String, String>> {
    let settings = scratch.join("vk_layer_settings.txt");
    let text = format!(
        "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n\
         khronos_validation.report_flags = error\n\
         khronos_validation.check_shaders_caching = false\n\
         khronos_validation.message_id_filter = {NEWER_THAN_THE_LAYER},{SPECIALISED}\n\
         khronos_validation.log_filename = {}\n",
        scratch.join(LOG).display()
    );
    fs::write(&settings, text)?;
    Ok(BTreeMap::from([
        ("VK_INSTANCE_LAYERS".to_owned(), LAYER.to_owned()),
        ("VK_LAYER_SETTINGS_PATH".to_owned(), settings.display().to_string()),
    ]))
}

/// What the layer has complained of.
pub fn complaints(scratch: &Path) -> String {
    let log = load::read_start(&scratch.join(LOG), MAX_COMPLAINTS);
    String::from_utf8_lossy(&log.unwrap_or_default()).trim().to_owned()
}
