//! Having the driver compile one pipeline.

use std::collections::BTreeMap;
use std::ffi::CString;

use ash::vk;

use super::CompileOnlyDevice;
use crate::gpu::{support, unsupported};
use crate::{Fault, Stop};
use isoshade_scene::interface::{DescriptorKind, Interface};
use isoshade_scene::{Bound, Format, Pipeline, Program, Scene, Shader, Stage};
use isoshade_spirv::StorageClass;

/// The objects that are made for one pipeline. Dropping it destroys them.
struct Objects<'d> {
    device: &'d ash::Device,
    modules: Vec<vk::ShaderModule>,
    sets: Vec<vk::DescriptorSetLayout>,
    layout: vk::PipelineLayout,
    pass: vk::RenderPass,
    pipelines: Vec<vk::Pipeline>,
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        let device = self.device;
        // SAFETY: each is the device's or is null, and nothing has been submitted that uses it.
        unsafe {
            self.pipelines.iter().for_each(|&it| device.destroy_pipeline(it, None));
            device.destroy_render_pass(self.pass, None);
            device.destroy_pipeline_layout(self.layout, None);
            self.sets.iter().for_each(|&it| device.destroy_descriptor_set_layout(it, None));
            self.modules.iter().for_each(|&it| device.destroy_shader_module(it, None));
        }
    }
}

fn refused(error: vk::Result) -> Stop {
    Fault::Rejected.because(format!("the driver gives {error:?}"))
}

/// Without `has_attributes`, a graphics pipeline draws a rectangle.
pub fn compile(
    open: &CompileOnlyDevice,
    scene: &Scene,
    pipeline: &Pipeline,
    has_attributes: bool,
) -> Result<(), Stop> {
    let CompileOnlyDevice { device, limits, .. } = open;
    let shaders: Vec<&Shader> = pipeline.shaders().into_iter().map(|id| &scene[id]).collect();
    let ours = |why: String| Fault::Ours.because(why);
    let modules = shaders.iter().map(|it| it.binary.decode().map_err(|error| ours(error.cause)));
    let modules = modules.collect::<Result<Vec<_>, _>>()?;
    let interfaces =
        modules.iter().zip(&shaders).map(|(it, shader)| Interface::of_shader(it, shader));
    let interfaces = interfaces.collect::<Result<Vec<_>, _>>().map_err(ours)?;
    for interface in &interfaces {
        open.abilities.check(interface)?;
        let (sides, volume) =
            (limits.max_compute_work_group_size, limits.max_compute_work_group_invocations);
        support::check_workgroup(interface, sides, volume)?;
    }

    let (modules, sets, layout, pass, pipelines) = Default::default();
    let mut objects = Objects { device, modules, sets, layout, pass, pipelines };
    objects.add_layout(limits, scene, pipeline, &interfaces)?;
    let names: Vec<_> =
        shaders.iter().map(|it| CString::new(&*it.entry).unwrap_or_default()).collect();
    let mut stages = Vec::new();
    for (shader, name) in shaders.iter().zip(&names) {
        let info = vk::ShaderModuleCreateInfo::default().code(shader.binary.words());
        // SAFETY: nothing can vouch for what a driver does with a module; finding out is the point.
        let module = unsafe { device.create_shader_module(&info, None) }.map_err(refused)?;
        objects.modules.push(module);
        let stage = match shader.stage {
            Stage::Vertex => vk::ShaderStageFlags::VERTEX,
            Stage::Fragment => vk::ShaderStageFlags::FRAGMENT,
            _ => vk::ShaderStageFlags::COMPUTE,
        };
        stages.push(
            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(name),
        );
    }
    let Program::Graphics { attributes, .. } = &pipeline.program else {
        let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(objects.layout);
        // SAFETY: the layout matches the module.
        let made =
            unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        objects.pipelines = made.map_err(|(_, error)| refused(error))?;
        return Ok(());
    };
    let inputs = match has_attributes {
        true => attributes
            .iter()
            .map(|it| Ok((it.location, format(it.format)?)))
            .collect::<Result<_, Stop>>()?,
        false => vec![(0, vk::Format::R32G32_SFLOAT)],
    };
    let mut read = interfaces[0].locations(StorageClass::Input).into_iter();
    if let Some(at) = read.find(|&at| inputs.iter().all(|&(location, _)| location != at)) {
        return unsupported(format!("a vertex input at location {at}, where there is no data"));
    }
    objects.add_graphics(limits, scene, pipeline, &stages, &inputs)
}

