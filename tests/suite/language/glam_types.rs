//! The feature `glam`.

use super::{awkward, quick_devices};
use anykern::prelude::*;
use glam::*;

/// Tests all that is exact on one vector of floats.
macro_rules! floats {
    ($($name:ident: $ty:ident of $part:ident),*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn compute(&(a, b, s): &($ty, $ty, $part)) -> ([$ty; 46], [$part; 11], [bool; 7], [u32; 6]) {
                let (mut c, last) = (a, a.to_array().len() - 1);
                c += b * s;
                c -= &a;
                c *= 0.5;
                c /= b;
                c.x += 1.0;
                c[usize::from(s > 0.0) * last] *= s;
                let mut slice = [s; 5];
                b.write_to_slice(&mut slice[1..]);
                let vectors = [
                    a + b * s, &a - &b, a * b, a / b, a % b, a % s, s % a, s + a, s - a, s * a, s / a, -a, c,
                    $ty::splat(s) + $ty::X, $ty::from_slice(&slice), $ty::from_array(b.into()), $ty::default(),
                    $ty::select(a.cmplt(b), a, b), a.with_x(s).with_y(1.0), a.map(|x| x * x + s),
                    a.min(b), a.max(b), a.clamp($ty::NEG_ONE, $ty::ONE), a.abs(), a.signum(), a.copysign(b),
                    a.normalize(), a.normalize_or_zero(), a.try_normalize().unwrap_or(b), a.clamp_length(1.0, 3.0),
                    a.project_onto(b), a.reject_from(b), a.reflect(b), a.refract(b, s), a.lerp(b, s), a.midpoint(b),
                    a.mul_add(b, c), a.recip(), a.floor(), a.ceil(), a.round(), a.trunc(), a.fract(),
                    a.fract_gl().sqrt(), [a, b, c].iter().sum(), [a, b].into_iter().product(),
                ];
                let numbers = [
                    a.dot(b), a.length(), a.length_squared(), a.length_recip(), a.distance(b), $ty::distance_squared(a, b),
                    a.min_element(), a.max_element(), a.element_sum(), a.element_product(), b[last] + b.y,
                ];
                let tests = [
                    a == b, a.is_finite(), a.is_nan(), a.normalize().is_normalized(), a.abs_diff_eq(b, 4.0),
                    a.cmpge(b).any(), (a.cmple(b) | !a.cmpeq(c)).all(),
                ];
                let masks = [a.cmpeq(b), a.cmpne(b), a.cmplt(b), a.cmple(b), a.cmpgt(b), a.cmpge(b)];
                (vectors, numbers, tests, masks.map(|mask| mask.bitmask()))
            }
            let input = |x: [f64; 9]| {
                let x = x.map(|x| x as $part);
                ($ty::from_slice(&x), $ty::from_slice(&x[4..]), x[8])
            };
            assert_agrees!(on quick_devices(), compute, awkward().into_iter().map(input));
        }
    )*};
}
floats!(vec3a_has_the_hosts_bits: Vec3A of f32, vec4_has_the_hosts_bits: Vec4 of f32, dvec4_has_the_hosts_bits: DVec4 of f64);

#[test]
fn sizes_and_elements_convert() {
    #[kernel]
    fn convert(
        x: &[f64; 6],
    ) -> ([Vec3; 7], [Vec2; 8], [IVec3; 16], (DVec4, U8Vec4, Vec3A, BVec3), [f32; 3]) {
        let (a, b) =
            (DVec3::new(x[0], x[1], x[2]).as_vec3(), DVec3::from((x[3], x[4], x[5])).as_vec3());
        let (p, q, Vec3 { x: first, .. }) = (a.truncate(), b.yz(), a);
        let (i, j) = (
            (a * 9.0).as_ivec3().clamp(IVec3::splat(-99), IVec3::splat(99)),
            IVec3 { y: 7, ..IVec3::NEG_ONE },
        );
        let wide = Vec3A::from(a).cross(b.to_vec3a());
        let (u, _, w) = b.into();
        (
            [
                a.cross(b),
                a.normalize(),
                p.extend(first),
                a.extend(1.0).xyz(),
                Vec4::new(u, w, 1.0, 2.0).with_z(u).truncate(),
                wide.into(),
                a.rem_euclid(b).with_z(u),
            ],
            [
                p.perp(),
                p.rotate(q),
                a.xy(),
                b.xz(),
                q.yx(),
                p.normalize(),
                p.lerp(q, u),
                Vec2::new(p.perp_dot(q), p.min_element()),
            ],
            [
                i + j * 3,
                5 - i,
                i / j,
                i % 4,
                !i,
                i & j,
                i | 1,
                i ^ j,
                i << 2,
                i >> UVec3::new(0, 1, 2),
                i.abs() * i.signum(),
                i.cross(j),
                i.div_euclid(j) + i.rem_euclid(j),
                i.wrapping_mul(IVec3::MAX).wrapping_add(j).wrapping_sub(i),
                i.saturating_add(IVec3::MAX).saturating_sub(j),
                IVec3::new(i.dot(j), i.element_sum(), i.max_element()),
            ],
            (
                DVec4::from(b.extend(u)).with_w(x[0]),
                (a * 99.0).extend(0.0).as_u8vec4(),
                wide,
                i.cmpgt(j),
            ),
            [a.dot(b), a.element_sum(), Vec3::from(i.cmplt(j))[1]],
        )
    }
    assert_agrees!(on quick_devices(), convert, awkward());
}

