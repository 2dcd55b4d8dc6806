// A hash table with linear probing and tombstones, passed by pointer.

@group(0) @binding(0) var<storage, read> requests: array<vec2u>;
@group(0) @binding(1) var<storage, read_write> tables: array<Table, 8>;

struct Table { keys: array<u32, 8>, probes: u32 }

const EMPTY = 0u;
const REMOVED = 0xffffffffu;

// The slot that holds `key`, or else the first free one on the way to it.
fn probe(table: ptr<function, Table>, key: u32) -> u32 {
    var free = 8u;
    for (var i = 0u; i < 8u; i++) {
        let slot = (((key * 2654435761u) >> 30u) + i) & 7u;
        let found = (*table).keys[slot];
        (*table).probes++;
        if found == key {
            return slot;
        } else if found == EMPTY {
            return select(free, slot, free == 8u);
        } else if found == REMOVED && free == 8u {
            free = slot;
        }
    }
    return free;
}

@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var table: Table;
    for (var i = 0u; i < 12u; i++) {
        let request = requests[id.x * 12u + i];
        let key = request.x + 1u;
        let slot = probe(&table, key);
        if slot == 8u {
            break;
        }
        if table.keys[slot] != key {
            table.keys[slot] = key;
        } else if request.y > 4u {
            table.keys[slot] = REMOVED;
        }
    }
    tables[id.x] = table;
}
