//! Written by `scripts/math-coefficients.py`. Change that, not this.

#![allow(clippy::approx_constant, clippy::excessive_precision)]

use super::Real;
use anykern_macros::device;

/// (eˣ − 1 − x) / x², from −0.347 to 0.347.
#[device]
pub(super) fn exp_tail(x: Real) -> Real {
    x.mul_add(2.5061001947849332e-08, 2.762630305447034e-07)
        .mul_add(x, 2.755738534370583e-06)
        .mul_add(x, 2.480150451142358e-05)
        .mul_add(x, 0.00019841269742981504)
        .mul_add(x, 0.0013888888932322768)
        .mul_add(x, 0.008333333333379)
        .mul_add(x, 0.041666666666573766)
        .mul_add(x, 0.16666666666666605)
        .mul_add(x, 0.5000000000000006)
}

/// (2ˣ − 1) / x, from −0.5 to 0.5.
#[device]
pub(super) fn exp2_tail(x: Real) -> Real {
    x.mul_add(4.450469190564396e-10, 7.0737628575504135e-09)
        .mul_add(x, 1.0178083189132618e-07)
        .mul_add(x, 1.3215435412366075e-06)
        .mul_add(x, 1.5252733814491077e-05)
        .mul_add(x, 0.00015403530456821132)
        .mul_add(x, 0.0013333558146371195)
        .mul_add(x, 0.009618129107594384)
        .mul_add(x, 0.0555041086648223)
        .mul_add(x, 0.2402265069591013)
        .mul_add(x, 0.6931471805599453)
}

/// (sinh x − x) / x³, of x², from 0 to 0.12.
#[device]
pub(super) fn sinh_tail(x: Real) -> Real {
    x.mul_add(2.510915374024321e-08, 2.7557243848576654e-06)
        .mul_add(x, 0.000198412698865204)
        .mul_add(x, 0.008333333333321454)
        .mul_add(x, 0.16666666666666677)
}

/// (cosh x − 1) / x², of x², from 0 to 0.12.
#[device]
pub(super) fn cosh_tail(x: Real) -> Real {
    x.mul_add(2.7630999052328677e-07, 2.4801490800133562e-05)
        .mul_add(x, 0.00138888889461055)
        .mul_add(x, 0.04166666666651929)
        .mul_add(x, 0.5000000000000012)
}

/// (tanh x − x) / x³, of x², from 0 to 0.391.
#[device]
pub(super) fn tanh_tail(x: Real) -> Real {
    x.mul_add(-1.6071822864342385e-05, 7.714272123362504e-05)
        .mul_add(x, -0.00022856264005353562)
        .mul_add(x, 0.0005863156889221994)
        .mul_add(x, -0.001454958589927475)
        .mul_add(x, 0.003591989110783485)
        .mul_add(x, -0.008863220993697025)
        .mul_add(x, 0.021869487575296734)
        .mul_add(x, -0.053968253931225604)
        .mul_add(x, 0.13333333333261976)
        .mul_add(x, -0.33333333333332854)
}

/// (2 atanh x − 2x) / x³, of x², from 0 to 0.0294.
#[device]
pub(super) fn ln_ratio_tail(x: Real) -> Real {
    x.mul_add(0.14795672976542795, 0.15314081827922635)
        .mul_add(x, 0.18183562930736447)
        .mul_add(x, 0.22222198604270327)
        .mul_add(x, 0.28571428742029054)
        .mul_add(x, 0.3999999999941666)
        .mul_add(x, 0.6666666666666734)
}

/// (2 atanh x − 2x − ⅔x³) / x⁵, of x², from 0 to 0.0294.
#[device]
pub(super) fn ln_ratio_fine_tail(x: Real) -> Real {
    x.mul_add(0.11980694758053799, 0.11675911553854847)
        .mul_add(x, 0.133362579320296)
        .mul_add(x, 0.15384558599187978)
        .mul_add(x, 0.18181818841583333)
        .mul_add(x, 0.22222222217807158)
        .mul_add(x, 0.2857142857144379)
        .mul_add(x, 0.3999999999999998)
}

