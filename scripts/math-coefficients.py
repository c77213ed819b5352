#!/usr/bin/env python3
"""Derives the constants and polynomials of kernel-core/src/math, and writes them as Rust.

Needs mpmath and rustfmt. Each polynomial has the fewest terms that meet its tolerance. It is a
weighted minimax fit, by Lawson's iteration. Its coefficients are rounded one at a time, and those
that remain are fitted again to make up for it.
"""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mpmath import mp, mpf

mp.prec = 320
MATH = Path(__file__).resolve().parent.parent / "kernel-core/src/math"
HEADER = "//! Written by `scripts/math-coefficients.py`. Change that, not this.\n"
NODES = 200
LAWSON_STEPS = 15


@dataclass
class Format:
    folder: str
    precision: int
    max_exponent: int
    erf_saturates: float
    erfc_vanishes: float
    # The 32-bit words of 2/π that one large angle is multiplied by.
    window_words: int

    def round(self, x):
        with mp.workprec(self.precision):
            return +x

    def literal(self, x):
        """The shortest decimal that reads back as the nearest float."""
        x = self.round(mpf(x))
        texts = (f"{float(x):.{digits}e}" for digits in range(17))
        return repr(float(next(text for text in texts if self.round(mpf(text)) == x)))


FORMATS = [Format("single", 24, 127, 4, 10.5, 3), Format("double", 53, 1023, 6, 27.5, 6)]


@dataclass
class Fit:
    name: str
    doc: str
    function: Callable
    interval: tuple
    # How much of the polynomial's error reaches the result of the routine that uses it.
    weight: Callable
    # In units of 2^-precision.
    tolerance: float


def of_root(function):
    """Turns an even function of x into one of x²."""
    return lambda z: function(mp.sqrt(z))


def odd_tail(name, function, end, tolerance):
    """P in f(x) = x + x³ P(x²)."""
    tail = of_root(lambda x: (function(x) - x) / x**3)
    weight = of_root(lambda x: x**3 / function(x))
    return Fit(f"{name}_tail", f"({name} x − x) / x³, of x²", tail, (0, end**2), weight, tolerance)


def even_tail(name, function, end, tolerance):
    """P in f(x) = 1 + x² P(x²)."""
    tail = of_root(lambda x: (function(x) - 1) / x**2)
    weight = of_root(lambda x: x**2 / function(x))
    return Fit(f"{name}_tail", f"({name} x − 1) / x², of x²", tail, (0, end**2), weight, tolerance)


def ln_gamma_tail(name, zero):
    """P in ln Γ(zero + x) = x (ψ(zero) + x P(x))."""
    return Fit(
        f"ln_gamma_tail_at_{name}",
        f"(ln Γ({zero} + x) − ψ({zero}) x) / x²",
        lambda x: (mp.loggamma(zero + x) - mp.digamma(zero) * x) / x**2,
        (-1 / 16, 1 / 16),
        lambda x: x**2 / mp.loggamma(zero + x),
        0.2,
    )


