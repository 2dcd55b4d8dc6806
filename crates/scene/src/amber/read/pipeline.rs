//! `PIPELINE` and `DERIVE_PIPELINE`.

use rustc_hash::FxHashMap;

use super::resources::MAX_SIDE;
use super::{Named, Reader, state};
use crate::Subgroups;
use crate::amber::keywords::POLYGON_MODES;
use crate::amber::keywords::SWITCH;
use crate::load::Problem;
use crate::reflect::partner;
use crate::{
    Attachment, Attribute, Binding, ImageShape, Pipeline, Program, ResourceId, ShaderId, Shape,
    Slot, Stage, State, StencilFace,
};

/// More vertex inputs, or colour attachments, than any device has.
pub const MAX_LOCATIONS: u32 = 256;

/// How the passes of spirv-opt start that change what a shader does, or how it is bound.
const MEANINGFUL_PASSES: &str = "--graphics-robust-access --set-spec-const --freeze-spec-const
    --relax-float --convert-relaxed --convert-to-sampled --descriptor- --switch-descriptorset
    --resolve-binding --split-combined --inst- --replace-invalid --legalize-hlsl";

/// What the lines of a pipeline have said so far.
#[derive(Clone, Default)]
pub struct Parts {
    is_graphics: bool,
    shaders: FxHashMap<Stage, ShaderId>,
    size: Option<[u32; 2]>,
    attributes: Vec<Attribute>,
    pub attachments: Vec<Attachment>,
    pub resolves: Vec<ResourceId>,
    /// The elements at each slot, and where in this list each slot is.
    pub bindings: Vec<Vec<Binding>>,
    pub slots: FxHashMap<Slot, usize>,
    pub push_constants: Option<ResourceId>,
    pub state: State,
    has_stencil_test: bool,
    stencil: [StencilFace; 2],
}

