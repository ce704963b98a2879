//! Short decimals, sixteen bytes at a time and with hardly a branch. Most cells are such, and this
//! reads them in about half the time of the general parser.

/// A byte's value in each of sixteen.
const EACH: u128 = u128::MAX / 255;
const POWERS: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// The value and length of a leading number like `-12.75`, with up to 15 characters after its sign.
/// The digits and the power of ten are then both exact, so that one division rounds correctly.
#[inline]
pub fn short_decimal(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    let text: &[u8; 17] = text.first_chunk()?;
    let sign = usize::from(text[0] == b'-');
    let bytes: &[u8; 16] = text[sign..].first_chunk()?;
    let mut digits = u128::from_le_bytes(*bytes) ^ (EACH * u128::from(b'0'));
    // The top bit of each byte that is no digit. A carry only spoils the bytes after such a one.
    let others = (digits.wrapping_add(EACH * (128 - 10)) | digits) & (EACH * 128);
    let whole = others.trailing_zeros() as usize / 8;
    let (mut length, mut places) = (whole, 0);
    if *bytes.get(whole).filter(|_| whole > 0)? == mark {
        length = (others & (others - 1)).trailing_zeros() as usize / 8;
        places = length - whole - 1;
        let before = others ^ (others - 1);
        digits = (digits & (before >> 8)) | ((digits & !before) >> 8);
    }
    let digits = digits << (128 - 8 * (whole + places));
    let number = eight_digits(digits as u64) * 100_000_000 + eight_digits((digits >> 64) as u64);
    let size = number as i64 as f64 / POWERS[places % 16];
    (length < 16).then(|| (f64::from_bits(size.to_bits() | (sign as u64) << 63), sign + length))
}

/// Joins neighbouring digits into pairs, those into fours, and those into one number.
#[inline]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(1 + (10_000 << 32)) >> 32
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    #[test]
    fn short_decimals_agree_with_the_standard_parser_to_the_bit() {
        let (mut random, mut read) = (rand_chacha::ChaCha8Rng::seed_from_u64(1), 0);
        let letters = b"00112233445566778899990.-,/:e\xff";
        for _ in 0..200_000 {
            let text = [(); 18].map(|()| letters[random.random_range(0..letters.len())]);
            let Some((value, length)) = super::short_decimal(&text, b'.') else { continue };
            let expected: f64 = std::str::from_utf8(&text[..length]).unwrap().parse().unwrap();
            assert!(value.to_bits() == expected.to_bits() && !text[length].is_ascii_digit());
            read += 1;
        }
        assert!(read > 100_000);
    }
}
