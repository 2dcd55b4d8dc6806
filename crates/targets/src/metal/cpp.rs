//! MSL as C++, and what it means when clang refuses that.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use isoshade_tools::pattern;
use regex::Regex;

use crate::{Fault, Stop};

/// clang's options. MSL's literals are single floats, nothing is fused or optimised, and the sanitizer checks
/// only what MSL leaves undefined too; `runtime.cpp` takes the place of its library.
const OPTIONS: [&str; 17] = [
    "-std=c++17",
    "-O0",
    "-w",
    "-Wno-everything",
    "-ferror-limit=1",
    "-fno-caret-diagnostics",
    "-fno-exceptions",
    "-fno-threadsafe-statics",
    "-fdeclspec",
    "-ffp-contract=off",
    "-fsigned-char",
    "-Xclang",
    "-cl-single-precision-constant",
    "-fsanitize=signed-integer-overflow,integer-divide-by-zero,return,unreachable",
    "-fsanitize-minimal-runtime",
    "-fno-sanitize-link-runtime",
    "-lm",
];

/// How a kernel is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    /// What is not set has no zero in it, and a signed overflow ends the run.
    Checked,
    /// The same, but what is not set is zero.
    Zeroed,
    /// Signed integers wrap.
    Wrapping,
}

impl Build {
    /// clang's options for it.
    pub fn options(self) -> impl Iterator<Item = &'static str> {
        // Before version 16, only clang's inner program takes `zero`.
        let own: &[&str] = match self {
            Self::Checked => &["-ftrivial-auto-var-init=pattern"],
            Self::Zeroed => &["-Xclang", "-ftrivial-auto-var-init=zero", "-DUNSET=0"],
            Self::Wrapping => &[
                "-ftrivial-auto-var-init=pattern",
                "-fwrapv",
                "-fno-sanitize=signed-integer-overflow",
            ],
        };
        OPTIONS.into_iter().chain(own.iter().copied())
    }
}

/// The name under which clang's messages place the MSL.
const FILE: &str = "input.metal";

/// MSL's own words, and what C++ has for each.
const WORDS: [(&str, &str); 8] = [
    ("constant", "const"),
    ("device", ""),
    ("thread", ""),
    ("threadgroup", ""),
    ("coherent", ""),
    ("volatile", ""),
    ("kernel", ""),
    ("is_function_constant_defined(it)", "false"),
];

/// What is sought, and what takes its place. Lines keep their numbers.
const REPLACEMENTS: [(&str, &str); 5] = [
    (r"(?m)^#include <(?:metal_\w+|simd/simd\.h)>", ""),
    // C++ has no address spaces to tell these members from those for a thread's own memory.
    (r"operator ?\[\] ?(\(size_t \w+\)(?: const)?) (device|constant|threadgroup)\b", "in_$2$1"),
    (r"(?m)^(\s+)threadgroup ([^;=&*(]*;)$", "${1}static $2"),
    (r" \[\[function_constant\(\d+\)\]\]", " = {}"),
    (r"\[\[\w+(?:\([^)\n]*\))?\]\]", ""),
];

/// The program that runs `msl`, in which `call` calls the kernel.
pub fn program(msl: &str, call: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| REPLACEMENTS.map(|it| pattern(it.0)));
    let mut text = without_twins(msl);
    for (regex, (_, new)) in PATTERNS.iter().zip(REPLACEMENTS) {
        text = regex.replace_all(&text, new).into_owned();
    }
    let header = [include_str!("types.h"), include_str!("functions.h")].concat();
    let header = header.replace("#pragma once", "").replace("#include \"types.h\"", "");
    let defined = String::from_iter(WORDS.map(|(word, new)| format!("#define {word} {new}\n")));
    let undefined =
        String::from_iter(WORDS.map(|it| format!("#undef {}\n", it.0.trim_end_matches("(it)"))));
    format!(
        "#define SWIZZLES {}\nnamespace shader {{\n{header}{defined}#line 1 \"{FILE}\"\n{text}\n#line 1 \"runtime.cpp\"\n\
         {undefined}}}\n{}void runtime::invoke(const Invocation &it) {{ shader::{call}; }}\n",
        swizzles(msl),
        include_str!("runtime.cpp"),
    )
}

