//! Draws the residual of each iteration, on a logarithmic scale.

use crate::support::{self, Result};

const WIDTH: usize = 640;
const HEIGHT: usize = 400;
const MARGIN: f64 = 48.0;

/// Each glyph has five rows of three pixels, one octal digit for each.
#[rustfmt::skip]
const GLYPHS: [(char, u16); 12] = [
    ('0', 0o75557), ('1', 0o26227), ('2', 0o71747), ('3', 0o71717), ('4', 0o55711), ('5', 0o74717),
    ('6', 0o74757), ('7', 0o71111), ('8', 0o75757), ('9', 0o75717), ('e', 0o25743), ('-', 0o00700),
];

struct Canvas(Vec<f32>);

impl Canvas {
    fn line(&mut self, from: [f64; 2], to: [f64; 2], thickness: usize, level: f32) {
        let steps = (to[0] - from[0]).abs().max((to[1] - from[1]).abs()).ceil().max(1.0);
        for step in 0..=steps as usize {
            let [x, y] =
                [0, 1].map(|i| (from[i] + (to[i] - from[i]) * step as f64 / steps) as usize);
            (y..y + thickness).for_each(|row| self.0[row * WIDTH + x..][..thickness].fill(level));
        }
    }

    fn text(&mut self, [x, y]: [f64; 2], text: &str) {
        for (nth, character) in text.chars().enumerate() {
            let bits = GLYPHS.iter().find(|glyph| glyph.0 == character).map_or(0, |glyph| glyph.1);
            for pixel in (0..15).filter(|pixel| bits >> (14 - pixel) & 1 == 1) {
                let right = 8.0 * nth as f64 - 4.0 * text.len() as f64 + 2.0 * f64::from(pixel % 3);
                let at = [x + right, y - 4.0 + 2.0 * f64::from(pixel / 3)];
                self.line(at, at, 2, 1.0);
            }
        }
    }
}

pub(crate) fn save(path: &str, residuals: &[f64]) -> Result {
    let finite = residuals.iter().take_while(|residual| residual.is_finite());
    let logs: Vec<f64> =
        finite.map(|it| anykern::math::log10(it.max(f64::EPSILON / 2.0))).collect();
    let top = logs.iter().fold(0.0, |top, log| log.max(top)).ceil();
    let bottom = logs.iter().fold(-1.0, |bottom, log| log.min(bottom)).floor();
    let last = logs.len().max(2) - 1;
    let place = |iteration: usize, log: f64| {
        let across = iteration as f64 / last as f64 * (WIDTH as f64 - 2.0 * MARGIN);
        [
            MARGIN + across,
            MARGIN / 2.0 + (top - log) / (top - bottom) * (HEIGHT as f64 - 1.5 * MARGIN),
        ]
    };

    let mut canvas = Canvas(vec![0.0; WIDTH * HEIGHT]);
    for power in (bottom as i32..=top as i32).rev().step_by(1 + (top - bottom) as usize / 16) {
        let left = place(0, power.into());
        canvas.line(left, place(last, power.into()), 1, 0.12);
        canvas.text([MARGIN / 2.0, left[1]], &format!("1e{power}"));
    }
    let mut round = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    for iteration in (0..=last).step_by(round.find(|step| last / step < 10).unwrap_or(1)) {
        let foot = place(iteration, bottom);
        canvas.line(place(iteration, top), foot, 1, 0.12);
        canvas.text([foot[0], foot[1] + 16.0], &iteration.to_string());
    }
    for (iteration, pair) in logs.windows(2).enumerate() {
        canvas.line(place(iteration, pair[0]), place(iteration + 1, pair[1]), 2, 0.7);
    }
    support::save_picture(path, WIDTH, canvas.0.into_iter())
}
