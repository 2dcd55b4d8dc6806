//! A scene as a short script for any WebGPU, which a report gives in the place of isoshade.

use std::fmt::Write;

use isoshade_scene::{Channel, Program, ResourceId, Scene};
use serde_json::{Value, json};

/// The command that runs such a script on Dawn.
pub const ON_DAWN: &str = "npm install webgpu && node";

/// The same for wgpu.
pub const ON_WGPU: &str = "deno run --unstable-webgpu";

/// The same for wgpu on OpenGL.
pub const ON_WGPU_GL: &str = "DENO_WEBGPU_BACKEND=opengl deno run --unstable-webgpu";

const OPENING: &str = r#"const dawn = globalThis.navigator?.gpu ? null : await import("webgpu");
Object.assign(globalThis, dawn?.globals);
globalThis.gpu = dawn ? dawn.create([]) : navigator.gpu;
const adapter = await gpu.requestAdapter();
const requiredFeatures = [...adapter.features].filter((it) => /f16|subgroups|filterable/.test(it));
const device = await adapter.requestDevice({ requiredFeatures });
device.pushErrorScope("validation");
"#;

const RUNNING: &str = "const encoder = device.createCommandEncoder();
function buffer(size, words, usage) {
  const made = device.createBuffer({ size, usage: usage | GPUBufferUsage.COPY_DST });
  device.queue.writeBuffer(made, 0, new Uint32Array(words));
  return made;
}
";

const VERDICT: &str = r#"console.log((await device.popErrorScope())?.message ?? "no error");"#;

/// A component of an output that the script prints.
pub struct Probe {
    /// The output.
    pub resource: ResourceId,
    /// In bytes.
    pub offset: usize,
    /// The component's type.
    pub channel: Channel,
    /// What it must be, in words.
    pub expected: String,
}

/// The script of a scene whose shaders under test are WGSL, unless WebGPU cannot express the scene.
pub fn webgpu_script(scene: &Scene, probes: &[Probe]) -> Option<String> {
    if let Some(text) = scene.invalid_shader().and_then(|it| it.source.as_ref()) {
        return Some(format!(
            "{OPENING}{};\n{VERDICT}\ndevice.destroy();\n",
            module(&text.as_str())
        ));
    }
    let (job, mut script) = (super::job::describe(scene).ok()?, format!("{OPENING}{RUNNING}"));
    for (id, it) in job["resources"].as_object()? {
        script += &resource(id, it)?;
    }
    for it in job["commands"].as_array()? {
        script += &command(it)?;
    }
    let mut printing = String::new();
    if let Some(id) = probes.first().map(|it| it.resource) {
        let (image, size) = (&job["resources"][id.0.to_string()]["image"], scene[id].data.len());
        let row = image["row"].as_u64().map_or(size, |it| it as usize);
        let (pitch, rows) =
            (row.next_multiple_of(if image.is_null() { 4 } else { 256 }), size / row);
        writeln!(script, "const copy = buffer({}, [], GPUBufferUsage.MAP_READ);", pitch * rows)
            .ok()?;
        script += &match image {
            Value::Null => format!("encoder.copyBufferToBuffer(r{}, 0, copy, 0, {pitch});\n", id.0),
            _ => format!(
                "encoder.copyTextureToBuffer({{ texture: r{} }}, {{ buffer: copy, bytesPerRow: {pitch}, rowsPerImage: {} }}, {});\n",
                id.0, image["size"][1], image["size"]
            ),
        };
        printing += "await copy.mapAsync(GPUMapMode.READ);\nconst output = new DataView(copy.getMappedRange());\n";
        // WebGPU's Y runs the other way from Vulkan's.
        let is_turned = scene.pipelines.iter().any(|it| {
            matches!(it.program, Program::Graphics { vertex, .. } if scene[vertex].source.is_some())
                && it.drawn().any(|it| it == id)
        });
        for Probe { offset, channel, expected, .. } in probes {
            let y = if is_turned { rows - 1 - offset / row } else { offset / row };
            let kind = match channel {
                Channel::Float(_) => "Float",
                Channel::Sint(_) | Channel::Snorm(_) => "Int",
                Channel::Uint(_) | Channel::Unorm(_) => "Uint",
            };
            let value =
                format!("output.get{kind}{}({}, true)", channel.bits(), y * pitch + offset % row);
            writeln!(
                printing,
                "console.log({}, {value});",
                json!(format!("byte {offset}: expected {expected}, actual"))
            )
            .ok()?;
        }
    }
    Some(format!(
        "{script}device.queue.submit([encoder.finish()]);\n{VERDICT}\n{printing}device.destroy();\n"
    ))
}

fn module(code: &str) -> String {
    let code =
        code.replace('\\', r"\\").replace('`', r"\`").replace("${", r"\${").replace('\r', r"\r");
    format!("device.createShaderModule({{ code: `\n{code}` }})")
}

/// The number of bytes in `data`, and its words up to the last that is not zero.
fn words(data: &Value) -> Option<(usize, Value)> {
    let bytes: Vec<u8> = serde_json::from_value(data.clone()).ok()?;
    let mut words = Vec::from_iter(
        bytes.chunks(4).map(|it| it.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte))),
    );
    while words.pop_if(|it| *it == 0).is_some() {}
    Some((bytes.len().next_multiple_of(4), json!(words)))
}

