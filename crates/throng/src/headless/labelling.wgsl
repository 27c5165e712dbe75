// Turns identities into IDs and depths, and gathers each ID's box and area in a hash table.
//
// Rust puts `TILE` and `MOST_PROBES` before this. A thread takes a short column, so that a large thing costs few atomics.

@group(0) @binding(0) var identities: texture_2d<u32>;
@group(0) @binding(1) var<storage> owners: array<u32>;
@group(0) @binding(2) var ids: texture_storage_2d<r32uint, write>;
@group(0) @binding(3) var depths: texture_storage_2d<r32uint, write>;
// A slot is an ID, its area, the complements of its least x and y, and its greatest x and y: all zero while it is free.
// The slots are a power of two. One more follows, whose first word is set if some ID found none.
@group(0) @binding(4) var<storage, read_write> slots: array<atomic<u32>>;

const INFINITY_BITS = 0x7f800000u;

// The twin of `Owners::id_of`.
fn id_of(thing: u32, instance: u32) -> u32 {
    var low = 0u;
    var high = owners[0];
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if owners[1u + 4u * middle] <= thing {
            low = middle;
        } else {
            high = middle;
        }
    }
    let entry = 1u + 4u * low;
    if high == 0u || owners[entry] != thing || owners[entry + 2u] == 0u {
        return 0u;
    }
    let at = owners[entry + 1u] + min(instance, owners[entry + 2u] - 1u);
    if owners[entry + 3u] == 1u {
        return owners[at];
    }
    return at;
}

fn raise(at: u32, value: u32) {
    if atomicLoad(&slots[at]) < value {
        atomicMax(&slots[at], value);
    }
}

// Counts the pixels of column `x` from `top` to just above `end`.
fn gather(id: u32, x: u32, top: u32, end: u32) {
    let count = arrayLength(&slots) / 6u - 1u;
    if id == 0u || count == 0u {
        return;
    }
    var slot = (id * 0x9e3779b9u) >> (32u - firstLeadingBit(count));
    for (var probe = 1u; probe <= MOST_PROBES; probe++) {
        let at = 6u * slot;
        var held = atomicLoad(&slots[at]);
        if held == 0u {
            let outcome = atomicCompareExchangeWeak(&slots[at], 0u, id);
            held = select(outcome.old_value, id, outcome.exchanged);
        }
        if held == id {
            atomicAdd(&slots[at + 1u], end - top);
            raise(at + 2u, ~x);
            raise(at + 3u, ~top);
            raise(at + 4u, x);
            raise(at + 5u, end - 1u);
            return;
        }
        // An exchange may fail for no reason, and then the same slot is tried again.
        slot = (slot + select(probe, 0u, held == 0u)) & (count - 1u);
    }
    atomicStore(&slots[6u * count], 1u);
}

@compute @workgroup_size(TILE.x)
fn label(@builtin(global_invocation_id) thread: vec3u) {
    let size = textureDimensions(identities);
    if thread.x >= size.x {
        return;
    }
    var top = thread.y * TILE.y;
    let end = min(top + TILE.y, size.y);
    var identity = vec2u();
    var id = 0u;
    for (var y = top; y < end; y++) {
        let pixel = vec2u(thread.x, y);
        let texel = textureLoad(identities, pixel, 0);
        if any(texel.xy != identity) {
            gather(id, thread.x, top, y);
            identity = texel.xy;
            id = id_of(texel.x, texel.y);
            top = y;
        }
        textureStore(ids, pixel, vec4u(id));
        textureStore(depths, pixel, vec4u(select(texel.z, INFINITY_BITS, texel.x == 0u)));
    }
    gather(id, thread.x, top, end);
}
