//! What varies between two messages about one bug, and which messages say nothing.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::one_line;
use isoshade_tools::pattern;

/// The most characters of a message that a cause keeps.
const MAX_LENGTH: usize = 200;

/// Patterns, each with what stands for it.
struct Edits(Vec<(Regex, &'static str)>);

impl Edits {
    fn new(edits: &[(&str, &'static str)]) -> Self {
        Self(edits.iter().map(|&(source, with)| (pattern(source), with)).collect())
    }

    fn apply(&self, text: &str) -> String {
        let edit = |text: String, (noise, with): &(Regex, &str)| {
            noise.replace_all(&text, *with).into_owned()
        };
        self.0.iter().fold(text.to_owned(), edit)
    }
}

/// Where in the shader, or on the disk.
static PLACES: LazyLock<Edits> = LazyLock::new(|| {
    Edits::new(&[
        (r"^(?:\S*:\d+(?::\d+)?|(?:line:? ?|instruction )\d+): ", ""),
        // naga says where in the module before it says what.
        (r"(?:Function|Entry point|Expression|\w+ variable|Type) [^:]* is invalid: ", ""),
        (r"(?:[A-Za-z]:)?[\w.+~-]*(?:[/\\][\w.+~-]+)*[/\\]([\w-]+\.\w+)", "$1"),
        (r"\b[\w.-]+\.(?:spv|spvasm|wgsl|glsl|hlsl|metal|msl|frag|vert|comp|amber)\b", "FILE"),
        (r"'?\d+\[%[^\]]*\]'?|%\w+", "%ID"),
        // A block, as Mesa's ACO and LLVM name it.
        (r"\bBB\d+\b", "BBN"),
        (r"(MemorySemantics-\d+\]) Atomic\w+:", "$1 an atomic:"),
        // Tint's validator names the instruction that uses a misplaced value, which may be any.
        (r"[\w.]+: (%ID cannot be used in continuing block)", "$1"),
        (
            r"provides \d+ values? but (\S+) expects \d+ values?",
            "provides other values than $1 expects",
        ),
        // What follows is the way in which this module breaks the rule.
        (r"(\[VUID-[\w-]+\][^,]*), the .*", "$1"),
    ])
});

/// The shader's types, and the names that generators make up.
static NAMES: LazyLock<Edits> = LazyLock::new(|| {
    Edits::new(&[
        (
            r"The \S+ expression None .* declared return type.*",
            "a function may end without its result",
        ),
        // naga notices a value of the wrong type where it is used, which may be in anything.
        (
            r"(?x) (?: Operation\ \w+\ can't\ work\ with\ .*\ and\ | Type\ resolution\ failed:\ (?:Call|Incompatible)
            | Call\ to\ \S+\ is\ invalid:\ Argument\ \d+\ value | The\ \S+\ expression\ .*\ declared\ return\ type
            | Composing\ \S+\ component\ type | The\ type\ of\ \S+\ doesn't\ match
            | Unable\ to\ bitcast\ the | Type\ resolution\ failed:\ Index\ \S+\ is\ out\ of\ bounds
            | (?:Atomic\ operation\ is\ invalid:\ Operand|Argument)\ [^:]*\ has\ (?:an\ )?invalid\ type
            | Expected\ selection\ argument\ types | the\ type\ of\ \S+\ is\ expected\ to\ be ) .*",
            "a value has the wrong type",
        ),
        // Likewise for an expression that its constant evaluator has moved.
        (
            r"(constant evaluator: ).*(?:already in scope|introduced into the scope|should not cover).*",
            "${1}an expression is in the wrong scope",
        ),
        // glslang says this of the keywords that it has a use for, and the other of the rest.
        (
            r"(?x) ''\ :\ syntax\ error,\ unexpected\ (?:ATOMIC_UINT|BREAK|BUFFER|CASE|CENTROID|COHERENT|CONST
            |CONTINUE|DEFAULT|DISCARD|DO|ELSE|FLAT|FOR|IF|IN|INOUT|INVARIANT|LAYOUT|NOPERSPECTIVE|OUT|PATCH
            |PRECIS(?:E|ION)|(?:HIGH|MEDIUM|LOW)_PRECISION|(?:READ|WRITE)ONLY|RESTRICT|RETURN|SAMPLE|SHARED|SMOOTH
            |STRUCT|SUBROUTINE|SWITCH|UNIFORM|VOLATILE|WHILE|VOID|BOOL|FLOAT|DOUBLE|U?INT|[BIUD]?(?:VEC|MAT)\w+
            |[IU]?(?:SAMPLER|IMAGE|TEXTURE)\w*),\ expecting\ COMMA\ or\ SEMICOLON",
            "'_' : Reserved word.",
        ),
        // What follows is the index, which may be any expression.
        (r"(naga's reader: invalid access) .*", "$1"),
        // Tint's reader treats them all alike.
        (
            r"(?:un)?pack[24]x\w+: (?:no matching call|call result type) .*",
            "a packing function has an integer of the wrong type",
        ),
        // These share their optional operands.
        (r"(invalid operand count \d+ for) (?:Load|Store|CopyMemory)\b", "$1 a memory access"),
        // Of a type that naga dumps, only the class stays: a matrix and a vector take different code.
        (r"\b(Scalar|Vector|Matrix|(?:Value)?Pointer|Array|Image) \{(?:[^{}]|\{[^{}]*\})*\}", "$1"),
        (r"\b(Scalar|Atomic)\(Scalar\)", "$1"),
        (
            r"(?x) \b(?: [iuf](?:8|16|32|64) | (?:[biud]|[iuf](?:8|16|64))?vec[234][fhiu]?
            | (?:d|f16)?mat[234](?:x[234])?[fh]?
            | (?:float|half|double|u?int|bool)(?:(?:8|16|32|64)_t)?(?:[1-4](?:x[1-4])?)? )\b",
            "T",
        ),
        (r"\b\w*_[a-z]?\d+\b|\b[a-z]+\d+\b|\b\w+_[0-9a-f]*\d[0-9a-f]*\b|\$B\d+", "ID"),
        (r"\bT(?:, T)+\b", "T"),
    ])
});

/// `message` without what depends on the shader or the machine.
pub fn of_message(message: &str) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?x) (?<kind>(?i:extension|capability|built-?in|opcode|pass|feature|intrinsic):?\ )?
            \B(?<quoted> '[^']*' | `[^`]*` | "[^"]*" )"#,
        )
    });
    let text = without_arguments(&PLACES.apply(&one_line(message)), "T");
    let text = QUOTED.replace_all(&text, |found: &Captures| {
        let quoted = &found["quoted"];
        let inner = quoted[1..quoted.len() - 1].trim();
        match inner.split_once(" (") {
            _ if found.name("kind").is_some() || is_vocabulary(inner) => found[0].to_owned(),
            Some((operator, _)) if operator.starts_with("operator") => format!("'{operator}'"),
            _ => "'_'".to_owned(),
        }
    });
    without_numbers(&NAMES.apply(&text))
}

