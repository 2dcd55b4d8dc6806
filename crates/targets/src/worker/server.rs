//! The worker's side.

use std::io::Write;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::path::Path;
use std::sync::{Mutex, PoisonError, mpsc};
use std::{io, thread};

use super::protocol::{self, END_OF_LOG, Opened, Reply, Request, Start};
use crate::executor::Device;
use crate::{Fault, Stop, driver, gpu, hashes};
use isoshade_tools::{Loader, Panic, linked, system};

/// The last panic, left by the hook for the code that catches it.
static PANIC: Mutex<Option<Stop>> = Mutex::new(None);

/// Answers requests on standard input until the parent goes away. The process has one thread so far.
pub fn serve() -> io::Result<()> {
    system::go_on_under_keeper()?;
    // Drivers print, so the replies get standard output to themselves.
    let mut replies = system::take_stdout()?;
    replies.write_all(&protocol::greeting())?;
    let Start { tools, scratch } = protocol::receive(&mut io::stdin().lock())?;
    tools.install();
    system::print_stack_on_fault();
    let (sender, requests) = mpsc::channel();
    // This thread notices a dead parent even while a driver holds the other for ever.
    let folder = scratch.clone();
    thread::spawn(move || {
        while let Ok(request) = protocol::receive::<Request>(&mut io::stdin().lock()) {
            let _ = sender.send(request);
        }
        // A parent that was killed has not removed it.
        let _ = std::fs::remove_dir_all(folder);
        system::end_own_family()
    });
    panic::set_hook(Box::new(|info| {
        *PANIC.lock().unwrap_or_else(PoisonError::into_inner) = Some(describe(info));
    }));
    let (mut device, mut loader) = (None, Loader::default());
    for request in requests {
        let reply = panic::catch_unwind(AssertUnwindSafe(|| {
            answer(request, &scratch, &mut device, &mut loader)
        }));
        let reply = reply.unwrap_or_else(|_| {
            let panic = PANIC.lock().unwrap_or_else(PoisonError::into_inner).take();
            Err(panic.unwrap_or_else(|| Fault::Crash.because("panicked")))
        });
        if protocol::needs_log(&reply) {
            let _ = io::stderr().write_all(END_OF_LOG.as_bytes());
        }
        protocol::send(&mut replies, &reply)?;
    }
    Ok(())
}

fn answer(
    request: Request,
    scratch: &Path,
    device: &mut Option<Box<dyn Device>>,
    loader: &mut Loader,
) -> Result<Reply, Stop> {
    match request {
        Request::Adapters => Ok(Reply::Adapters(gpu::adapters())),
        Request::Version(hop) => {
            let version = hop.compiler.version(&hop.settings);
            version.map(Reply::Version).map_err(|why| Fault::Environment.because(why))
        }
        Request::Hash(hops, libraries) => {
            Ok(Reply::Hashes(hashes::of(&hops, &libraries, &Default::default())))
        }
        Request::Complaints => Err(Fault::Ours.because("a worker was asked for its layer's log")),
        Request::Open(executor, driver) => {
            let open = executor.open(&driver).map_err(|why| Fault::Environment.because(why))?;
            let open = device.insert(open);
            let libraries = linked::loaded_by(open.process());
            let validation_layer = executor.takes_driver().then(gpu::validation_layer).flatten();
            let (adapter, route) = (open.adapter().clone(), open.version());
            let variables = driver::variables();
            Ok(Reply::Opened(Opened { adapter, route, validation_layer, libraries, variables }))
        }
        Request::Compile { hop, shader, text, is_for_library } => {
            let code =
                hop.run(&shader, text.as_deref(), scratch, is_for_library.then_some(loader))?;
            Ok(code.map_or(Reply::AskTheProgram, Reply::Compiled))
        }
        Request::Run(scene) => {
            let device = device.as_mut().ok_or_else(|| Fault::Ours.because("no device is open"))?;
            let outputs = device.run(&scene)?;
            Ok(Reply::Ran(
                outputs.map(|all| all.into_iter().map(|(id, it)| (id, it.into())).collect()),
            ))
        }
        Request::Validate(library, module) => {
            let library = loader.load(library);
            let said = library.and_then(|it| it.validate(module.words(), module.vulkan_minor()));
            Ok(said.map_or(Reply::AskTheProgram, Reply::Validated))
        }
    }
}

fn describe(info: &PanicHookInfo) -> Stop {
    let file = info.location().map_or("", |at| at.file());
    let our_sources = &file!()[..file!().rfind("targets").unwrap_or(0)];
    let fault = if file.starts_with(our_sources) { Fault::Ours } else { Fault::Crash };
    fault.because(Panic::of(info).to_string())
}
