// Builds a binary search tree in an array of structs, then looks keys up in it.

@group(0) @binding(0) var<uniform> seed: vec4i;

struct Node { key: i32, left: i32, right: i32 }
var<private> tree: array<Node, 8>;
var<private> size = 0;

fn insert(key: i32) -> bool {
    var at = 0;
    while at < size {
        let node = tree[u32(at)];
        if key == node.key {
            return false;
        }
        if key < node.key {
            if node.left < 0 {
                tree[u32(at)].left = size;
                break;
            }
            at = node.left;
            continue;
        }
        if node.right < 0 {
            tree[u32(at)].right = size;
            break;
        }
        at = node.right;
    }
    tree[u32(size)] = Node(key, -1, -1);
    size++;
    return true;
}

// The turns that lead to `key`, negated if it is missing.
fn find(key: i32) -> i32 {
    var path = 1;
    var at = 0;
    while at >= 0 {
        let node = tree[u32(at)];
        if node.key == key {
            return path;
        }
        path = path * 2 + i32(key > node.key);
        at = select(node.left, node.right, key > node.key);
    }
    return -path;
}

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec4i {
    let pixel = vec2i(place.xy);
    var repeats = 0;
    for (var i = 0; i < 8; i++) {
        if !insert((seed[u32(i) & 3u] * (i + 3) + pixel.y * i) & 15) {
            repeats |= 1 << u32(i);
        }
    }
    return vec4i(find(pixel.x), find(15 - pixel.x), repeats, size);
}
