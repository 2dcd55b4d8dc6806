@fragment fn main() {
  _ = 0 << 4294967295u;
}
