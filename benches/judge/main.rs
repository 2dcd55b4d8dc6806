//! The judge beside Mesa's softpipe, in processor time, on shaders whose control flow depends on
//! the pixel; and the judge's memory as the image grows. `docs/judge.md` gives the command.

use std::hint::black_box;

use isoshade::internals::{
    Command, Gpu, ImageShape, Input, Options, Program, Resource, Scene, Vertices, contents, judge,
    reflect,
};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

const SIDE: u32 = 256;

/// The milliseconds of processor time that each figure is averaged over, at least.
const SPAN: f64 = 400.0;

const SHADERS: [(&str, &str); 4] = [
    ("mandelbrot", include_str!("mandelbrot.wgsl")),
    ("lighting", include_str!("lighting.wgsl")),
    ("collatz", include_str!("collatz.wgsl")),
    ("ray_march_boxes", include_str!("../../corpus/ray_march_boxes.wgsl")),
];

/// The reflected scene of a fragment shader, drawn at `side` × `side` pixels.
fn scene(source: &str, side: u32) -> Scene {
    let loaded = contents("bench.wgsl".as_ref(), source.as_bytes()).unwrap();
    let Input::Bare(shader) = &loaded[0].input else { unreachable!("WGSL is not a script") };
    let mut scene = reflect(shader, 0).unwrap();
    if let Program::Graphics { size, attachments, .. } = &mut scene.pipelines[0].program {
        *size = [side; 2];
        for attachment in attachments {
            let image = &mut scene.resources[attachment.image.0];
            *image = Resource::blank_image(
                image.name.clone(),
                ImageShape::flat(side, side),
                image.format,
            );
        }
    }
    for command in &mut scene.commands {
        if let Command::Draw { vertices, .. } = command {
            *vertices = Vertices::Rect { position: [0.0; 2], size: [side as f32; 2] };
        }
    }
    scene
}

/// The processor time of this process so far, in milliseconds.
fn processor_time() -> f64 {
    let (mut system, id) = (System::new().unwrap(), sysinfo::get_current_pid().unwrap());
    let kind = ProcessRefreshKind::nothing().with_cpu();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, kind);
    system.process(id).unwrap().accumulated_cpu_time() as f64
}

/// The milliseconds of processor time that `work` takes.
fn measure<T>(mut work: impl FnMut() -> T) -> f64 {
    let start = processor_time();
    let mut runs = 0;
    while processor_time() - start < SPAN {
        for _ in 0..=runs {
            black_box(work());
        }
        runs = 2 * runs + 1;
    }
    (processor_time() - start) / f64::from(runs)
}

/// The most bytes that this process has had resident, where Linux says.
fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0)
}

fn memory() {
    println!("{:>6} {:>10} {:>10} {:>22}", "side", "image MB", "peak MB", "peak - 3 × image, MB");
    for side in [256, 512, 1024, 2048] {
        let scene = scene(SHADERS[0].1, side);
        black_box(judge(&scene, &Options::default()).unwrap());
        let image =
            scene.resources.iter().map(|resource| resource.data.len()).sum::<usize>() as f64 / 1e6;
        let Some(peak) = peak_memory().map(|bytes| bytes / 1e6) else { return };
        println!("{side:>6} {image:>10.1} {peak:>10.1} {:>22.1}", peak - 3.0 * image);
    }
}

fn speed(is_chosen: impl Fn(&str) -> bool) {
    let peer = Gpu::open_gl().ok().filter(|gpu| gpu.adapter.name.contains("softpipe"));
    if peer.is_none() {
        println!("softpipe is not the OpenGL driver, so the judge is measured alone");
    }
    println!(
        "{:<16} {:>12} {:>10} {:>12} {:>6}",
        "shader", "judge 16² ms", "judge ms", "softpipe ms", "ratio"
    );
    for (name, source) in SHADERS.into_iter().filter(|(name, _)| is_chosen(name)) {
        let [tiny, small, large] = [2, 16, SIDE].map(|side| scene(source, side));
        let [small, ours] =
            [&small, &large].map(|scene| measure(|| judge(scene, &Options::default()).unwrap()));
        print!("{name:<16} {small:>12.2} {ours:>10.1}");
        if let Some(gpu) = &peer {
            // Softpipe's time for compiling and setting up is taken off; the judge's is not.
            let [set_up, all] = [&tiny, &large].map(|scene| measure(|| gpu.run(scene).unwrap()));
            print!(" {:>12.1} {:>6.1}", all - set_up, (all - set_up) / ours);
        }
        println!();
    }
}

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let is_chosen = |name: &str| filter.as_ref().is_none_or(|filter| name.contains(filter));
    if is_chosen("memory") {
        memory();
    }
    speed(is_chosen);
}