/// 1 / ∛(1 + x), to half the precision, from −0.293 to 0.414.
#[device]
pub(super) fn inverse_cbrt_estimate(x: Real) -> Real {
    x.mul_add(0.05941656908360347, -0.10113026485621779)
        .mul_add(x, 0.09921110374267735)
        .mul_add(x, -0.09941058970642204)
        .mul_add(x, 0.110305382146007)
        .mul_add(x, -0.12484575790129494)
        .mul_add(x, 0.14405612125217054)
        .mul_add(x, -0.1728395970348868)
        .mul_add(x, 0.2222219345676177)
        .mul_add(x, -0.33333333142019445)
        .mul_add(x, 1.0000000005745655)
}

/// (sin x − x) / x³, of x², from 0 to 0.618.
#[device]
pub(super) fn sin_tail(x: Real) -> Real {
    x.mul_add(1.589575120462882e-10, -2.505073933076149e-08)
        .mul_add(x, 2.7557313565770445e-06)
        .mul_add(x, -0.00019841269829420794)
        .mul_add(x, 0.00833333333332189)
        .mul_add(x, -0.1666666666666663)
}

/// (cos x − 1) / x², of x², from 0 to 0.618.
#[device]
pub(super) fn cos_tail(x: Real) -> Real {
    x.mul_add(-1.1357850900846074e-11, 2.087568684318802e-09)
        .mul_add(x, -2.7557314069121523e-07)
        .mul_add(x, 2.4801587288437132e-05)
        .mul_add(x, -0.0013888888888872318)
        .mul_add(x, 0.04166666666666659)
        .mul_add(x, -0.5)
}

/// (asin x − x) / x³, of x², from 0 to 0.25.
#[device]
pub(super) fn asin_tail(x: Real) -> Real {
    x.mul_add(0.031911883642768674, -0.016223712984001413)
        .mul_add(x, 0.019527941282613037)
        .mul_add(x, 0.006528083850987751)
        .mul_add(x, 0.012169189546074445)
        .mul_add(x, 0.013885238221136723)
        .mul_add(x, 0.01735970456708453)
        .mul_add(x, 0.022371758055923452)
        .mul_add(x, 0.030381959137186783)
        .mul_add(x, 0.04464285682830658)
        .mul_add(x, 0.07500000000337073)
        .mul_add(x, 0.16666666666665408)
}

/// (atan x − x) / x³, of x², from 0 to 0.25.
#[device]
pub(super) fn atan_tail(x: Real) -> Real {
    x.mul_add(0.010116874037681748, -0.027434993590216717)
        .mul_add(x, 0.041865075257618366)
        .mul_add(x, -0.05122007137267374)
        .mul_add(x, 0.0585829927323066)
        .mul_add(x, -0.06663810679283802)
        .mul_add(x, 0.0769207391973537)
        .mul_add(x, -0.09090896245270434)
        .mul_add(x, 0.1111111065966039)
        .mul_add(x, -0.14285714276386452)
        .mul_add(x, 0.19999999999903115)
        .mul_add(x, -0.3333333333333298)
}

/// erf x / x − 1, of x², from 0 to 1.
#[device]
pub(super) fn erf_tail(x: Real) -> Real {
    x.mul_add(-7.768518642307004e-10, 1.3704645350719379e-08)
        .mul_add(x, -1.620471911644218e-07)
        .mul_add(x, 1.6446902586188977e-06)
        .mul_add(x, -1.4924691635817867e-05)
        .mul_add(x, 0.00012055292359422669)
        .mul_add(x, -0.0008548325882230936)
        .mul_add(x, 0.005223977604946867)
        .mul_add(x, -0.02686617064293289)
        .mul_add(x, 0.11283791670942667)
        .mul_add(x, -0.3761263890318346)
        .mul_add(x, 0.12837916709551256)
}

/// ln erfc(1 + x), as closely as erf needs it, from 0 to 5.
#[device]
pub(super) fn ln_erfc(x: Real) -> Real {
    x.mul_add(-4.752076298892459e-12, 1.1715051181909045e-10)
        .mul_add(x, -1.300501070081164e-09)
        .mul_add(x, 8.42562312748392e-09)
        .mul_add(x, -3.308810226745398e-08)
        .mul_add(x, 5.733970618811663e-08)
        .mul_add(x, 2.0584179308813993e-07)
        .mul_add(x, -2.133017822343632e-06)
        .mul_add(x, 9.672101758500953e-06)
        .mul_add(x, -2.7199217197746765e-05)
        .mul_add(x, 2.6296286024999967e-05)
        .mul_add(x, 0.00023731652359314047)
        .mul_add(x, -0.001977901261029036)
        .mul_add(x, 0.010033825191350775)
        .mul_add(x, -0.041561098026938706)
        .mul_add(x, -0.8431072563592639)
        .mul_add(x, -2.638967514234781)
        .mul_add(x, -1.8496055099332482)
}

