//! Inputs that the user has set by name, in place of those that reflection would make up.

mod names;
mod place;

use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use self::names::Names;
use super::{Extent, build};
use crate::interface::Interface;
use crate::{Channel, Number, Scene, Shader, Stage};
use isoshade_spirv::{Decoration, Definitions, Module, Scalar};

/// What a file beside a shader says.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Given {
    /// A later one overrides an earlier one.
    pub settings: Vec<Setting>,
    /// The size of a fragment shader's frame.
    pub frame: Option<[u32; 2]>,
    /// The workgroups of a compute shader.
    pub groups: Option<[u32; 3]>,
}

/// The value of one input, or of a part of one.
#[derive(Debug, Serialize, Deserialize)]
pub struct Setting {
    /// As in `lights[2].colour`.
    pub name: String,
    /// The name that reflection gives to the buffer or image, for a module that has no names.
    pub resource: Option<String>,
    pub value: Value,
    /// Whether the shader need not have it, as with `glUniform`.
    pub is_optional: bool,
    /// Whether a shader has been found to have it.
    pub is_met: AtomicBool,
}

/// What an input is set to.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// One number for every component.
    Fill(Number),
    /// A number for each component. Whole vertices or texels are repeated as needed.
    List(Vec<Number>),
    /// Numbers for the first components, and zero for the rest.
    Start(Vec<Number>),
    /// GraphicsFuzz's texture.
    DefaultTexture,
}

impl Given {
    /// The scene of `shader` with these inputs, unless the shader is unsupported; or the mistake
    /// in them. What they do not name is as in the first input set.
    pub fn scene(&self, shader: &Shader) -> Result<Option<Scene>, String> {
        let mut module = shader.binary.decode().map_err(|error| error.to_string())?;
        let names = Names::of(&module);
        self.specialise(&mut module, &names)?;
        let shader = Shader { binary: module.encode(), ..shader.clone() };
        let interface = Interface::of_shader(&module, &shader)?;
        let mut extent = Extent::of(&interface, shader.stage, 0);
        match shader.stage {
            Stage::Fragment => extent.frame = self.frame.unwrap_or(extent.frame),
            Stage::Compute => extent.groups = self.groups.unwrap_or(extent.groups),
            _ => {}
        }
        let Ok(mut scene) = build(&shader, &interface, extent, 0) else { return Ok(None) };
        let placer = place::Placer { given: self, interface: &interface, names: &names, extent };
        placer.place(&mut scene).map(|()| Some(scene))
    }

    /// The name of a setting that no shader has taken.
    pub fn unmet(&self) -> Option<&str> {
        let unmet =
            self.settings.iter().find(|it| !it.is_optional && !it.is_met.load(Ordering::Relaxed));
        unmet.map(|setting| setting.name.as_str())
    }

    /// The last setting that has one of `names`.
    pub fn named(&self, names: &[&str]) -> Option<&Setting> {
        let is_it = |name: &str| names.iter().any(|&it| names::is_spelling(it, name));
        let all = self.settings.iter().filter(|setting| is_it(&setting.name));
        all.inspect(|setting| setting.meet()).last()
    }

    /// Writes specialisation constants into their defaults.
    fn specialise(&self, module: &mut Module, names: &Names) -> Result<(), String> {
        let defs = Definitions::of(module);
        let mut changes = Vec::new();
        for (at, inst) in module.instructions.iter().enumerate() {
            let Some((id, ty)) = inst.id.zip(inst.ty) else { continue };
            let Some(number) = defs.decoration(id, Decoration::SpecId) else { continue };
            let Some((scalar, _)) = defs.components(ty) else { continue };
            let Some(setting) = self.named(&[names.id(id), &format!("constant_{number}")]) else {
                continue;
            };
            // A short integer's sign goes on to the end of its word.
            let wide = if let Scalar::Int(_) = scalar { Scalar::Int(64) } else { scalar };
            let mut bytes = [0; 8];
            Channel::of(wide).store(setting.numbers(&[Channel::of(scalar)], 1)?[0], &mut bytes);
            changes.push((at, u64::from_le_bytes(bytes)));
        }
        for (at, bits) in changes {
            module.instructions[at].specialise(bits);
        }
        Ok(())
    }
}

impl Setting {
    /// A setting that the shader must have.
    pub fn new(name: String, value: Value) -> Self {
        Self { name, resource: None, value, is_optional: false, is_met: false.into() }
    }

    fn meet(&self) {
        self.is_met.store(true, Ordering::Relaxed);
    }

    /// A number for each of `channels`. A list may be any multiple of `period` that divides them.
    pub fn numbers(&self, channels: &[Channel], period: usize) -> Result<Vec<Number>, String> {
        let (name, count) = (&self.name, channels.len());
        let numbers: Vec<Number> = match &self.value {
            Value::Fill(number) => vec![*number; count],
            Value::List(list)
                if list.len().is_multiple_of(period) && count.is_multiple_of(list.len()) =>
            {
                list.iter().cycle().take(count).copied().collect()
            }
            Value::Start(list) if list.len() <= count => {
                let zeros = std::iter::repeat(Number::Integer(0));
                list.iter().copied().chain(zeros).take(count).collect()
            }
            Value::List(list) | Value::Start(list) => {
                let least = if period < count { format!("{period} or ") } else { String::new() };
                return Err(format!("`{name}` takes {least}{count} numbers, not {}", list.len()));
            }
            Value::DefaultTexture => return Err(format!("`{name}` is not a texture")),
        };
        match numbers.iter().zip(channels).find(|&(&number, &channel)| !holds(channel, number)) {
            Some((number, channel)) => {
                Err(format!("`{name}` cannot hold {number}: it is {}", describe(*channel)))
            }
            None => Ok(numbers),
        }
    }
}

/// Whether a shader can read `number` from `channel`, to within rounding if it reads a float.
fn holds(channel: Channel, number: Number) -> bool {
    let (value, mut bytes) = (f64::from(number), [0; 8]);
    channel.store(number, &mut bytes);
    match (channel, number) {
        (Channel::Unorm(_), _) => (0.0..=1.0).contains(&value),
        (Channel::Snorm(_), _) => (-1.0..=1.0).contains(&value),
        (Channel::Float(_), _) => channel.read(&bytes).is_finite(),
        (_, Number::Integer(_)) => channel.number(&bytes) == number,
        (_, Number::Float(_)) => channel.read(&bytes) == value,
    }
}

fn describe(channel: Channel) -> String {
    match channel {
        Channel::Unorm(_) => "of floats from 0 to 1".to_owned(),
        Channel::Snorm(_) => "of floats from -1 to 1".to_owned(),
        Channel::Uint(bits) => format!("of {bits}-bit unsigned integers"),
        Channel::Sint(bits) => format!("of {bits}-bit signed integers"),
        Channel::Float(bits) => format!("of {bits}-bit floats"),
    }
}
