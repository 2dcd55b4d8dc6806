//! A Vulkan driver that passes everything on to the one that `UNSTEADY_DRIVER` names, but poses as
//! hardware, and has the fault `UNSTEADY_FAULT` on a module with an `OpInBoundsAccessChain`:
//!
//! - `lose`: the device is lost, and no device works for a second;
//! - `lose-for-good`: none works again;
//! - `hang`: the call never returns;
//! - `segfault`: it dies without a word;
//! - `complain`: it prints what RADV does when its own validation fails, on both streams, and goes on;
//! - `refuse`: no pipeline can be made of the module.
//!
//! It tells of what happens in the file that `UNSTEADY_LOG` names, and is down while that file's
//! `.down` twin is new.
#![allow(unsafe_code, non_snake_case, missing_docs, clippy::missing_safety_doc)]
#![allow(unsafe_op_in_unsafe_fn, clippy::undocumented_unsafe_blocks)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::io::Write;
use std::mem::transmute;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};
use std::{env, fs, thread};

type Handle = *mut c_void;
type Function = *const c_void;
type Lookup = unsafe extern "C" fn(Handle, *const c_char) -> Function;
type Call = unsafe extern "C" fn(Handle, Handle, Handle, Handle) -> i32;

const DEVICE_LOST: i32 = -4;
const UNKNOWN_ERROR: i32 = -13;
const DISCRETE_GPU: u32 = 2;
const IN_BOUNDS_ACCESS_CHAIN: u32 = 66;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: i32) -> Handle;
    fn dlsym(library: Handle, name: *const c_char) -> Function;
}

/// The other driver's functions that are replaced, by name.
static REAL: Mutex<Vec<(CString, usize)>> = Mutex::new(Vec::new());
static IS_LOST: AtomicBool = AtomicBool::new(false);
static IS_REFUSED: AtomicBool = AtomicBool::new(false);
static FAULT: LazyLock<String> = LazyLock::new(|| env::var("UNSTEADY_FAULT").unwrap_or_default());

unsafe fn exported(name: &CStr) -> Function {
    let path = CString::new(env::var("UNSTEADY_DRIVER").unwrap()).unwrap();
    dlsym(dlopen(path.as_ptr(), 2), name.as_ptr())
}

fn real(prefix: &str) -> Function {
    let all = REAL.lock().unwrap();
    let is_it = |name: &CString| name.to_str().unwrap().trim_end_matches("KHR") == prefix;
    all.iter().find(|(name, _)| is_it(name)).unwrap().1 as Function
}

unsafe fn replace(name: *const c_char, function: Function) -> Function {
    let name = CStr::from_ptr(name);
    let ours = match name.to_str().unwrap().trim_end_matches("KHR") {
        _ if function.is_null() => return function,
        "vkGetDeviceProcAddr" => device_lookup as Function,
        "vkGetPhysicalDeviceProperties" => properties as Function,
        "vkGetPhysicalDeviceProperties2" => properties2 as Function,
        "vkCreateDevice" => create_device as Function,
        "vkCreateShaderModule" => create_shader_module as Function,
        "vkCreateGraphicsPipelines" => create_pipelines as Function,
        "vkQueueSubmit" => submit as Function,
        _ => return function,
    };
    REAL.lock().unwrap().push((name.to_owned(), function as usize));
    ours
}

fn tell(what: &str) {
    let log =
        fs::OpenOptions::new().create(true).append(true).open(env::var("UNSTEADY_LOG").unwrap());
    log.unwrap().write_all(format!("{what}\n").as_bytes()).unwrap();
}

fn down_file() -> String {
    env::var("UNSTEADY_LOG").unwrap() + ".down"
}

