// Runs scenes on Dawn. Each line of standard input is a request in JSON: first an `Opening`, and
// then any number of `Job`s, `Text`s and `Pipelines`. Each gets one `Answer`, on a line that starts with a record separator.
// mod.rs and job.rs are the other side.

import { createRequire } from "node:module";
import process from "node:process";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

/**
 * @typedef {{ module: string, flags: string[] }} Opening
 * @typedef {{ resources: Record<number, Resource>, commands: Command[], outputs: number[] }} Job
 * @typedef {{ code: string }} Text WGSL that is only compiled.
 * @typedef {{ pipelines: Job }} Pipelines A job whose pipelines are only made.
 * @typedef {{ code: string, entryPoint: string, constants: Record<string, number> }} Stage
 * @typedef {{ data: number[], usages: string[], image: Image | null }} Resource
 * @typedef {{ size: [number, number, number], format: GPUTextureFormat,
 *   view: GPUTextureViewDimension, row: number }} Image
 * @typedef {{ stages: Stage[], bindings: Binding[],
 *   immediates: number[] }} Program
 * @typedef {{ group: number, layout: GPUBindGroupLayoutEntry,
 *   resource: number | GPUSamplerDescriptor }} Binding
 * @typedef {{ kind: "clear", colour: number[], attachments: (number | null)[] }} Clear
 * @typedef {{ kind: "dispatch", program: Program, groups: [number, number, number] }} Dispatch
 * @typedef {{ kind: "draw", program: Program, topology: GPUPrimitiveTopology,
 *   inputs: { layout: GPUVertexBufferLayout, data: number[] }[],
 *   counts: [number, number, number, number], attachments: (number | null)[],
 *   targets: (GPUColorTargetState | null)[] }} Draw
 * @typedef {Clear | Dispatch | Draw} Command
 * @typedef {{ opened: { name: string, driver: string, is_software: boolean } }
 *   | { outputs: number[][] } | { refused: string } | { invalid: string } | { internal: string }
 *   | { lost: string } | { thrown: string }} Answer
 * @typedef {{ create: (flags: string[]) => GPU, globals: object }} Dawn
 */

/** What the rows of an image are padded to, on their way into a buffer. */
const ROW_ALIGNMENT = 256;

/** Dawn ends once this is collected. @type {GPU | undefined} */
let gpu;
/** @type {GPUDevice | undefined} */
let openDevice;
/** Why the device is lost, once it is. @type {string | undefined} */
let loss;
let dryRuns = 0;

/** @param {Opening} opening @returns {Promise<Answer>} */
async function open({ module, flags }) {
  /** @type {Dawn} */
  const dawn = module.endsWith(".node")
    ? createRequire(module)(module)
    : await import(pathToFileURL(module).href);
  Object.assign(globalThis, dawn.globals);
  gpu = dawn.create(flags);
  const featureLevel = flags.includes("backend=opengles") ? "compatibility" : "core";
  const adapter = await gpu.requestAdapter({ featureLevel }).catch(() => null);
  if (!adapter) return { lost: "Dawn finds no adapter" };

  /** @type {Record<string, number>} */
  const requiredLimits = {};
  for (const name in adapter.limits) {
    const value = Reflect.get(adapter.limits, name);
    if (typeof value === "number") requiredLimits[name] = value;
  }
  const features = /** @type {GPUFeatureName[]} */ ([...adapter.features]);
  const isWanted = /^(shader-f16|subgroups|clip-distances|float32-filterable|texture-formats-|core-)/;
  const requiredFeatures = features.filter((name) => isWanted.test(name));
  openDevice = await adapter.requestDevice({ requiredFeatures, requiredLimits });
  void openDevice.lost.then(({ message }) => (loss = message));
  const { device, description, isFallbackAdapter } = adapter.info;
  const is_software = isFallbackAdapter || device.startsWith("llvmpipe");
  return { opened: { name: device, driver: description, is_software } };
}

/** @param {number} size @param {number} unit */
const roundUp = (size, unit) => Math.ceil(size / unit) * unit;

/** One job on the device. */
class Run {
  /** @type {Map<number, GPUBuffer>} */
  buffers = new Map();
  /** @type {Map<number, { texture: GPUTexture, view: GPUTextureView }>} */
  images = new Map();
  /** @type {GPUShaderModule[]} */
  modules = [];
  /** @type {{ destroy(): void }[]} */
  owned = [];