/// `message` without the ids of a module, which differ between the builds of a compiler.
pub fn without_ids(message: &str) -> String {
    PLACES.apply(message)
}

/// A piece of the compiler's own source, such as an assertion, whose names tell bugs apart.
pub fn of_source(source: &str) -> String {
    without_numbers(&PLACES.apply(&one_line(source)))
}

/// Whether quoted words are the compiler's or the language's, and not the shader's.
fn is_vocabulary(quoted: &str) -> bool {
    static VOCABULARY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) ^(?: \W* | None | Err | (?:Op[A-Z]|GL_|SPV_|VK_|gl_|@)\w+ | \w+::\w+\(\)
            | [A-Za-z-]+(?:\ [A-Za-z-]+)+ )$",
        )
    });
    static TYPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\b(?:T|const|temp|global|uniform|in|out|struct|unsigned|(?:high|medium|low)p)\b")
    });
    VOCABULARY.is_match(quoted) && !TYPE.is_match(quoted)
}

fn without_numbers(text: &str) -> String {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) (?<rule>\bVUID-[\w-]+) | \b0x[0-9a-fA-F]+\b | \b[0-9a-f]{8,}\b
            | (?:\B-)?\b\d+(?:\.\d+)?(?:e[+-]?\d+)?[fhiu]?\b",
        )
    });
    static LIST: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bN(?:, N)+\b"));
    let number = |found: &Captures| found.name("rule").map_or("N", |it| it.as_str()).to_owned();
    let text = NUMBER.replace_all(text, number);
    one_line(&LIST.replace_all(&text, "N")).chars().take(MAX_LENGTH).collect()
}