fn is_down() -> bool {
    let since = fs::metadata(down_file()).and_then(|it| it.modified());
    since
        .is_ok_and(|it| *FAULT == "lose-for-good" || it.elapsed().unwrap_or_default().as_secs() < 1)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> i32 {
    let negotiate: unsafe extern "C" fn(*mut u32) -> i32 =
        transmute(exported(c"vk_icdNegotiateLoaderICDInterfaceVersion"));
    *version = (*version).min(5);
    negotiate(version)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn vk_icdGetInstanceProcAddr(
    instance: Handle,
    name: *const c_char,
) -> Function {
    let lookup: Lookup = transmute(exported(c"vk_icdGetInstanceProcAddr"));
    replace(name, lookup(instance, name))
}

unsafe extern "C" fn device_lookup(device: Handle, name: *const c_char) -> Function {
    let lookup: Lookup = transmute(real("vkGetDeviceProcAddr"));
    replace(name, lookup(device, name))
}

unsafe fn pose(name: &str, device: Handle, answer: *mut u32, type_at: usize) {
    let ask: unsafe extern "C" fn(Handle, *mut u32) = transmute(real(name));
    ask(device, answer);
    *answer.add(type_at) = DISCRETE_GPU;
}

unsafe extern "C" fn properties(device: Handle, answer: *mut u32) {
    pose("vkGetPhysicalDeviceProperties", device, answer, 4);
}

unsafe extern "C" fn properties2(device: Handle, answer: *mut u32) {
    pose("vkGetPhysicalDeviceProperties2", device, answer, 2 * size_of::<usize>() / 4 + 4);
}

unsafe extern "C" fn create_device(a: Handle, b: Handle, c: Handle, d: Handle) -> i32 {
    if is_down() {
        DEVICE_LOST
    } else {
        transmute::<Function, Call>(real("vkCreateDevice"))(a, b, c, d)
    }
}

#[repr(C)]
struct ShaderModuleInfo {
    header: [usize; 2],
    flags: u32,
    bytes: usize,
    code: *const u32,
}

#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn lower_access_chain(place: *mut u32) {
    place.write_volatile(1);
}

unsafe extern "C" fn create_shader_module(
    device: Handle,
    info: Handle,
    c: Handle,
    d: Handle,
) -> i32 {
    let ShaderModuleInfo { bytes, code, .. } = *info.cast();
    let (words, mut at) = (std::slice::from_raw_parts(code, bytes / 4), 5);
    while at < words.len() && words[at] & 0xffff != IN_BOUNDS_ACCESS_CHAIN {
        at += (words[at] >> 16) as usize;
    }
    if at < words.len() {
        tell(&FAULT);
        match FAULT.as_str() {
            "segfault" => lower_access_chain(std::hint::black_box(std::ptr::dangling_mut())),
            "refuse" => IS_REFUSED.store(true, Ordering::Relaxed),
            "complain" => {
                println!("a driver that prints");
                eprintln!(
                    "ACO ERROR:\n    In file aco_validate.cpp:9\n    Operand must be a VGPR: v1: %{at}"
                );
            }
            "hang" => loop {
                thread::park();
            },
            _ => {
                IS_LOST.store(true, Ordering::Relaxed);
                fs::write(down_file(), "down").unwrap();
            }
        }
    }
    transmute::<Function, Call>(real("vkCreateShaderModule"))(device, info, c, d)
}

unsafe extern "C" fn create_pipelines(
    device: Handle,
    cache: Handle,
    count: u32,
    infos: Handle,
    allocator: Handle,
    pipelines: *mut u64,
) -> i32 {
    if IS_REFUSED.swap(false, Ordering::Relaxed) {
        pipelines.write_bytes(0, count as usize);
        return UNKNOWN_ERROR;
    }
    let create: unsafe extern "C" fn(Handle, Handle, u32, Handle, Handle, *mut u64) -> i32 =
        transmute(real("vkCreateGraphicsPipelines"));
    create(device, cache, count, infos, allocator, pipelines)
}

unsafe extern "C" fn submit(queue: Handle, b: Handle, c: Handle, d: Handle) -> i32 {
    // A reset takes every other process's device with it.
    if IS_LOST.fetch_or(is_down(), Ordering::Relaxed) || is_down() {
        return DEVICE_LOST;
    }
    transmute::<Function, Call>(real("vkQueueSubmit"))(queue, b, c, d)
}