def fits(form):
    half_ln_2 = 0.3467
    mantissas = (-0.293, 0.4143)
    ratio = 0.17158
    # With large angles, a rounded quotient picks a quadrant that is not quite the nearest.
    octant = mp.pi / 4 * (1.02 if form.precision == 24 else 1.001)
    unit = mpf(2) ** -form.precision

    def erfc_argument(q):
        return 3 * (1 + q) / (1 - q)

    def scaled_erfc(x):
        return (1 + 2 * x) * mp.exp(x**2) * mp.erfc(x)

    def stirling_error(x):
        return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2

    yield Fit(
        "exp_tail",
        "(eˣ − 1 − x) / x²",
        lambda x: (mp.expm1(x) - x) / x**2,
        (-half_ln_2, half_ln_2),
        lambda x: x**2 / mp.expm1(x),
        0.3,
    )
    yield Fit("exp2_tail", "(2ˣ − 1) / x", lambda x: (2**x - 1) / x, (-0.5, 0.5), lambda x: x / 2**x, 0.2)
    yield odd_tail("sinh", mp.sinh, half_ln_2, 0.2)
    yield even_tail("cosh", mp.cosh, half_ln_2, 0.1)
    yield odd_tail("tanh", mp.tanh, 0.625, 0.25)
    if form.precision == 24:
        yield Fit(
            "ln_tail",
            "(ln(1 + x) − x) / x²",
            lambda x: (mp.log1p(x) - x) / x**2,
            mantissas,
            lambda x: x**2 / mp.log1p(x),
            0.2,
        )
    else:
        yield Fit(
            "ln_ratio_tail",
            "(2 atanh x − 2x) / x³, of x²",
            of_root(lambda x: 2 * (mp.atanh(x) - x) / x**3),
            (0, ratio**2),
            lambda z: z / 2,
            0.2,
        )
    yield Fit(
        "ln_ratio_fine_tail",
        "(2 atanh x − 2x − ⅔x³) / x⁵, of x²",
        of_root(lambda x: 2 * (mp.atanh(x) - x - x**3 / 3) / x**5),
        (0, ratio**2),
        lambda z: z**2 / 2,
        0.05 / form.max_exponent,
    )
    yield Fit(
        "inverse_cbrt_estimate",
        "1 / ∛(1 + x), to half the precision",
        lambda x: 1 / mp.cbrt(1 + x),
        mantissas,
        lambda x: mp.cbrt(1 + x),
        mp.sqrt(unit / 64) / unit,
    )
    yield odd_tail("sin", mp.sin, octant, 0.1)
    yield even_tail("cos", mp.cos, octant, 0.1)
    yield odd_tail("asin", mp.asin, 0.5, 0.15)
    yield odd_tail("atan", mp.atan, 0.5, 0.15)
    yield Fit(
        "erf_tail",
        "erf x / x − 1, of x²",
        of_root(lambda x: mp.erf(x) / x - 1),
        (0, 1),
        of_root(lambda x: x / mp.erf(x)),
        0.15,
    )
    yield Fit(
        "ln_erfc",
        "ln erfc(1 + x), as closely as erf needs it",
        lambda x: mp.log(mp.erfc(1 + x)),
        (0, form.erf_saturates - 1),
        lambda x: max(mp.erfc(1 + x), 16 * unit),
        0.15,
    )
    yield Fit(
        "scaled_erfc_tail",
        "(1 + 2x) exp(x²) erfc x − 1, of (x − 3) / (x + 3)",
        lambda q: scaled_erfc(erfc_argument(q)) - 1,
        tuple((x - 3) / (x + 3) for x in (0.5, form.erfc_vanishes)),
        lambda q: 1 / scaled_erfc(erfc_argument(q)),
        0.15,
    )
    yield Fit(
        "stirling_tail",
        "x³ times what Stirling's series lacks of ln Γ(x) after 1 / 12x, of 1 / x²",
        of_root(lambda v: (stirling_error(1 / v) - v / 12) / v**3),
        (0, 1 / 36),
        lambda z: z**1.5,
        0.001,
    )
    yield Fit(
        "sinc_tail",
        "(sin πx / (πx (1 − x²)) − 1) / x², of x²",
        of_root(lambda x: (mp.sincpi(x) / (1 - x**2) - 1) / x**2),
        (0, 0.25),
        lambda z: z,
        0.05,
    )
    yield ln_gamma_tail("one", 1)
    yield ln_gamma_tail("two", 2)


def least_squares(powers, values, masses, degrees):
    """The coefficients of these degrees that minimise the weighted squares."""
    moments = {n: mp.fdot(masses, powers[n]) for n in range(2 * degrees[0], 2 * degrees[-1] + 1)}
    weighted = [mass * value for mass, value in zip(masses, values)]
    normal = mp.matrix([[moments[i + j] for j in degrees] for i in degrees])
    return list(mp.lu_solve(normal, [mp.fdot(weighted, powers[i]) for i in degrees]))


def solve(fit, form):
    """The rounded coefficients, lowest first, and their weighted error in units."""
    low, high = map(mpf, fit.interval)
    xs = [(low + high + (high - low) * mp.cospi(mpf(2 * i + 1) / (2 * NODES))) / 2 for i in range(NODES)]
    values = [fit.function(x) for x in xs]
    weights = [abs(fit.weight(x)) * 2**form.precision for x in xs]
    powers = [[x**n for x in xs] for n in range(64)]

    def errors(coefficients):
        return [w * abs(mp.polyval(coefficients[::-1], x) - y) for x, y, w in zip(xs, values, weights)]

    for terms in range(2, 32):
        masses = [w**2 for w in weights]
        for _ in range(LAWSON_STEPS):
            found = errors(least_squares(powers, values, masses, range(terms)))
            worst = max(found)
            if worst > 8 * fit.tolerance:
                break
            masses = [mass * error / worst for mass, error in zip(masses, found)]
        if worst <= fit.tolerance:
            break
    else:
        raise ValueError(f"no polynomial is close enough to {fit.name}")

    rounded, rest = [], values
    for degree in range(terms):
        rounded.append(form.round(least_squares(powers, rest, masses, range(degree, terms))[0]))
        rest = [y - rounded[-1] * power for y, power in zip(rest, powers[degree])]
    return rounded, max(errors(rounded))


