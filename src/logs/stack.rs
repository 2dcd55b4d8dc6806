//! Stack traces, as gdb, the sanitizers, LLVM, Rust and glibc print them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::noise;
use isoshade_tools::pattern;

/// What comes before the frames in a cause.
pub const OPENING: &str = "[in ";

/// The most functions of a cycle that a cause names.
const NAMED: usize = 3;

/// The number of frames that are kept.
const KEPT: usize = 128;

/// A function that is on the stack this often has overflowed it.
const ENDLESS: usize = 24;

/// The most frames that a signal handler is taken to have.
const HANDLER: usize = 4;

/// One line of a trace.
#[derive(Debug)]
pub struct Frame {
    number: Option<u32>,
    /// The function; or else the module and the offset in it.
    name: String,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Compiler,
    /// The C library, a language's runtime, a sanitizer or isoshade; or nothing is known of it.
    Runtime,
    /// A nameless place in the C library, as is the one to which a signal handler returns.
    MaybeSignal,
    /// The frames above it are a signal handler's.
    Signal,
}

/// The forms of a frame. The first that fits counts.
static FORMS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    [
        r"^#(?<number>\d+) +(?<function><signal handler called>)",
        // A sanitizer or LLVM, with no symbol.
        r"^#(?<number>\d+) +0x\w+ +(?:in +)?\((?<module>[^()]+)\+(?<offset>0x\w+)\)",
        // gdb.
        r"^#(?<number>\d+) +(?:0x\w*(?<page>\w{3}) in )?(?<function>[^0 ].*?) \((?:\w+=.*)?\)(?: at .+| from (?<module>.+))?$",
        // A sanitizer or LLVM.
        r"^#(?<number>\d+) +0x\w+ (?:in )?(?<function>.+?)(?: \((?<module>[^()]+)\+0x\w+\).*| \S+:\d+| \S+\.\w+)?$",
        // glibc.
        r"^(?:(?<module>[^()]+?) ?(?:\((?<function>[^()+]*)(?:[+-](?<offset>\w+))?\))? ?)?\[0x\w+\]$",
        // Rust.
        r"^(?<number>\d+): +(?:0x\w+ - )?(?<function><.+>\S*|[\w:]+::\S+|[A-Za-z_]\w*)$",
    ]
    .map(pattern)
});

static RUNTIME_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^(?: __ | _start$ | _Unwind_ | _dl_ | _int_ | _w?assert | pthread_ | rust_ | <unknown>
        | <?&?(?:std|core|alloc|backtrace|isoshade|fuzzer|libfuzzer_sys)::
        | <.*\ as\ (?:std|core|alloc)::(?:ops|panic) | operator\ (?:new|delete)
        | llvm::(?:sys::|report_fatal_error|llvm_unreachable_internal)
        | tint::InternalCompilerError | sw::abort
        | (?:g?signal|raise|abort|kill|clone3?|start_thread|backtrace\w*|malloc\w*|calloc|realloc
            |c?free|mem(?:cpy|move|set|cmp)|str(?:len|n?cmp|n?cpy)|(?:Crash)?SignalHandler)$ )",
    )
});

static RUNTIME_MODULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^(?: lib(?:c|m|pthread|stdc\+\+|c\+\+(?:abi)?|gcc_s|unwind|[amt]san|ubsan|SegFault)[.-]
        | libclang_rt | libsystem_ | ld-linux | linux-vdso | ntdll | ucrtbase | (?:lib)?isoshade )",
    )
});

impl Frame {
    pub fn of(line: &str) -> Option<Self> {
        let is_numbered = || {
            let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
            after_digits.len() < line.len() && after_digits.starts_with(": ")
        };
        let is_addressed = || line.ends_with(']') && line.contains("[0x");
        if !(line.starts_with('#') || is_numbered() || is_addressed()) {
            return None;
        }
        let found = FORMS.iter().find_map(|form| form.captures(line))?;
        let part = |name| found.name(name).map_or("", |it| it.as_str());
        let module = part("module").rsplit(['/', '\\']).next().unwrap_or_default();
        let function = function_name(part("function"));
        let is_runtime_module = RUNTIME_MODULE.is_match(module);
        let role = match &*function {
            "<signal handler called>" | "__restore_rt" | "_sigtramp" => Role::Signal,
            "" if is_runtime_module && module.starts_with("libc") => Role::MaybeSignal,
            "" if part("offset").is_empty() && part("page").is_empty() => Role::Runtime,
            name if is_runtime_module || RUNTIME_FUNCTION.is_match(name) => Role::Runtime,
            _ => Role::Compiler,
        };
        let name = match part("offset") {
            _ if !function.is_empty() => function,
            // Where a module is loaded changes all but the last three digits of an address.
            "" => format!("{module}+..{}", part("page")),
            offset => format!("{module}+{offset}"),
        };
        Some(Self { number: part("number").parse().ok(), name, role })
    }
}

