// Backtracking for six queens on bit masks, with a fixed budget of moves.

@group(0) @binding(0) var<storage, read_write> boards: array<vec4u, 16>;

struct Row { columns: u32, rising: u32, falling: u32, open: u32 }

@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let board = boards[id.x];
    var rows: array<Row, 6>;
    rows[0].open = (board.x * 4u + board.y) & 63u;
    var depth = 0;
    var found = 0u;
    var trace = 0u;
    var moves = 0u;
    loop {
        let row = rows[u32(depth)];
        if row.open == 0u {
            depth--;
            continue;
        }
        let queen = row.open & (0u - row.open);
        rows[u32(depth)].open ^= queen;
        trace = trace * 7u + firstTrailingBit(queen);
        if depth == 5 {
            found++;
            continue;
        }
        var next = Row(row.columns | queen, row.rising | queen, row.falling | queen, 0u);
        next.rising <<= 1u;
        next.falling >>= 1u;
        next.open = ~(next.columns | next.rising | next.falling) & 63u;
        depth++;
        rows[u32(depth)] = next;
        continuing {
            moves++;
            break if depth < 0 || moves > 40u + board.z * 2u;
        }
    }
    boards[id.x] = vec4u(found, trace, moves, u32(depth));
}