/// The `SWIZZLE` of each word after a dot that may be one.
fn swizzles(msl: &str) -> String {
    static SWIZZLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.([xyzw]{2,4}|[rgba]{2,4})\b"));
    let names = BTreeSet::from_iter(SWIZZLE.captures_iter(msl).map(|it| it[1].to_owned()));
    let each = names.iter().map(|name| {
        let lanes =
            name.chars().filter_map(|it| "xyzwrgba".find(it)).map(|it| (it % 4).to_string());
        format!("SWIZZLE({name}, {}) ", Vec::from_iter(lanes).join(", "))
    });
    each.collect()
}

/// `msl` without each function that differs from an earlier one only in its address spaces.
fn without_twins(msl: &str) -> String {
    static FUNCTION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^template ?<.*>\n.*\(\n?(?:[ \t)].*\n)+\}$"));
    static SPACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:device|threadgroup|thread) "));
    let mut seen = BTreeSet::new();
    let text = FUNCTION.replace_all(msl, |found: &regex::Captures| {
        let is_new = seen.insert(SPACE.replace_all(&found[0], "").into_owned());
        if is_new { found[0].to_owned() } else { "\n".repeat(found[0].matches('\n').count()) }
    });
    text.into_owned()
}

/// What it means that clang has failed with `log`. Its error counts against the text only if no header
/// could have prevented it.
pub fn refusal(log: String) -> Stop {
    static INDEPENDENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x)^(?: (?:use\ of\ undeclared\ identifier | unknown\ type\ name | redefinition\ of(?:\ parameter)?)
                \ '(?:(?:_e?|v_|phi_|local_|type_)\d+|gl_)\w*'
            | indirection\ requires\ pointer\ operand | member\ reference\ base\ type\ '[^']*\]'
            | no\ viable\ conversion\ from\ '[^']*\]'\ to\ 'spvUnsafeArray
            | use\ of\ undeclared\ label | duplicate\ case\ value | multiple\ default\ labels | cannot\ jump\ from
            | '(?:break|continue|case|default)'\ statement\ not\ in | extraneous\ (?:closing\ brace|'\)')
            | expected\ '[)\]}]' | non-void\ function\ .*\ should\ return | void\ function\ .*\ should\ not\ return
            | cannot\ assign\ to\ variable\ .*\ with\ const-qualified )",
        )
    });
    static OWN_ARRAY: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"note: .*from '.*' to 'const (?:shader::)?spvUnsafeArray<"));
    let line = log.lines().find(|it| it.contains("error: ")).unwrap_or_default();
    let (place, error) = line.split_once("error: ").unwrap_or(("", "it fails"));
    // SPIRV-Cross's text defines that type and its assignment itself. A list is converted by our rules.
    let is_of_own_array = error == "no viable overloaded '='" && OWN_ARRAY.is_match(&log);
    match place.starts_with(FILE) && (INDEPENDENT.is_match(error) || is_of_own_array) {
        true => Stop { fault: Fault::InvalidInput, message: format!("clang: {error}"), log },
        false => Fault::Unsupported
            .because(format!("MSL that clang does not take with isoshade's header: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_error_that_no_header_could_prevent_counts_against_the_text() {
        for (line, fault) in [
            ("input.metal:3:5: error: use of undeclared identifier '_e12'", Fault::InvalidInput),
            ("input.metal:3:5: error: duplicate case value '1'", Fault::InvalidInput),
            ("input.metal:3:5: error: use of undeclared identifier 'simd_sum'", Fault::Unsupported),
            ("input.metal:3:5: error: no matching function for call to 'dot'", Fault::Unsupported),
            (
                "input.metal:3:5: error: no viable overloaded '='\na: note: from 'int[5]' to 'const spvUnsafeArray<int, 5>'",
                Fault::InvalidInput,
            ),
            (
                "input.metal:3:5: error: no viable overloaded '='\na: note: from 'bool3' to 'const short3'",
                Fault::Unsupported,
            ),
            (
                "input.metal:3:5: error: no viable overloaded '='\na: note: a list to 'const spvUnsafeArray<short3, 1>'",
                Fault::Unsupported,
            ),
            ("runtime.cpp:3:5: error: expected ')'", Fault::Unsupported),
        ] {
            assert_eq!(refusal(line.to_owned()).fault, fault, "{line}");
        }
    }
}