/// A function's qualified name, the same from every tool and in every build.
pub fn function_name(symbol: &str) -> String {
    static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) \(anonymous\ namespace\):: | \{anonymous\}:: | \[(?:abi:\w+|[0-9a-f]+)\]
            | ::h[0-9a-f]{16}$ | ::\{\{?closure[^}]*\}+ | \.(?:isra|part|cold|constprop|llvm)\b.*
            | ^\?\?$",
        )
    });
    let cpp = || cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok();
    let rust = rustc_demangle::try_demangle(symbol).ok().map(|it| format!("{it:#}"));
    let demangled = rust.or_else(|| symbol.starts_with("_Z").then(cpp)?);
    // The body of a lambda that is called through `std::function` is inlined into a template.
    static LAMBDA: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^std::_Function_handler<.*\), ([\w:~]+)\(.*\{lambda.*>::_M_invoke")
    });
    let name = DECORATION.replace_all(demangled.as_deref().unwrap_or(symbol), "");
    let name = LAMBDA.captures(&name).map_or(&*name, |found| found.extract::<1>().1[0]);
    let name = noise::without_arguments(name, "");
    if name.starts_with('<') {
        return name;
    }
    // What is left is the return type, the name and the parameters.
    let name = name.split('(').next().unwrap_or_default().trim_end();
    let before_operator = &name[..name.find("operator ").unwrap_or(name.len())];
    name[before_operator.rfind([' ', '*', '&']).map_or(0, |at| at + 1)..].to_owned()
}

/// The first trace in a log that has something to say.
#[derive(Debug, Default)]
pub struct Stack {
    frames: Vec<Frame>,
    is_complete: bool,
    /// Whether the next trace takes its place.
    is_stale: bool,
}

impl Stack {
    pub fn push(&mut self, frame: Frame) {
        let is_by_another_tool = |last: &Frame| last.number.is_some() != frame.number.is_some();
        if frame.number == Some(0) || self.frames.last().is_some_and(is_by_another_tool) {
            // On opening a core file, gdb prints its top frame alone.
            if self.is_stale || self.frames.len() < 2 || self.compilers().next().is_none() {
                *self = Self::default();
            } else {
                self.is_complete = true;
            }
        }
        if frame.role == Role::Signal && !self.is_complete {
            self.frames.clear();
        }
        if !self.is_complete && self.frames.len() < KEPT {
            self.frames.push(frame);
        }
    }

    /// Lets a later trace replace this one, which came before the message.
    pub fn outdate(&mut self) {
        self.is_stale = !self.frames.is_empty();
    }

    /// Whether it is surely a trace, and no numbered listing.
    pub fn is_trace(&self) -> bool {
        self.frames.len() > 1 && self.frames.iter().any(|it| it.role != Role::Compiler)
    }

    /// The names of the compiler's own frames, innermost first.
    fn compilers(&self) -> impl Iterator<Item = &str> {
        let is_own = |frame: &&Frame| frame.role == Role::Compiler;
        // At the bottom of a stack, only the program's entry lies below the C library.
        let ends_handler = |&at: &usize| {
            self.frames[at].role == Role::MaybeSignal
                && self.frames[at..].iter().filter(is_own).count() > 1
        };
        let start = (0..self.frames.len().min(HANDLER + 1)).find(ends_handler).unwrap_or(0);
        self.frames[start..].iter().filter(is_own).map(|frame| &*frame.name)
    }

    /// `message`, and the frames that stand for the bug if there are any.
    pub fn added_to(&self, mut message: &str) -> String {
        const OVERFLOW: &str = "stack overflow";
        let mut counts = BTreeMap::<&str, usize>::new();
        self.compilers().for_each(|name| *counts.entry(name).or_default() += 1);
        let most = counts.values().copied().max().unwrap_or(0);
        if message == "SIGSEGV" && most >= ENDLESS {
            message = OVERFLOW;
        }
        let frames = if message == OVERFLOW && most > 2 {
            // Where in its cycle a recursion runs out of stack is chance.
            let cycle = counts.iter().filter(|(_, count)| **count > 2).map(|(name, _)| *name);
            cycle.take(NAMED).collect::<Vec<_>>().join(", ")
        } else {
            // Who has called the innermost function is chance.
            self.compilers().next().unwrap_or_default().to_owned()
        };
        if frames.is_empty() { message.to_owned() } else { format!("{message} {OPENING}{frames}]") }
    }
}