/// (1 + 2x) exp(x²) erfc x − 1, of (x − 3) / (x + 3), from −0.714 to 0.803.
#[device]
pub(super) fn scaled_erfc_tail(x: Real) -> Real {
    x.mul_add(-1.5066863187505782e-08, 2.2762248334513013e-08)
        .mul_add(x, 1.108050533391004e-07)
        .mul_add(x, -1.213197116542052e-07)
        .mul_add(x, -6.287196563145846e-07)
        .mul_add(x, 3.4448209754329017e-07)
        .mul_add(x, 3.480850586382109e-06)
        .mul_add(x, -7.269061718019679e-07)
        .mul_add(x, -2.0104088363807783e-05)
        .mul_add(x, 4.948424815922598e-06)
        .mul_add(x, 0.0001251002696816455)
        .mul_add(x, -0.00010515965483907915)
        .mul_add(x, -0.0007798324211979761)
        .mul_add(x, 0.001888690348862799)
        .mul_add(x, 0.0025293918306051413)
        .mul_add(x, -0.023770514918459686)
        .mul_add(x, 0.06830802734319968)
        .mul_add(x, -0.11927366341528929)
        .mul_add(x, 0.1296451587027797)
        .mul_add(x, -0.04756229435345178)
        .mul_add(x, -0.1356211061245813)
        .mul_add(x, 0.25300805826972966)
}

/// x³ times what Stirling's series lacks of ln Γ(x) after 1 / 12x, of 1 / x², from 0 to 0.0278.
#[device]
pub(super) fn stirling_tail(x: Real) -> Real {
    x.mul_add(-0.016171421665911217, 0.005873579351355967)
        .mul_add(x, -0.0019052982570261648)
        .mul_add(x, 0.0008415899710808252)
        .mul_add(x, -0.000595236915649559)
        .mul_add(x, 0.0007936507893408463)
        .mul_add(x, -0.002777777777772013)
}

/// (sin πx / (πx (1 − x²)) − 1) / x², of x², from 0 to 0.25.
#[device]
pub(super) fn sinc_tail(x: Real) -> Real {
    x.mul_add(-2.3901592786056226e-07, 6.727105775988981e-06)
        .mul_add(x, -0.0001416983276827527)
        .mul_add(x, 0.0022043820648613116)
        .mul_add(x, -0.023943465682937776)
        .mul_add(x, 0.16680835843501082)
        .mul_add(x, -0.6449340668482253)
}

/// (ln Γ(1 + x) − ψ(1) x) / x², from −0.0625 to 0.0625.
#[device]
pub(super) fn ln_gamma_tail_at_one(x: Real) -> Real {
    x.mul_add(-0.09173824111939517, 0.10100317316914507)
        .mul_add(x, -0.11133145307364967)
        .mul_add(x, 0.12550611556751046)
        .mul_add(x, -0.14404990092454356)
        .mul_add(x, 0.1695571831225196)
        .mul_add(x, -0.20738555102653677)
        .mul_add(x, 0.270580808423452)
        .mul_add(x, -0.40068563438653154)
        .mul_add(x, 0.8224670334241141)
}

/// (ln Γ(2 + x) − ψ(2) x) / x², from −0.0625 to 0.0625.
#[device]
pub(super) fn ln_gamma_tail_at_two(x: Real) -> Real {
    x.mul_add(-0.0002237563810190705, 0.0005105426594473546)
        .mul_add(x, -0.0011927511889537044)
        .mul_add(x, 0.0028905077812568184)
        .mul_add(x, -0.007385551033531575)
        .mul_add(x, 0.020580808430532747)
        .mul_add(x, -0.06735230105319534)
        .mul_add(x, 0.3224670334241124)
}
