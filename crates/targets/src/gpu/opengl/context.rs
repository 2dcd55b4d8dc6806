//! A context of OpenGL with no window, through EGL's devices.

use std::ffi::c_void;
use std::ptr;

use glow::HasContext;
use isoshade_tools::system;
use khronos_egl as egl;

use crate::gpu::Adapter;

/// `EGL_PLATFORM_DEVICE_EXT`.
const PLATFORM_DEVICE: egl::Enum = 0x313f;

const MAX_DEVICES: usize = 16;

type Egl = egl::DynamicInstance<egl::EGL1_5>;

/// A context that is current on this thread.
pub struct Context {
    pub gl: glow::Context,
    pub adapter: Adapter,
    /// The library that has its functions.
    _egl: Egl,
}

impl Context {
    /// The context of the first renderer with `wanted` in its name; or else of a software one, or the first.
    pub fn open(wanted: Option<&str>) -> Result<Self, String> {
        let missing = || {
            format!(
                "there is no OpenGL 4.5 driver; to get one: {}",
                system::install_advice("libegl1", "mesa")
            )
        };
        // SAFETY: the system's EGL is trusted as any driver is.
        let egl = unsafe { Egl::load_required() }.map_err(|_| missing())?;
        let found = Vec::from_iter(
            devices(&egl).into_iter().filter_map(|it| Some((it, enter(&egl, it)?.1))),
        );
        let names = |it: &Adapter| format!("{} {}", it.name, it.driver).to_lowercase();
        let chosen = match wanted {
            Some(name) => found.iter().find(|it| names(&it.1).contains(&name.to_lowercase())),
            None => found.iter().find(|it| it.1.is_software).or(found.first()),
        };
        let Some((gl, adapter)) = chosen.and_then(|it| enter(&egl, it.0)) else {
            let all = Vec::from_iter(found.iter().map(|it| &*it.1.name));
            return Err(if all.is_empty() {
                missing()
            } else {
                format!("no renderer has that name; there are: {}", all.join(", "))
            });
        };
        take_vulkans_conventions(&egl, &gl).ok_or_else(missing)?;
        Ok(Self { gl, adapter, _egl: egl })
    }
}

fn devices(egl: &Egl) -> Vec<*mut c_void> {
    type Query =
        unsafe extern "system" fn(egl::Int, *mut *mut c_void, *mut egl::Int) -> egl::Boolean;
    let (mut all, mut count) = ([ptr::null_mut(); MAX_DEVICES], 0);
    if let Some(query) = egl.get_proc_address("eglQueryDevicesEXT") {
        // SAFETY: the type is that of `EGL_EXT_device_enumeration`, and `all` has the room that is stated.
        unsafe {
            std::mem::transmute::<extern "system" fn(), Query>(query)(
                MAX_DEVICES as _,
                all.as_mut_ptr(),
                &mut count,
            )
        };
    }
    all[..count as usize].to_vec()
}

/// Makes a new context of `device` current.
fn enter(egl: &Egl, device: *mut c_void) -> Option<(glow::Context, Adapter)> {
    const CORE: [egl::Int; 7] = [
        egl::CONTEXT_MAJOR_VERSION,
        4,
        egl::CONTEXT_MINOR_VERSION,
        5,
        egl::CONTEXT_OPENGL_PROFILE_MASK,
        egl::CONTEXT_OPENGL_CORE_PROFILE_BIT,
        egl::NONE,
    ];
    // SAFETY: `device` is one that EGL has listed.
    let display =
        unsafe { egl.get_platform_display(PLATFORM_DEVICE, device, &[egl::ATTRIB_NONE]) }.ok()?;
    egl.initialize(display).and_then(|_| egl.bind_api(egl::OPENGL_API)).ok()?;
    let wanted =
        [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, egl::OPENGL_BIT, egl::NONE];
    let context = egl
        .create_context(display, egl.choose_first_config(display, &wanted).ok()??, None, &CORE)
        .ok()?;
    egl.make_current(display, None, None, Some(context)).ok()?;
    // SAFETY: the context is current, and EGL gives its functions.
    unsafe {
        let gl = glow::Context::from_loader_function(|name| {
            egl.get_proc_address(name).map_or(ptr::null(), |it| it as _)
        });
        let [name, version] = [glow::RENDERER, glow::VERSION].map(|it| gl.get_parameter_string(it));
        let is_software = ["llvmpipe", "softpipe"].iter().any(|it| name.starts_with(it));
        Some((
            gl,
            Adapter {
                name,
                driver: format!("OpenGL {version}"),
                is_software,
                has_other_widths: false,
                has_one_subgroup_size: false,
            },
        ))
    }
}

/// Sets Vulkan's range of depths, provoking vertex and front face. In a framebuffer of one's own the first
/// row is at `Position.y = -1` in both APIs, so nothing is turned over.
fn take_vulkans_conventions(egl: &Egl, gl: &glow::Context) -> Option<()> {
    type One = unsafe extern "system" fn(u32);
    type Two = unsafe extern "system" fn(u32, u32);
    let (provoking, clip) =
        (egl.get_proc_address("glProvokingVertex")?, egl.get_proc_address("glClipControl")?);
    // SAFETY: the types are those of OpenGL 4.5, whose context is current.
    unsafe {
        std::mem::transmute::<extern "system" fn(), One>(provoking)(glow::FIRST_VERTEX_CONVENTION);
        std::mem::transmute::<extern "system" fn(), Two>(clip)(glow::LOWER_LEFT, glow::ZERO_TO_ONE);
        gl.front_face(glow::CW);
        gl.disable(glow::DITHER);
        gl.enable(glow::TEXTURE_CUBE_MAP_SEAMLESS);
        [glow::PACK_ALIGNMENT, glow::UNPACK_ALIGNMENT]
            .into_iter()
            .for_each(|it| gl.pixel_store_i32(it, 1));
    }
    Some(())
}
