//! A compiler of text for the tests: `text_compiler [OPTION]... IN [-o] OUT`. From another language
//! it writes MSL that only quotes its input, and it copies anything else. The variable `TEXT_COMPILER` holds its fault.

use std::{env, fs, process};

fn main() {
    let arguments: Vec<String> = env::args().skip(1).filter(|it| it != "-o").collect();
    if arguments == ["--version"] {
        return println!("0.0.1-test");
    }
    let [.., input, output] = &arguments[..] else { panic!("usage: [OPTION]... IN [-o] OUT") };
    let mut bytes = fs::read(input).unwrap();
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let fault = env::var("TEXT_COMPILER").unwrap_or_default();
    match fault.split_once('=').unwrap_or((&fault, "")) {
        ("crash-on", pattern) if text.contains(pattern) => {
            eprintln!("src/writer/printer.cc:500 internal compiler error: unhandled builtin");
            process::abort();
        }
        ("say", message) => {
            eprintln!("{}\n{message}", arguments.join(" "));
            process::exit(1);
        }
        ("replace", pair) => {
            let (old, new) = pair.split_once(" with ").unwrap();
            bytes = text.replace(old, new).into();
        }
        ("hang", _) => loop {
            std::thread::park();
        },
        _ => {}
    }
    if output.ends_with(".metal") && !input.ends_with(".metal") {
        bytes = format!("#include <metal_stdlib>\n/*\n{text}\n*/\n").into();
    }
    fs::write(output, bytes).unwrap();
}
