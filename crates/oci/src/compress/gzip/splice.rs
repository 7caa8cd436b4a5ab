//! Makes a complete deflate stream (RFC 1951) continuable, so that separately compressed chunks form one gzip member.
//!
//! libdeflate marks the last block of its output as final. Blocks have no index, so finding that mark means stepping
//! over every code before it. Only the codes' lengths matter for that, which makes it much cheaper than inflating.

/// Turns the first `length` bytes of `stream`, which libdeflate made, into non-final blocks that end on a byte boundary.
/// Returns their new length.
pub(super) fn make_continuable(stream: &mut [u8], length: usize) -> usize {
    // Room to read eight bytes at any position.
    stream[length..][..8].fill(0);
    let mut bits = Bits { bytes: stream, position: 0 };
    let final_mark = loop {
        let start = bits.position;
        let is_final = bits.take(1) == 1;
        skip_block(&mut bits);
        if is_final {
            break start;
        }
    };
    // The three zero bits after the end, and those up to the next byte, open an empty stored block.
    let length = (bits.position + 3).div_ceil(8);
    stream[final_mark / 8] &= !(1 << (final_mark % 8));
    stream[length..][..4].copy_from_slice(&[0, 0, 0xff, 0xff]);
    length + 4
}

struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    /// At least the next 57 bits.
    fn peek(&self) -> u64 {
        let at = self.position / 8;
        u64::from_le_bytes(self.bytes[at..at + 8].try_into().expect("eight bytes")) >> (self.position % 8)
    }

    fn take(&mut self, count: usize) -> usize {
        let value = self.peek() as usize & ((1 << count) - 1);
        self.position += count;
        value
    }
}

const END_OF_BLOCK: usize = 256;

fn skip_block(bits: &mut Bits<'_>) {
    match bits.take(2) {
        0 => {
            bits.position = bits.position.next_multiple_of(8);
            let length = bits.take(16);
            bits.position += 16 + 8 * length;
        }
        1 => {
            let literals = [vec![8; 144], vec![9; 112], vec![7; 24], vec![8; 8]].concat();
            Steps::new(&literals, &[5; 32]).skip_to_end(bits);
        }
        _ => {
            let (literal_count, distance_count) = (bits.take(5) + 257, bits.take(5) + 1);
            let lengths = read_code_lengths(bits, literal_count + distance_count);
            Steps::new(&lengths[..literal_count], &lengths[literal_count..]).skip_to_end(bits);
        }
    }
}

fn read_code_lengths(bits: &mut Bits<'_>, count: usize) -> Vec<u8> {
    const ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
    let mut header_lengths = [0; 19];
    for symbol in &ORDER[..bits.take(4) + 4] {
        header_lengths[*symbol] = bits.take(3) as u8;
    }
    let mut symbols = [0; 128];
    for code in codes(&header_lengths) {
        (code.bits..128).step_by(1 << code.length).for_each(|index| symbols[index] = code.symbol);
    }
    let mut lengths = Vec::with_capacity(count);
    while lengths.len() < count {
        let symbol = symbols[bits.peek() as usize % 128];
        bits.position += usize::from(header_lengths[symbol]);
        let (length, repeats) = match symbol {
            16 => (lengths[lengths.len() - 1], 3 + bits.take(2)),
            17 => (0, 3 + bits.take(3)),
            18 => (0, 11 + bits.take(7)),
            _ => (symbol as u8, 1),
        };
        lengths.resize(lengths.len() + repeats, length);
    }
    lengths
}

struct Code {
    symbol: usize,
    /// In the order of the stream: the first bit is the lowest.
    bits: usize,
    length: usize,
}

/// The canonical Huffman codes for these lengths.
fn codes(lengths: &[u8]) -> impl Iterator<Item = Code> {
    let mut counts = [0_u32; 16];
    let used = || lengths.iter().map(|length| usize::from(*length)).enumerate().filter(|(_, length)| *length > 0);
    used().for_each(|(_, length)| counts[length] += 1);
    let mut next = [0_u32; 16];
    (1..16).for_each(|length| next[length] = (next[length - 1] + counts[length - 1]) << 1);
    used().map(move |(symbol, length)| {
        next[length] += 1;
        Code { symbol, bits: ((next[length] - 1).reverse_bits() >> (32 - length)) as usize, length }
    })
}

/// Codes up to this length are found with one lookup.
const QUICK_BITS: usize = 11;
/// The state in which a distance comes next. It is also where that state's half of the table starts.
const DISTANCE: usize = 1 << QUICK_BITS;

/// For each state and the bits ahead, one step: the bits to skip in its low byte, and the next state above them.
struct Steps {
    /// Zero where the code is longer, or ends the block.
    quick: [u16; 2 * DISTANCE],
    slow: [Vec<(Code, usize)>; 2],
}

impl Steps {
    fn new(literal_lengths: &[u8], distance_lengths: &[u8]) -> Self {
        let mut steps = Self { quick: [0; 2 * DISTANCE], slow: [Vec::new(), Vec::new()] };
        for code in codes(literal_lengths) {
            let step = match code.symbol {
                ..=END_OF_BLOCK => code.length,
                265..=284 => (code.length + (code.symbol - 261) / 4) | DISTANCE,
                _ => code.length | DISTANCE,
            };
            steps.add(0, code, step);
        }
        for code in codes(distance_lengths) {
            let step = code.length + (code.symbol / 2).saturating_sub(1);
            steps.add(DISTANCE, code, step);
        }
        steps
    }

    fn add(&mut self, state: usize, code: Code, step: usize) {
        if code.length > QUICK_BITS || code.symbol == END_OF_BLOCK {
            self.slow[state / DISTANCE].push((code, step));
        } else {
            (code.bits..DISTANCE).step_by(1 << code.length).for_each(|index| self.quick[state | index] = step as u16);
        }
    }

    fn skip_to_end(&self, bits: &mut Bits<'_>) {
        let (mut state, mut ahead) = (0, bits.peek() as usize);
        loop {
            let mut step = usize::from(self.quick[state | (ahead % DISTANCE)]);
            if step == 0 {
                let is_next = |code: &Code| ahead & ((1 << code.length) - 1) == code.bits;
                let found = self.slow[state / DISTANCE].iter().find(|(code, _)| is_next(code));
                let (code, slow_step) = found.expect("libdeflate writes only the codes that it declared");
                if code.symbol == END_OF_BLOCK {
                    bits.position += slow_step;
                    return;
                }
                step = *slow_step;
            }
            // Reading from before the step need not wait for the lookup. A step takes at most 28 of the 57 bits.
            ahead = (bits.peek() >> (step % 64)) as usize;
            bits.position += step % 64;
            state = step & DISTANCE;
        }
    }
}