impl Objects<'_> {
    fn add_layout(
        &mut self,
        limits: &vk::PhysicalDeviceLimits,
        scene: &Scene,
        pipeline: &Pipeline,
        interfaces: &[Interface],
    ) -> Result<(), Stop> {
        let mut sets: Vec<BTreeMap<u32, vk::DescriptorSetLayoutBinding>> = Vec::new();
        let used = interfaces.iter().flat_map(|shader| {
            let all = shader.descriptors().into_iter().filter(|it| it.is_used);
            all.map(|whole| shader.element_of(whole).map_or(whole, |it| it.0))
        });
        for descriptor in used {
            let slot = descriptor.slot;
            let Some(first) = pipeline.bound_at(slot).next() else {
                return unsupported(format!("a shader that uses {slot}, where nothing is bound"));
            };
            if slot.set >= limits.max_bound_descriptor_sets {
                return unsupported(format!("descriptor set {}", slot.set));
            }
            let binding = vk::DescriptorSetLayoutBinding::default()
                .binding(slot.binding)
                .descriptor_type(descriptor_type(descriptor.kind, first.bound)?)
                .descriptor_count(pipeline.bound_at(slot).count() as u32)
                .stage_flags(vk::ShaderStageFlags::ALL);
            sets.resize_with(sets.len().max(slot.set as usize + 1), BTreeMap::new);
            sets[slot.set as usize].insert(slot.binding, binding);
        }
        for set in sets {
            let bindings: Vec<_> = set.into_values().collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: each binding is there once.
            self.sets.push(
                unsafe { self.device.create_descriptor_set_layout(&info, None) }
                    .map_err(refused)?,
            );
        }
        let size = limits.max_push_constants_size;
        if pipeline.push_constants.is_some_and(|id| scene[id].data.len() > size as usize) {
            return unsupported(format!("more than {size} bytes of push constants"));
        }
        let range =
            [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&self.sets)
            .push_constant_ranges(&range);
        // SAFETY: the sets are the device's, and within its limits.
        self.layout =
            unsafe { self.device.create_pipeline_layout(&info, None) }.map_err(refused)?;
        Ok(())
    }

    /// The formats and the samples are the scene's, since they shape the code. The rest is plain.
    fn add_graphics(
        &mut self,
        limits: &vk::PhysicalDeviceLimits,
        scene: &Scene,
        pipeline: &Pipeline,
        stages: &[vk::PipelineShaderStageCreateInfo],
        inputs: &[(u32, vk::Format)],
    ) -> Result<(), Stop> {
        let layout = vk::ImageLayout::GENERAL;
        let (mut images, mut colours) = (Vec::new(), Vec::new());
        let mut samples = vk::SampleCountFlags::TYPE_1;
        for attachment in pipeline.attachments() {
            let (image, at) = (&scene[attachment.image], attachment.location as usize);
            if attachment.location >= limits.max_color_attachments {
                return unsupported(format!("an attachment at location {at}"));
            }
            samples =
                vk::SampleCountFlags::from_raw(image.image().map_or(1, |shape| shape.samples));
            let unused = vk::AttachmentReference { attachment: vk::ATTACHMENT_UNUSED, layout };
            colours.resize(colours.len().max(at + 1), unused);
            colours[at].attachment = images.len() as u32;
            let description = vk::AttachmentDescription::default().format(format(image.format)?);
            images.push(description.samples(samples).initial_layout(layout).final_layout(layout));
        }
        let subpass = [vk::SubpassDescription::default().color_attachments(&colours)];
        let info = vk::RenderPassCreateInfo::default().attachments(&images).subpasses(&subpass);
        // SAFETY: each reference is to one of the images.
        self.pass = unsafe { self.device.create_render_pass(&info, None) }.map_err(refused)?;

        let (buffers, attributes): (Vec<_>, Vec<_>) = ((0..).zip(inputs))
            .map(|(binding, &(location, format))| {
                let buffer =
                    vk::VertexInputBindingDescription::default().binding(binding).stride(32);
                (
                    buffer,
                    vk::VertexInputAttributeDescription { location, binding, format, offset: 0 },
                )
            })
            .unzip();
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let later = [vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR];
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&later);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples);
        let write = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA);
        let writes = vec![write; colours.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .dynamic_state(&dynamic)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .color_blend_state(&blend)
            .layout(self.layout)
            .render_pass(self.pass);
        // SAFETY: the layout, the inputs and the pass match the modules.
        let made = unsafe {
            self.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        self.pipelines = made.map_err(|(_, error)| refused(error))?;
        Ok(())
    }
}

fn descriptor_type(wanted: DescriptorKind, bound: Bound) -> Result<vk::DescriptorType, Stop> {
    use {DescriptorKind as Wants, vk::DescriptorType as Type};
    Ok(match (wanted, bound) {
        (Wants::Uniform, Bound::Uniform(_)) => Type::UNIFORM_BUFFER,
        (Wants::Storage, Bound::Storage(_)) => Type::STORAGE_BUFFER,
        (Wants::Image(ty), Bound::StorageImage(_)) if ty.storage => Type::STORAGE_IMAGE,
        (Wants::Image(ty), Bound::Texture(_)) if !ty.storage => Type::SAMPLED_IMAGE,
        (Wants::Image(ty), Bound::StorageTexels(_)) if ty.storage => Type::STORAGE_TEXEL_BUFFER,
        (Wants::Image(_) | Wants::Combined(_), Bound::UniformTexels(_)) => {
            Type::UNIFORM_TEXEL_BUFFER
        }
        (Wants::Sampler, Bound::Sampler(_)) => Type::SAMPLER,
        (Wants::Image(_) | Wants::Sampler | Wants::Combined(_), Bound::Combined(..)) => {
            Type::COMBINED_IMAGE_SAMPLER
        }
        (Wants::Other(what), _) => return unsupported(what),
        _ => return unsupported("a shader that wants another descriptor than is bound"),
    })
}

/// A scene's format is written as Vulkan names it.
fn format(format: Format) -> Result<vk::Format, Stop> {
    let name = format.to_string();
    let mut all = (0..=vk::Format::D32_SFLOAT_S8_UINT.as_raw()).map(vk::Format::from_raw);
    all.find(|it| format!("{it:?}") == name)
        .map_or_else(|| unsupported(format!("the format {name}")), Ok)
}
