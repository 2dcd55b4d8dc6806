//! What OpenGL's compatibility profile has built in, spelt as a shader for Vulkan would declare it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use isoshade_tools::pattern;
use regex::{Captures, Regex};

use crate::Stage;

/// `modern`, whose last directive before the shader's own text is `#line`, without fixed functions, the old
/// names of sampling functions, and identifiers that have become keywords.
pub fn without_fixed_functions(modern: &str, stage: Stage) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let functions = r"(texture|shadow)(?:[12]D|2DRect|[12]DArray)((?:Proj)?(?:Lod|Grad)?(?:Offset)?)(?:ARB|EXT)?";
        pattern(&format!(
            r"#\s*define\s+\w+|\b(?:gl_(\w+)|{functions}|([iu]?sampler2D)Rect(Shadow)?|ftransform|sampler|buffer|shared|patch)\b"
        ))
    });
    let (head, body) = modern.split_at(modern.find("#line").unwrap_or(0));
    let mut declarations = BTreeSet::new();
    let body = WORD.replace_all(body, |found: &Captures| {
        let part = |at| found.get(at).map_or("", |it| it.as_str());
        let mut declared = |name: &str| {
            let Some((kind, length)) = declaration(name, stage) else {
                return format!("gl_{name}");
            };
            declarations.insert(format!("{kind} fixed_{name}{length};\n"));
            format!("fixed_{name}")
        };
        match (part(0), part(2)) {
            ("ftransform", _) => {
                let product =
                    format!("({} * {})", declared("ModelViewProjectionMatrix"), declared("Vertex"));
                declarations.insert(format!("#define ftransform() {product}\n"));
                "ftransform".to_owned()
            }
            (definition, _) if definition.starts_with('#') => definition.to_owned(),
            (_, "texture") => format!("texture{}", part(3)),
            // These gave four components.
            (_, "shadow") => {
                let (name, offset) =
                    (format!("shadow{}_", part(3)), part(3).matches(['L', 'O']).count());
                let operands = ["s, p", "s, p, a", "s, p, a, b"][offset];
                declarations.insert(format!(
                    "#define {name}({operands}) vec4(texture{}({operands}))\n",
                    part(3)
                ));
                name
            }
            _ if !part(1).is_empty() => declared(part(1)),
            _ if !part(4).is_empty() => format!("{}{}", part(4), part(5)),
            (keyword, _) => format!("{keyword}_"),
        }
    });
    format!("{head}{}{body}", String::from_iter(declarations))
}

/// What stands before and after the name of the variable that takes the place of `gl_NAME`.
fn declaration(name: &str, stage: Stage) -> Option<(&'static str, &'static str)> {
    let is_vertex = stage == Stage::Vertex;
    Some(match name {
        "FragData" => ("out vec4", "[4]"),
        "TexCoord" if is_vertex => ("out vec4", "[8]"),
        "TexCoord" => ("in vec4", "[8]"),
        "FogFragCoord" if is_vertex => ("out float", ""),
        "FogFragCoord" | "FogCoord" => ("in float", ""),
        "Normal" => ("in vec3", ""),
        "Vertex" | "Color" | "SecondaryColor" => ("in vec4", ""),
        "FrontColor"
        | "BackColor"
        | "FrontSecondaryColor"
        | "BackSecondaryColor"
        | "ClipVertex" => ("out vec4", ""),
        "NormalMatrix" => ("uniform mat3", ""),
        _ if name.starts_with("MultiTexCoord") => ("in vec4", ""),
        _ if name.starts_with("TextureMatrix") => ("uniform mat4", "[8]"),
        _ if name.contains("Matrix") => ("uniform mat4", ""),
        _ => return None,
    })
}
