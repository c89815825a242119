// Zig has a writer of bitcode of its own, with other abbreviations than LLVM's.
const table = [_]u16{ 1, 2, 3, 500 };

export fn total(count: u32, bytes: [*]const u8) u64 {
    var sum: u128 = 1 << 100;
    for (0..count) |i| sum +%= table[i & 3] +% bytes[i];
    return @truncate(sum >> 40);
}