impl Reader<'_> {
    pub(super) fn pipeline(&mut self) -> Result<(), Problem> {
        let is_graphics = self.words.keyword(&[("graphics", true), ("compute", false)])?;
        let name = self.new_name(Named::Pipeline, self.scene.pipelines.len())?;
        self.pipeline_body(name, Parts { is_graphics, ..Parts::default() })
    }

    pub(super) fn derived_pipeline(&mut self) -> Result<(), Problem> {
        let name = self.new_name(Named::Pipeline, self.scene.pipelines.len())?;
        self.words.expect("FROM")?;
        let parent = self.pipeline_name()?;
        let parts = self
            .parts
            .get(parent.0)
            .ok_or_else(|| self.words.error("a pipeline cannot derive from itself"))?;
        self.pipeline_body(name, parts.clone())
    }

    fn pipeline_body(&mut self, name: String, mut parts: Parts) -> Result<(), Problem> {
        self.positions.pipelines.push(self.words.position());
        self.words.end_line()?;
        while let Some(word) = self.words.in_block()? {
            self.pipeline_line(word, &mut parts)?;
            self.words.end_line()?;
        }
        let program = match parts.is_graphics {
            true => self.graphics(&parts)?,
            false => Program::Compute { shader: self.attached(&parts, Stage::Compute)? },
        };
        let bindings: Vec<_> = parts.bindings.concat();
        // A derived pipeline costs as much as its parent, however short its text.
        self.spend(
            256 * (1
                + bindings.len()
                + parts.attributes.len()
                + parts.attachments.len()
                + parts.resolves.len()),
        )?;
        self.scene.pipelines.push(Pipeline {
            name,
            program,
            bindings,
            push_constants: parts.push_constants,
        });
        self.parts.push(parts);
        Ok(())
    }

    fn pipeline_line(&mut self, word: &str, parts: &mut Parts) -> Result<(), Problem> {
        match word {
            "ATTACH" => {
                let shader = self.attach()?;
                let stage = self.scene[shader].stage;
                if !stage.is_run() {
                    return Err(self.words.unsupported(&format!("a {stage} shader in a pipeline")));
                }
                if parts.is_graphics == (stage == Stage::Compute) {
                    return Err(self
                        .words
                        .error(format!("this pipeline cannot have a {stage} shader")));
                }
                parts.shaders.insert(stage, shader);
            }
            "SUBGROUP" => self.subgroups()?,
            "SHADER_OPTIMIZATION" => self.optimisation()?,
            "FRAMEBUFFER_SIZE" => parts.size = Some([self.side()?, self.side()?]),
            "BIND" => self.bind(parts)?,
            "VERTEX_DATA" => {
                let attribute = self.attribute()?;
                parts.attributes.retain(|it| it.location != attribute.location);
                parts.attributes.push(attribute);
            }
            "INDEX_DATA" => parts.state.indices = Some(self.buffer_name()?),
            "VIEWPORT" => parts.state.viewport = Some(state::viewport(&mut self.words)?),
            "POLYGON_MODE" => parts.state.polygon_mode = self.words.keyword(POLYGON_MODES)?,
            "DEPTH" => state::depth(&mut self.words, &mut parts.state.depth)?,
            "STENCIL" => {
                state::stencil(&mut self.words, &mut parts.has_stencil_test, &mut parts.stencil)?
            }
            "BLEND" => state::blend(&mut self.words, parts.state.blend.get_or_insert_default())?,
            // It means nothing without a tessellation shader.
            "PATCH_CONTROL_POINTS" => _ = self.words.number::<u32>()?,
            _ => return Err(self.words.unexpected(word, "a line of a pipeline, or END")),
        }
        Ok(())
    }

    /// A scene has one way to form subgroups. They are full wherever a workgroup's size allows.
    fn subgroups(&mut self) -> Result<(), Problem> {
        self.known_name(Named::Shader)?;
        while let Some(word) = self.words.in_block()? {
            let stated = match word {
                "FULLY_POPULATED" => self.words.keyword(SWITCH).map(|_| None)?,
                "VARYING_SIZE" => self.words.keyword(SWITCH)?.then_some(Subgroups::Varying),
                "REQUIRED_SIZE" if self.words.accept("MIN") || self.words.accept("MAX") => None,
                "REQUIRED_SIZE" => match self.words.count("the size of a subgroup", 128)? {
                    size if size.is_power_of_two() => Some(Subgroups::Consecutive(size)),
                    _ => return Err(self.words.error("the size of a subgroup is a power of two")),
                },
                _ => return Err(self.words.unexpected(word, "a setting of subgroups, or END")),
            };
            if stated.is_some_and(|it| *self.scene.subgroups.get_or_insert(it) != it) {
                return Err(self.words.unsupported("subgroups of several sizes in one script"));
            }
        }
        Ok(())
    }

    /// Optimising is for a target's steps to do, so passes that keep a shader's meaning are left out.
    fn optimisation(&mut self) -> Result<(), Problem> {
        self.known_name(Named::Shader)?;
        while let Some(pass) = self.words.in_block()? {
            if MEANINGFUL_PASSES.split_whitespace().any(|start| pass.starts_with(start)) {
                return Err(self.words.unsupported(&format!(
                    "SHADER_OPTIMIZATION with {pass}, which changes what a shader does"
                )));
            }
        }
        Ok(())
    }

    pub(super) fn location(&mut self) -> Result<u32, Problem> {
        let location = Some(self.words.keyed("LOCATION")?).filter(|&it| it < MAX_LOCATIONS);
        location.ok_or_else(|| {
            self.words.error(format!("a location must be below the limit of {MAX_LOCATIONS}"))
        })
    }

    fn attribute(&mut self) -> Result<Attribute, Problem> {
        let (buffer, location) = (self.buffer_name()?, self.location()?);
        let (mut offset, mut stride, mut is_per_instance) = (0, None, false);
        let (mut format, mut size) = (self.element(buffer).format, self.element(buffer).size);
        loop {
            match self.words.take() {
                "" => break,
                "RATE" => {
                    is_per_instance =
                        self.words.keyword(&[("vertex", false), ("instance", true)])?
                }
                "OFFSET" => offset = self.words.number()?,
                "STRIDE" => stride = Some(self.words.count("a stride", u32::MAX)?),
                "FORMAT" => {
                    let given = self.format()?;
                    format = Some(given);
                    size = given.channel.bytes() * usize::from(given.count.next_power_of_two());
                }
                word => return Err(self.words.unexpected(word, "RATE, FORMAT, OFFSET or STRIDE")),
            }
        }
        let format =
            format.ok_or_else(|| self.words.error("matrices and structs need a FORMAT here"))?;
        Ok(Attribute {
            location,
            buffer,
            format,
            offset,
            stride: stride.unwrap_or(size as u32),
            is_per_instance,
        })
    }

    fn attached(&self, parts: &Parts, stage: Stage) -> Result<ShaderId, Problem> {
        let found = parts.shaders.get(&stage).copied();
        found.ok_or_else(|| self.words.error(format!("this pipeline has no {stage} shader")))
    }

    fn graphics(&mut self, parts: &Parts) -> Result<Program, Problem> {
        let vertex = self.attached(parts, Stage::Vertex)?;
        let fragment = match parts.shaders.get(&Stage::Fragment) {
            Some(&fragment) => fragment,
            None => self.add_shader(partner::idle_fragment())?,
        };
        let size = parts.size.unwrap_or([250; 2]);
        let (mut attachments, mut resolves) =
            (parts.attachments.clone(), parts.resolves.iter().copied());
        for attachment in &mut attachments {
            if self.frame(attachment.image, size, attachment.level)?.samples > 1 {
                attachment.resolve = resolves.next();
            }
        }
        for &image in parts.resolves.iter().chain(&parts.state.depth_image) {
            self.frame(image, size, 0)?;
        }
        let state =
            State { stencil: parts.has_stencil_test.then_some(parts.stencil), ..parts.state };
        Ok(Program::Graphics {
            vertex,
            fragment,
            attributes: parts.attributes.clone(),
            attachments,
            size,
            state,
        })
    }

    /// Gives a resource the size at which its `level` fills a framebuffer, whatever it had.
    pub(super) fn frame(
        &mut self,
        id: ResourceId,
        size: [u32; 2],
        level: u32,
    ) -> Result<ImageShape, Problem> {
        let old = self.scene[id].image().unwrap_or(ImageShape::flat(0, 0));
        let name = &self.scene[id].name;
        if level >= old.levels || size.iter().any(|&side| side > MAX_SIDE >> level) {
            return Err(self.words.error(format!("`{name}` has no level {level} of this size")));
        }
        let shape = ImageShape {
            levels: old.levels,
            samples: old.samples,
            ..ImageShape::flat(size[0] << level, size[1] << level)
        };
        if shape == old {
            self.framed.insert(id);
            return Ok(shape);
        }
        if !self.framed.insert(id) {
            return Err(self.words.error(format!("`{name}` is in framebuffers of two sizes")));
        }
        let bytes = shape.texels().saturating_mul(self.scene[id].format.bytes());
        self.spend(bytes)?;
        self.scene[id].data.resize(bytes, 0);
        self.scene[id].shape = Shape::Image(shape);
        Ok(shape)
    }
}
