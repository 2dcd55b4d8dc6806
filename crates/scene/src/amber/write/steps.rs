//! Commands and expectations.

use std::collections::BTreeSet;

use super::{float, spaced};
use crate::amber::keywords::{COMPARATORS, TOPOLOGIES, keyword};
use crate::{
    Check, Command, Expectation, Format, Measure, Number, Region, Run, Scene, Tolerance, Vertices,
};

/// The lines of all the commands and expectations, in order.
pub fn all(scene: &Scene) -> Vec<String> {
    let mut due: Vec<_> = scene.expectations.iter().collect();
    due.sort_by_key(|it| it.after);
    let mut due = due.into_iter().peekable();
    let (mut lines, mut declared) = (Vec::new(), BTreeSet::new());
    for done in 0..=scene.commands.len() {
        let mut copied = BTreeSet::new();
        while let Some(Expectation { resource, check, .. }) = due.next_if(|it| it.after == done) {
            let mut name = scene[*resource].name.clone();
            // A buffer has one type, so values of another are expected of a copy that has theirs.
            if let Check::Values { channel, .. } = *check
                && channel != scene[*resource].format.channel
            {
                let format = Format::new(channel, 1);
                let copy = format!("{name}_as_{format}");
                if declared.insert(copy.clone()) {
                    lines.push(format!("BUFFER {copy} FORMAT {format}"));
                }
                if copied.insert(copy.clone()) {
                    lines.push(format!("COPY {name} TO {copy}"));
                }
                name = copy;
            }
            lines.push(format!("EXPECT {name} {}", expected(scene, check)));
        }
        lines.extend(scene.commands.get(done).map(|&it| command(scene, it)));
    }
    lines
}

fn command(scene: &Scene, command: Command) -> String {
    let name = command.pipeline().map_or("", |id| &scene[id].name);
    match command {
        Command::Clear { pipeline, colour, depth, stencil } => {
            let mut text =
                format!("CLEAR_COLOR {name} {}\n", spaced(colour.map(|it| (it * 255.0).round())));
            if scene[pipeline].state().depth_image.is_some() {
                text += &format!(
                    "CLEAR_DEPTH {name} {}\nCLEAR_STENCIL {name} {stencil}\n",
                    float(depth)
                );
            }
            text + "CLEAR " + name
        }
        Command::Draw { vertices, .. } => format!("RUN {name} {}", draw(vertices)),
        Command::Dispatch { groups, .. } => format!("RUN {name} {}", spaced(groups)),
        Command::Copy { from, to } => format!("COPY {} TO {}", scene[from].name, scene[to].name),
    }
}

fn draw(vertices: Vertices) -> String {
    match vertices {
        Vertices::Rect { position, size } => {
            format!("DRAW_RECT POS {} SIZE {}", spaced(position), spaced(size))
        }
        Vertices::Grid { position, size, cells } => {
            format!(
                "DRAW_GRID POS {} SIZE {} CELLS {}",
                spaced(position),
                spaced(size),
                spaced(cells)
            )
        }
        Vertices::Array { topology, run: Run { first, count }, is_indexed, instances } => {
            let (topology, indexed) =
                (keyword(TOPOLOGIES, topology), if is_indexed { " INDEXED" } else { "" });
            let mut text =
                format!("DRAW_ARRAY AS {topology}{indexed} START_IDX {first} COUNT {count}");
            if instances != Run::ONE {
                text += &format!(
                    " START_INSTANCE {} INSTANCE_COUNT {}",
                    instances.first, instances.count
                );
            }
            text
        }
    }
}

fn expected(scene: &Scene, check: &Check) -> String {
    let tolerances = |all: &[Tolerance]| {
        let words = all.iter().map(|tolerance| match tolerance {
            Tolerance::Absolute(amount) => amount.to_string(),
            Tolerance::Percent(amount) => format!("{amount}%"),
        });
        if all.is_empty() { String::new() } else { format!(" TOLERANCE {}", spaced(words)) }
    };
    match check {
        Check::Colour { region: Region { x, y, width, height }, colour, tolerance } => {
            let comparison = if colour.len() == 3 { "EQ_RGB" } else { "EQ_RGBA" };
            let (colour, tolerance) = (spaced(colour), tolerances(tolerance));
            format!("IDX {x} {y} SIZE {width} {height} {comparison} {colour}{tolerance}")
        }
        Check::Values { offset, comparison, values, tolerance, .. } => {
            let values = spaced(values.iter().map(|&value| match value {
                Number::Float(value) => float(value),
                whole => whole.to_string(),
            }));
            format!(
                "IDX {offset}{} {} {values}",
                tolerances(tolerance.as_slice()),
                keyword(COMPARATORS, *comparison)
            )
        }
        Check::Buffer { other, measure } => {
            let other = &scene[*other].name;
            match measure {
                Measure::Same => format!("EQ_BUFFER {other}"),
                Measure::Rmse(limit) => format!("RMSE_BUFFER {other} TOLERANCE {limit}"),
                Measure::Histogram(limit) => {
                    format!("EQ_HISTOGRAM_EMD_BUFFER {other} TOLERANCE {limit}")
                }
            }
        }
    }
}