fn resource(id: &str, resource: &Value) -> Option<String> {
    let ((size, words), image) = (words(&resource["data"])?, &resource["image"]);
    let mut names: Vec<String> = serde_json::from_value(resource["usages"].clone()).ok()?;
    names.extend(["COPY_SRC", "COPY_DST"].map(str::to_owned));
    names.dedup();
    let usage =
        |of: &str| Vec::from_iter(names.iter().map(|it| format!("GPU{of}Usage.{it}"))).join(" | ");
    if image.is_null() {
        return Some(format!("const r{id} = buffer({size}, {words}, {});\n", usage("Buffer")));
    }
    let dimension = image["view"].as_str().filter(|it| ["1d", "3d"].contains(it)).unwrap_or("2d");
    let (extent, format, view, row) =
        (&image["size"], &image["format"], &image["view"], &image["row"]);
    Some(format!(
        "const r{id} = device.createTexture({{ size: {extent}, format: {format}, dimension: \"{dimension}\", usage: {} }});\n\
         const v{id} = r{id}.createView({{ dimension: {view} }});\n\
         device.queue.writeTexture({{ texture: r{id} }}, Object.assign(new Uint32Array({}), {words}), {{ bytesPerRow: {row}, rowsPerImage: {} }}, {extent});\n",
        usage("Texture"),
        size / 4,
        extent[1],
    ))
}

fn command(command: &Value) -> Option<String> {
    let list = |all: &Value, each: &dyn Fn(&Value) -> Option<String>| {
        Some(all.as_array()?.iter().map(each).collect::<Option<Vec<_>>>()?.join(", "))
    };
    let render_pass = |start: &str| {
        let attachment = |id: &Value| {
            Some(if id.is_null() {
                "null".to_owned()
            } else {
                format!("{{ view: v{id}, storeOp: \"store\", {start} }}")
            })
        };
        Some(format!(
            "encoder.beginRenderPass({{ colorAttachments: [{}] }})",
            list(&command["attachments"], &attachment)?
        ))
    };
    if command["kind"] == "clear" {
        return Some(
            render_pass(&format!("loadOp: \"clear\", clearValue: {}", command["colour"]))?
                + ".end();\n",
        );
    }
    let program = &command["program"];
    program["immediates"].as_array().filter(|it| it.is_empty())?;
    let stage = |at: usize| {
        let it = &program["stages"][at];
        // Only Dawn has this, and a partner has no need of it.
        let code = it["code"].as_str()?.trim_start_matches(super::job::NO_UNIFORMITY);
        Some(format!(
            "module: {}, entryPoint: {}, constants: {}",
            module(code),
            it["entryPoint"],
            it["constants"]
        ))
    };
    let bindings = program["bindings"].as_array()?;
    let groups = bindings
        .iter()
        .filter_map(|it| it["group"].as_u64())
        .max()
        .map_or(0, |last| last.min(32) + 1);
    let group = |at: u64| Value::from_iter(bindings.iter().filter(|it| it["group"] == at).cloned());
    let mut lines = vec!["const layouts = [];".to_owned()];
    for at in 0..groups {
        lines.push(format!(
            "layouts.push(device.createBindGroupLayout({{ entries: [{}] }}));",
            list(&group(at), &|it| Some(it["layout"].to_string()))?
        ));
    }
    lines.push(
        "const layout = device.createPipelineLayout({ bindGroupLayouts: layouts });".to_owned(),
    );
    let end = if command["kind"] == "dispatch" {
        lines.push("const pass = encoder.beginComputePass();".to_owned());
        lines.push(format!(
            "pass.setPipeline(device.createComputePipeline({{ layout, compute: {{ {} }} }}));",
            stage(0)?
        ));
        format!("pass.dispatchWorkgroups(...{});", command["groups"])
    } else {
        let buffers = list(&command["inputs"], &|it| Some(it["layout"].to_string()))?;
        lines.push(format!("const pass = {};", render_pass("loadOp: \"load\"")?));
        lines.push(format!("const vertex = {{ {}, buffers: [{buffers}] }};", stage(0)?));
        lines.push(format!(
            "const fragment = {{ {}, targets: {} }};",
            stage(1)?,
            command["targets"]
        ));
        lines.push(format!("pass.setPipeline(device.createRenderPipeline({{ layout, vertex, fragment, primitive: {{ topology: {} }} }}));", command["topology"]));
        for (at, input) in command["inputs"].as_array()?.iter().enumerate() {
            let (size, words) = words(&input["data"])?;
            lines.push(format!(
                "pass.setVertexBuffer({at}, buffer({size}, {words}, GPUBufferUsage.VERTEX));"
            ));
        }
        format!("pass.draw(...{});", command["counts"])
    };
    let entry = |it: &Value| {
        let resource = match &it["resource"] {
            Value::Number(id) if it["layout"].get("buffer").is_some() => {
                format!("{{ buffer: r{id} }}")
            }
            Value::Number(id) => format!("v{id}"),
            sampler => format!("device.createSampler({sampler})"),
        };
        Some(format!("{{ binding: {}, resource: {resource} }}", it["layout"]["binding"]))
    };
    for at in 0..groups {
        lines.push(format!("pass.setBindGroup({at}, device.createBindGroup({{ layout: layouts[{at}], entries: [{}] }}));", list(&group(at), &entry)?));
    }
    Some(format!("{{\n  {}\n  {end}\n  pass.end();\n}}\n", lines.join("\n  ")))
}
