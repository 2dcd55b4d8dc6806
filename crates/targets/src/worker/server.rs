//! The worker's side.

use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::{Mutex, PoisonError, mpsc};
use std::{io, thread};

use super::protocol::{self, Opened, Reply, Request};
use crate::executor::Device;
use crate::{Fault, Stop, gpu};
use isoshade_tools::{Loader, Panic, Tools, linked, system};

/// The last panic, left by the hook for the code that catches it.
static PANIC: Mutex<Option<Stop>> = Mutex::new(None);

/// Answers requests on standard input until the parent goes away.
pub fn serve() -> io::Result<()> {
    // Drivers print, so the replies get standard output to themselves.
    let mut replies = system::take_stdout()?;
    protocol::receive::<Tools>(&mut io::stdin().lock())?.install();
    system::print_stack_on_fault();
    let (sender, requests) = mpsc::channel();
    // This thread notices a dead parent even while a driver holds the other for ever.
    thread::spawn(move || {
        let mut folder = None;
        while let Ok(request) = protocol::receive::<Request>(&mut io::stdin().lock()) {
            if let Request::Compile { scratch, .. } = &request {
                folder = Some(scratch.clone());
            }
            let _ = sender.send(request);
        }
        // A parent that was killed has not removed it.
        let _ = folder.map(std::fs::remove_dir_all);
        system::end_own_family()
    });
    panic::set_hook(Box::new(|info| {
        *PANIC.lock().unwrap_or_else(PoisonError::into_inner) = Some(describe(info));
    }));
    let (mut device, mut loader) = (None, Loader::default());
    for request in requests {
        let reply =
            panic::catch_unwind(AssertUnwindSafe(|| answer(request, &mut device, &mut loader)));
        let reply = reply.unwrap_or_else(|_| {
            let panic = PANIC.lock().unwrap_or_else(PoisonError::into_inner).take();
            Err(panic.unwrap_or_else(|| Fault::Crash.because("panicked")))
        });
        protocol::send(&mut replies, &reply)?;
    }
    Ok(())
}

fn answer(
    request: Request,
    device: &mut Option<Box<dyn Device>>,
    loader: &mut Loader,
) -> Result<Reply, Stop> {
    match request {
        Request::Adapters => Ok(Reply::Adapters(gpu::adapters())),
        Request::Open(executor, driver) => {
            let open = executor.open(&driver).map_err(|why| Fault::Environment.because(why))?;
            let open = device.insert(open);
            let libraries = linked::loaded_by(open.process());
            let validation_layer = executor.takes_driver().then(gpu::validation_layer).flatten();
            let (adapter, route) = (open.adapter().clone(), open.version());
            Ok(Reply::Opened(Opened { adapter, route, validation_layer, libraries }))
        }
        Request::Compile { hop, shader, text, scratch, is_for_library } => {
            let code =
                hop.run(&shader, text.as_deref(), &scratch, is_for_library.then_some(loader))?;
            Ok(code.map_or(Reply::AskTheProgram, Reply::Compiled))
        }
        Request::Run(scene) => device
            .as_mut()
            .ok_or_else(|| Fault::Ours.because("no device is open"))?
            .run(&scene)
            .map(Reply::Ran),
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