#[test]
fn matrices_and_quaternions_have_the_hosts_bits() {
    #[kernel]
    fn transform(
        x: &[f32; 16],
    ) -> ([Mat2; 2], [Mat3; 7], Mat4, [Quat; 4], DQuat, [Vec3; 8], Vec4, Vec2, [f32; 4]) {
        let big = Mat4::from_cols_array(x);
        let (u, v) = (big.col(3).truncate(), big.row(1).xyz());
        let m = Mat3::from_cols(big.x_axis.xyz(), big.y_axis.xyz(), big.z_axis.xyz());
        let mut small = Mat2::from_cols(u.xy(), v.yz());
        small.y_axis.x += 1.0;
        let (p, q) = (Quat::from_array(big.x_axis.into()), Quat::from_xyzw(x[4], x[5], x[6], x[7]));
        let double = DQuat::from_array(big.w_axis.as_dvec4().to_array());
        (
            [small * small, small.inverse()],
            [
                m * m.transpose(),
                m + Mat3::IDENTITY,
                2.0 * m - m / 3.0,
                -m,
                m.inverse(),
                Mat3::from_diagonal(u),
                [m, m].iter().product(),
            ],
            big * big,
            [p * q, p.normalize(), p.inverse() + q * 2.0, Quat::default() - p.mul_quat(q)],
            double * double.conjugate().normalize(),
            [
                m * u,
                m.mul_vec3(v),
                (m * Vec3A::from(u)).into(),
                big.transform_point3(u),
                big.transform_vector3(u),
                p * u,
                m.col(usize::from(x[0] > 0.0)),
                (double * u.as_dvec3()).as_vec3(),
            ],
            big.mul_vec4(big.z_axis),
            small.mul_vec2(u.xy()),
            [small.determinant(), m.determinant(), p.dot(q), p.length()],
        )
    }
    assert_agrees!(on quick_devices(), transform, awkward::<16>().into_iter().map(|x| x.map(|x| x as f32)));
}

#[test]
fn functions_are_near_the_hosts() {
    #[kernel]
    fn functions(v: &Vec2) -> [Vec2; 7] {
        let turned = Quat::from_axis_angle(Vec3::Z, v.x) * v.extend(0.0);
        [
            v.exp(),
            v.ln(),
            v.sin(),
            v.cos(),
            v.powf(1.5),
            Vec2::from_angle(v.to_angle()),
            turned.xy(),
        ]
    }
    let v = Vec2::new(0.3, 1.7);
    for device in quick_devices() {
        let found = functions::on(&device).collect(&[v]).unwrap()[0];
        assert!(found.iter().zip(functions(&v)).all(|(a, b)| a.abs_diff_eq(b, 1e-5)), "{device}");
    }
}

#[test]
fn arrays_of_vectors_are_written_summed_and_checked() {
    #[derive(Clone, Copy, Debug, DeviceType, PartialEq)]
    struct Body {
        mass: f32,
        position: Vec3A,
        velocity: Vec3,
    }
    #[kernel]
    fn step(body: &mut Body, pull: Vec3, axis: usize) -> Vec3 {
        assert!(body.mass >= 0.0, "{pull} {:?} {:.1}", pull.xy(), pull.yz());
        body.velocity += pull / body.mass;
        body.position[axis] += body.velocity[axis];
        body.velocity * body.mass
    }
    let body = |i: u8| Body {
        mass: f32::from(1_u8 << (i % 3)),
        position: Vec3A::ONE,
        velocity: Vec3::X * f32::from(i),
    };
    let (start, pull): (Vec<_>, _) = ((0..50).map(body).collect(), Vec3::new(1.0, 2.5, -4.0));
    let mut wanted = start.clone();
    let momentum: Vec3 = wanted.iter_mut().map(|body| step(body, pull, 2)).sum();
    for device in crate::devices() {
        let mut bodies = start.clone();
        assert_eq!(step::on(&device).sum(&mut bodies, pull, 2), Ok(momentum), "{device}");
        assert_eq!(bodies, wanted, "{device}");

        let error = step::on(&device).sum(&mut bodies, pull, 3).unwrap_err().to_string();
        assert!(
            error.contains("glam_types.rs") && error.contains("the len is 3 but the index is 3"),
            "{error}"
        );
        bodies[0].mass = -1.0;
        let error = step::on(&device).sum(&mut bodies, pull, 0).unwrap_err().to_string();
        assert!(error.contains(&format!("{pull} {:?} {:.1}", pull.xy(), pull.yz())), "{error}");
    }
}
