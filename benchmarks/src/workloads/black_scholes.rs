//! The price of European call options. Each side has its own `exp` and `ln`.

use crate::Result;
use crate::baseline::Call;
use crate::check::Agreement;
use crate::contest::{Bench, Contest, Outcome, Sizes, Work};
use crate::data::{tabulate, unit};
use anykern::prelude::*;

const RATE: f32 = 0.02;
const VOLATILITY: f32 = 0.3;

#[device]
fn normal_cdf(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.231_641_9 * d.abs());
    let p =
        (((k * 1.330_274_5 - 1.821_255_9) * k + 1.781_477_9) * k - 0.356_563_78) * k + 0.319_381_54;
    let tail = 0.398_942_3 * (-0.5 * d * d).exp() * (p * k);
    if d > 0.0 { 1.0 - tail } else { tail }
}

#[device]
pub(crate) fn call_price(spot: f32, strike: f32, years: f32, rate: f32, volatility: f32) -> f32 {
    let spread = volatility * years.sqrt();
    let d = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * years) / spread;
    spot * normal_cdf(d) - strike * (-rate * years).exp() * normal_cdf(d - spread)
}

exact_and_fast! {
    fn price(price: &mut f32, spot: &f32, strike: &f32, years: &f32, rate: f32, volatility: f32) {
        *price = call_price(*spot, *strike, *years, rate, volatility);
    }
}

pub(super) fn run(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 10_007, cpu: 1 << 24, gpu: 1 << 25 });
    let between = |seed, low: f32, high: f32| tabulate(n, |i| low + (high - low) * unit(seed, i));
    let (spot, strike, years) =
        (between(1, 10.0, 30.0), between(2, 10.0, 40.0), between(3, 0.25, 10.0));
    let upload = |array| bench.device.upload(array);
    let (s, k, t) = (upload(&spot)?, upload(&strike)?, upload(&years)?);
    let agreement = Agreement::within(1e-4).if_fast(1e-2).sampled(1 << 20);
    let contest = Contest {
        work: Work::Items(n, "options"),
        baseline: Call::new("black_scholes", &[n])
            .input(&spot)
            .input(&strike)
            .input(&years)
            .scalar(RATE)
            .scalar(VOLATILITY)
            .count(n),
        check: &agreement.with(|i| call_price(spot[i], strike[i], years[i], RATE, VOLATILITY)),
    };
    bench.fill(contest, [n], |output| {
        chosen!(bench, price::run(output, &s, &k, &t, RATE, VOLATILITY))
    })
}
