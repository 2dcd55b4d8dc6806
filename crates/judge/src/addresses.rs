//! The device addresses that the judge gives to buffers. A device's are others, so a scene that has any is
//! judged with two sets, and what differs is unconstrained.

/// The alignment that every buffer's address has on a device.
pub const ALIGNMENT: u64 = 16;

/// One set of addresses. The two differ in each bit that a device's may have, and in their order.
#[derive(Clone, Copy, Debug)]
pub enum AddressMap {
    First,
    Second,
}

impl AddressMap {
    /// The address of the region with this number. Its upper half tells it from the others.
    pub fn start(self, region: usize) -> u64 {
        let first = 0x5555_0000_2aaa_aaa0 ^ (region as u64) << 32;
        match self {
            Self::First => first,
            Self::Second => first ^ 0x7fff_ffff_ffff_fff0,
        }
    }
}
