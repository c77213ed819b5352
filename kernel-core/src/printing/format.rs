//! `std::fmt` for formats that are known only at run time. std writes the digits.

use crate::types::Primitive;
use anykern_syntax::{Align, Count, Format, Style};
use std::fmt::{Debug, Display, LowerExp, UpperExp};

/// std panics on a greater width or precision.
const MAX_COUNT: u64 = u16::MAX as u64 - 1;

fn count(count: Option<Count>, values: &[u64]) -> Option<usize> {
    let count = match count? {
        Count::Fixed { count } => count.into(),
        Count::Given { value } => *values.get(value as usize)?,
    };
    Some(count.min(MAX_COUNT) as usize)
}

/// A number or a `bool` with these low bits. `values` are those that the format's counts refer to.
pub fn number(ty: Primitive, bits: u64, format: Format, values: &[u64]) -> String {
    let (unsigned, precision) =
        (bits & u64::MAX >> (64 - ty.bits()), count(format.precision, values));
    let (prefix, digits) = match (ty, format.style) {
        (Primitive::Bool, _) => return text(&(unsigned != 0).to_string(), format, values),
        (Primitive::F32, style) => ("", decimal(f32::from_bits(bits as u32), style, precision)),
        (Primitive::F64, style) => ("", decimal(f64::from_bits(bits), style, precision)),
        (_, Style::LowerHex | Style::DebugLowerHex) => ("0x", format!("{unsigned:x}")),
        (_, Style::UpperHex | Style::DebugUpperHex) => ("0x", format!("{unsigned:X}")),
        (_, Style::Octal) => ("0o", format!("{unsigned:o}")),
        (_, Style::Binary) => ("0b", format!("{unsigned:b}")),
        (_, style) if ty.is_signed() => ("", decimal(ty.extend(bits) as i64, style, precision)),
        (_, style) => ("", decimal(unsigned, style, precision)),
    };
    let (sign, digits) = match digits.strip_prefix('-') {
        Some(digits) => ("-", digits),
        None => (if format.plus && digits != "NaN" { "+" } else { "" }, digits.as_str()),
    };
    let opening = format!("{sign}{}", if format.alternate { prefix } else { "" });
    let width = count(format.width, values).unwrap_or(0);
    if format.zero {
        return format!("{opening}{digits:0>0$}", width.saturating_sub(opening.len()));
    }
    pad(&(opening + digits), format, width, Align::Right)
}

/// A string.
pub fn text(text: &str, format: Format, values: &[u64]) -> String {
    let kept = text.chars().take(count(format.precision, values).unwrap_or(usize::MAX));
    pad(&kept.collect::<String>(), format, count(format.width, values).unwrap_or(0), Align::Left)
}

fn decimal<T>(x: T, style: Style, precision: Option<usize>) -> String
where
    T: Debug + Display + LowerExp + UpperExp,
{
    match (style, precision) {
        (Style::LowerExp, None) => format!("{x:e}"),
        (Style::LowerExp, Some(digits)) => format!("{x:.digits$e}"),
        (Style::UpperExp, None) => format!("{x:E}"),
        (Style::UpperExp, Some(digits)) => format!("{x:.digits$E}"),
        (_, Some(digits)) => format!("{x:.digits$}"),
        (Style::Display, None) => format!("{x}"),
        (_, None) => format!("{x:?}"),
    }
}

fn pad(text: &str, format: Format, width: usize, default: Align) -> String {
    let missing = width.saturating_sub(text.chars().count());
    let before = match format.align.unwrap_or(default) {
        Align::Left => 0,
        Align::Centre => missing / 2,
        Align::Right => missing,
    };
    let fill = char::from_u32(format.fill).unwrap_or(' ').to_string();
    format!("{}{text}{}", fill.repeat(before), fill.repeat(missing - before))
}