def polynomial(fit, form):
    coefficients, error = solve(fit, form)
    print(f"{form.folder} {fit.name}: {len(coefficients)} terms, {float(error):.2g} units")
    top, *rest = [form.literal(c) for c in reversed(coefficients)]
    steps = [f"x.mul_add({top}, {rest[0]})"] + [f".mul_add(x, {c})" for c in rest[1:]]
    low, high = (f"{float(end):.3g}".replace("-", "−") for end in fit.interval)
    return (
        f"/// {fit.doc}, from {low} to {high}.\n"
        f"#[device]\npub(super) fn {fit.name}(x: Real) -> Real {{ {''.join(steps)} }}\n"
    )


def constants(form):
    def real(name, doc, x):
        return f"/// {doc}.\npub(super) const {name}: Real = {form.literal(x)};"

    def pair(name, doc, x):
        hi, lo = form.literal(x), form.literal(x - form.round(x))
        return f"/// {doc}.\npub(super) const {name}: Pair = Pair {{ hi: {hi}, lo: {lo} }};"

    yield pair("LN_2", "ln 2", mp.log(2))
    yield pair("LOG2_E", "log₂ e", 1 / mp.log(2))
    yield pair("LOG10_2", "log₁₀ 2", mp.log10(2))
    yield pair("LOG10_E", "log₁₀ e", 1 / mp.log(10))
    yield pair("TWO_THIRDS", "⅔", mpf(2) / 3)
    yield pair("TWELFTH", "1 / 12", mpf(1) / 12)
    yield pair("STIRLING_OFFSET", "(ln 2π − 1) / 2", (mp.log(2 * mp.pi) - 1) / 2)
    yield pair("DIGAMMA_1", "ψ(1), the slope of ln Γ at 1", mp.digamma(1))
    yield pair("DIGAMMA_2", "ψ(2), the slope of ln Γ at 2", mp.digamma(2))
    yield pair("HALF_PI", "π / 2", mp.pi / 2)
    rest = mp.pi / 2 - form.round(mp.pi / 2)
    yield real("HALF_PI_REST", "What [`HALF_PI`] lacks of π / 2", rest - form.round(rest))
    yield real("TWO_OVER_PI", "2 / π", 2 / mp.pi)
    yield real("CBRT_2", "∛2", mp.cbrt(2))
    yield real("ERF_SATURATES", "From here on, erf rounds to 1", form.erf_saturates)
    yield real("ERFC_VANISHES", "From here on, erfc rounds to 0", form.erfc_vanishes)

    # One word of zeros comes first, for angles whose last bit is worth less than 4.
    count = (form.max_exponent + 32 - form.precision) // 32 + form.window_words + 1
    with mp.workprec(32 * count + 64):
        bits = int(mp.ldexp(2 / mp.pi, 32 * (count - 1)))
    words = ", ".join(f"0x{bits >> 32 * i & 0xFFFFFFFF:09_x}" for i in reversed(range(count)))
    yield "/// The words of [`TWO_OVER_PI_WORDS`] that matter to one angle."
    yield f"pub(super) const WINDOW_WORDS: u32 = {form.window_words};"
    yield "/// 2 / π in base 2³², from its integer part on."
    yield f"pub(super) const TWO_OVER_PI_WORDS: [u32; {count}] = [{words}];"


def write(path, lines):
    path.write_text("\n".join([HEADER, *lines]) + "\n")
    subprocess.run(["rustfmt", "--edition", "2024", path], check=True)


if __name__ == "__main__":
    allow = "#![allow(clippy::approx_constant, clippy::excessive_precision)]\n"
    for form in FORMATS:
        folder = MATH / form.folder
        write(folder / "constants.rs", [allow, "use super::Real;\nuse super::pair::Pair;\n", *constants(form)])
        write(folder / "polynomials.rs", [allow, "use super::Real;\nuse anykern_macros::device;\n", *(polynomial(f, form) for f in fits(form))])
