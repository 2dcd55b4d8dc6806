// Runs a short program from a buffer on a stack machine: a switch in a loop, with every kind of exit.

@group(0) @binding(0) var<storage, read> code: array<u32>;
@group(0) @binding(1) var<storage, read_write> results: array<vec2i, 16>;

struct Machine { stack: array<i32, 4>, top: u32 }

fn push(machine: ptr<function, Machine>, value: i32) {
    (*machine).top = ((*machine).top + 1u) & 3u;
    (*machine).stack[(*machine).top] = value;
}

fn pop(machine: ptr<function, Machine>) -> i32 {
    let value = (*machine).stack[(*machine).top];
    (*machine).top = ((*machine).top - 1u) & 3u;
    return value;
}

@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var machine = Machine(array(3, -7, 11, i32(id.x)), 3u);
    var trace = 0;
    var counter = id.x * 12u;
    for (var fuel = 20; fuel > 0; fuel--) {
        let operation = code[counter];
        counter++;
        let a = pop(&machine);
        switch operation {
            case 1u, 2u: { push(&machine, a + pop(&machine)); }
            case 3u: { push(&machine, pop(&machine) - a); }
            case 4u, 5u: { push(&machine, a * pop(&machine) + 1); }
            case 6u: { push(&machine, pop(&machine) / (a | 1)); }
            case 7u: {
                push(&machine, a);
                push(&machine, ~a);
            }
            case 8u, 9u: {
                if a < 0 {
                    counter += 2u;
                    continue;
                }
                push(&machine, a >> 1u);
            }
            case 10u: {
                if fuel < 8 {
                    results[id.x] = vec2i(trace, -fuel);
                    return;
                }
            }
            default: { push(&machine, a ^ (i32(operation) << u32(fuel))); }
        }
        trace = trace * 31 + machine.stack[machine.top];
    }
    results[id.x] = vec2i(trace, i32(counter));
}