  /** @param {GPUDevice} device @param {Job} job @param {boolean} isDry */
  constructor(device, job, isDry) {
    this.isDry = isDry;
    this.device = device;
    this.job = job;
    this.encoder = device.createCommandEncoder();
  }

  /** Submits the commands, and gives a function for each output that fetches it. */
  submit() {
    for (const [id, resource] of Object.entries(this.job.resources)) this.add(Number(id), resource);
    for (const command of this.job.commands) {
      if (command.kind === "clear") this.beginPass(command.attachments, command.colour).end();
      else if (command.kind === "dispatch") this.dispatch(command);
      else this.draw(command);
    }
    if (this.isDry) return [];
    const fetches = this.job.outputs.map((id) => this.copyOut(id));
    this.device.queue.submit([this.encoder.finish()]);
    return fetches;
  }

  /** @param {number} size @param {number} usage */
  blankBuffer(size, usage) {
    const all = usage | GPUBufferUsage.COPY_DST;
    const buffer = this.device.createBuffer({ size: roundUp(size, 4), usage: all });
    this.owned.push(buffer);
    return buffer;
  }

  /** @param {number[]} data @param {number} usage */
  buffer(data, usage) {
    const buffer = this.blankBuffer(data.length, usage | GPUBufferUsage.COPY_SRC);
    const bytes = new Uint8Array(buffer.size);
    bytes.set(data);
    this.device.queue.writeBuffer(buffer, 0, bytes);
    return buffer;
  }

  /** @param {number} id @param {Resource} resource */
  add(id, { data, usages, image }) {
    const flags = image ? GPUTextureUsage : GPUBufferUsage;
    const names = ["COPY_SRC", "COPY_DST", ...usages];
    const usage = names.reduce((all, name) => all | Reflect.get(flags, name), 0);
    if (!image) {
      this.buffers.set(id, this.buffer(data, usage));
      return;
    }
    const { size, format, view, row } = image;
    const dimension = view === "1d" || view === "3d" ? view : "2d";
    const texture = this.device.createTexture({ size, format, dimension, usage });
    this.owned.push(texture);
    const layout = { bytesPerRow: row, rowsPerImage: size[1] };
    this.device.queue.writeTexture({ texture }, new Uint8Array(data), layout, size);
    this.images.set(id, { texture, view: texture.createView({ dimension: view }) });
  }

  /** @param {number} id */
  imageAt(id) {
    const image = this.images.get(id);
    if (!image) throw new Error(`resource ${id} is no image`);
    return image;
  }

  /** @param {Binding["resource"]} resource @returns {GPUBindingResource} */
  bound(resource) {
    if (typeof resource !== "number") return this.device.createSampler(resource);
    const buffer = this.buffers.get(resource);
    return buffer ? { buffer } : this.imageAt(resource).view;
  }

  /** @param {Program} program */
  prepare({ stages, bindings, immediates }) {
    const length = Math.max(0, ...bindings.map(({ group }) => Math.min(group, 32) + 1));
    const sets = Array.from({ length }, (_, at) => {
      const own = bindings.filter(({ group }) => group === at);
      const layout = this.device.createBindGroupLayout({ entries: own.map((it) => it.layout) });
      const entries = own.map((it) => ({
        binding: it.layout.binding,
        resource: this.bound(it.resource),
      }));
      return { layout, group: this.device.createBindGroup({ layout, entries }) };
    });
    const compiled = stages.map(({ code, entryPoint, constants }) => {
      // Dawn does not compile again, or print, what it still has.
      const mark = this.isDry ? `\n// ${++dryRuns}` : "";
      const module = this.device.createShaderModule({ code: code + mark });
      this.modules.push(module);
      return { module, entryPoint, constants };
    });
    const layout = this.device.createPipelineLayout({
      bindGroupLayouts: sets.map((set) => set.layout),
      immediateSize: immediates.length,
    });
    /** @param {GPUBindingCommandsMixin} pass */
    const bind = (pass) => {
      sets.forEach(({ group }, at) => pass.setBindGroup(at, group));
      if (immediates.length > 0) pass.setImmediates(0, new Uint8Array(immediates));
    };
    return { layout, bind, stages: compiled };
  }

  /** @param {Dispatch} command */
  dispatch(command) {
    const { layout, bind, stages } = this.prepare(command.program);
    const pass = this.encoder.beginComputePass();
    pass.setPipeline(this.device.createComputePipeline({ layout, compute: stages[0] }));
    bind(pass);
    pass.dispatchWorkgroups(...command.groups);
    pass.end();
  }