/// `text` with each `name<arguments>`, however nested, cut down to `name`; or, unless `instead` is
/// empty, replaced by it.
pub fn without_arguments(text: &str, instead: &str) -> String {
    let is_of_name = |c: char| c.is_alphanumeric() || c == '_';
    let (mut kept, mut open) = (String::new(), Vec::new());
    for c in text.chars() {
        match c {
            '<' if kept.ends_with(is_of_name) || !open.is_empty() => open.push(kept.len()),
            '>' if let Some(start) = open.pop() => {
                kept.truncate(start);
                if !instead.is_empty() {
                    kept.truncate(kept.trim_end_matches(is_of_name).len());
                    kept.push_str(instead);
                }
                continue;
            }
            _ => {}
        }
        kept.push(c);
    }
    kept
}

/// Whether a cause, which is free of noise, would fit any number of bugs.
pub fn says_nothing(cause: &str) -> bool {
    static GENERIC: LazyLock<Regex> = LazyLock::new(|| {
        let messages = [
            // Deaths.
            r"SIG\w+|signal N|exception|stack overflow|\w+Sanitizer: [\w -]+|heap corruption",
            r"out of memory|it took more than N MiB of memory|memory allocation of N bytes failed",
            r"uncaught (?:exception|std::(?:bad_\w+|out_of_range|length_error)\b.*)|a broken pipe",
            // Checks that do not say what they check.
            r"Assertion `(?:N|false)' failed|TINT_(?:UNREACHABLE|UNIMPLEMENTED|ASSERT\(false\))",
            r"panicked|explicit panic|(?:internal error: entered )?unreachable(?: code| executed)?",
            r"not (?:yet )?implemented|called `Option::unwrap\(\)` on a `None` value",
            r"assertion (?:'_' failed|failed: false)|index out of bounds: the len .*",
            r"attempt to (?:\w+ )+(?:with overflow|by zero)|no entry found for key",
            r"Switch\(\) matched no cases|Segmentation fault",
            r"(?:naga's [\w ]+: )?a value has the wrong type|expected '_', found '_'",
            // Words that only say that something failed.
            r"(?:an? )?(?:(?:unknown|internal|fatal|unexpected|compiler) )*(?:error|failure)",
            r"(?:\w+ ){0,3}(?:failed|failure|aborted(?: unexpectedly)?|terminated)|validation errors",
            r"'' : compilation terminated|N (?:compilation )?errors?\b.*|Error parsing \w+ shader",
            r"(?:failed to|could not|cannot) (?:compile|generate|parse|validate)(?: \S+){0,2}",
            r"aborting due to .*|exit (?:status|code) N|it succeeded, but wrote no output",
            r"(?:the )?device (?:is |was )?lost|(?:Function|Entry point) .* is invalid|(?:.*, )?not reduced.*",
            r"the driver fails to create the pipeline|(?:.*, )?(?:unexplained\b.*|with loads and stores alone)",
        ];
        pattern(&format!(r"(?i)^(?:(?:panicked at )?\S+:N:? ?)?(?:{})?[.:!]?$", messages.join("|")))
    });
    GENERIC.is_match(cause)
}