  /** @param {(number | null)[]} attachments @param {number[]} [clearValue] */
  beginPass(attachments, clearValue) {
    /** @type {Pick<GPURenderPassColorAttachment, "loadOp" | "clearValue">} */
    const start = clearValue ? { loadOp: "clear", clearValue } : { loadOp: "load" };
    return this.encoder.beginRenderPass({
      colorAttachments: attachments.map((id) =>
        id === null ? null : { view: this.imageAt(id).view, storeOp: "store", ...start },
      ),
    });
  }

  /** @param {Draw} command */
  draw({ program, inputs, topology, counts, attachments, targets }) {
    const { layout, bind, stages } = this.prepare(program);
    const pipeline = this.device.createRenderPipeline({
      layout,
      vertex: { ...stages[0], buffers: inputs.map((input) => input.layout) },
      fragment: { ...stages[1], targets },
      primitive: { topology },
    });
    const pass = this.beginPass(attachments);
    pass.setPipeline(pipeline);
    bind(pass);
    inputs.forEach(({ data }, at) => {
      pass.setVertexBuffer(at, this.buffer(data, GPUBufferUsage.VERTEX));
    });
    pass.draw(...counts);
    pass.end();
  }

  /** @param {number} id @returns {() => Promise<number[]>} */
  copyOut(id) {
    const { data, image } = this.job.resources[id];
    const row = image ? image.row : data.length;
    const pitch = roundUp(row, image ? ROW_ALIGNMENT : 4);
    const buffer = this.blankBuffer(row && (data.length / row) * pitch, GPUBufferUsage.MAP_READ);
    const source = this.buffers.get(id);
    if (source) {
      this.encoder.copyBufferToBuffer(source, 0, buffer, 0, pitch);
    } else if (image) {
      const to = { buffer, bytesPerRow: pitch, rowsPerImage: image.size[1] };
      this.encoder.copyTextureToBuffer({ texture: this.imageAt(id).texture }, to, image.size);
    }
    return async () => {
      await buffer.mapAsync(GPUMapMode.READ);
      return Array.from(new Uint8Array(buffer.getMappedRange())).filter((_, at) => at % pitch < row);
    };
  }

  /** Tint's first complaint of a shader. */
  async refusal() {
    for (const module of this.modules) {
      const { messages } = await module.getCompilationInfo();
      const error = messages.find(({ type }) => type === "error");
      if (error) return error.message;
    }
    return undefined;
  }
}

/** @param {GPUDevice} device @param {Job | Pipelines} job @returns {Promise<Answer>} */
async function run(device, job) {
  const work = "pipelines" in job ? new Run(device, job.pipelines, true) : new Run(device, job, false);
  try {
    device.pushErrorScope("internal");
    device.pushErrorScope("validation");
    const fetches = work.submit();
    const [invalid, internal] = await Promise.all([device.popErrorScope(), device.popErrorScope()]);
    if (loss !== undefined) return { lost: loss };
    if (internal) return { internal: internal.message };
    if (invalid) {
      const refused = await work.refusal();
      return refused === undefined ? { invalid: invalid.message } : { refused };
    }
    return { outputs: await Promise.all(fetches.map((fetch) => fetch())) };
  } finally {
    work.owned.forEach((it) => it.destroy());
  }
}

/** @param {GPUDevice} device @param {Text} text @returns {Promise<Answer>} */
async function compile(device, { code }) {
  device.pushErrorScope("validation");
  device.createShaderModule({ code });
  const error = await device.popErrorScope();
  return error ? { refused: error.message } : { outputs: [] };
}

/** @param {string} line @returns {Promise<Answer>} */
async function answer(line) {
  try {
    const request = JSON.parse(line);
    if (!openDevice) return await open(request);
    return await ("code" in request ? compile : run)(openDevice, request);
  } catch (error) {
    if (loss !== undefined) return { lost: loss };
    // WebGPU throws where a format needs a feature that the device lacks.
    return /feature/i.test(String(error)) ? { invalid: String(error) } : { thrown: String(error) };
  }
}

// Dawn prints to this pipe too, and loses what does not fit unless the pipe blocks.
Reflect.get(process.stdout, "_handle")?.setBlocking(true);

for await (const line of createInterface({ input: process.stdin })) {
  process.stdout.write(`\u001e${JSON.stringify(await answer(line))}\n`);
}
process.exit();
