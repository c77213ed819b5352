//! The feature `nalgebra`.

use super::{awkward, quick_devices};
use anykern::Float;
use anykern::prelude::*;
use nalgebra::{
    Matrix2, Matrix2x3, Matrix3, Matrix4, Point3, RealField, RowVector3, SMatrix, SVector, Vector2,
    Vector3, Vector4,
};

#[test]
fn vectors_have_the_hosts_bits() {
    #[device]
    fn pull<T: Float + RealField>(from: &Vector3<T>, to: Vector3<T>) -> Vector3<T> {
        let d = to - from;
        d / d.norm_squared()
    }
    #[kernel]
    fn compute(
        x: &[f64; 8],
    ) -> ([Vector3<f64>; 31], [f64; 19], [bool; 2], Vector3<f32>, Vector2<i32>) {
        let (a, b, s) =
            (Vector3::new(x[0], x[1], x[2]), Vector3::from_column_slice(&x[3..6]), x[6]);
        let (mut c, mut unit, mut counted) = (a, b, 0.0);
        c += b * s;
        c -= &a;
        c *= 0.5;
        c /= s;
        c.x += c.z;
        c[usize::from(s > 0.0)] *= s;
        c.iter_mut().for_each(|x| *x += 1.0);
        for x in &b {
            counted += x;
        }
        let (four, whole) =
            (Vector4::from([x[0], x[1], x[2], x[7]]), a.map(|x| x.clamp(-9.0, 9.0) as i32));
        let vectors = [
            a + b * s,
            &a - &b,
            s * a,
            a / s,
            -a,
            c,
            a.cross(&b),
            a.normalize(),
            a.try_normalize(2.0).unwrap_or(b),
            a.component_mul(&b),
            a.component_div(&b),
            a.add_scalar(s),
            a.abs(),
            a.inf(&b),
            a.sup(&b),
            a.lerp(&b, s),
            a.scale(s).unscale(3.0),
            a.cap_magnitude(2.0),
            a.zip_map(&b, |x, y| x * y + 1.0),
            pull(&a, b),
            Vector3::zeros(),
            Vector3::repeat(s),
            Vector3::from_element(1.0),
            Vector3::default(),
            Vector3::x() + Vector3::y() * 2.0 - Vector3::z(),
            Vector3::from_fn(|i, _| x[2 * i]),
            four.xyz(),
            [a, b, c].iter().sum(),
            a.cross_matrix() * b,
            <[f64; 3]>::from(b).into(),
            {
                unit.normalize_mut();
                unit
            },
        ];
        let numbers = [
            a.dot(&b),
            a.norm(),
            a.magnitude(),
            a.magnitude_squared(),
            a.metric_distance(&b),
            a.sum(),
            a.product(),
            a.mean(),
            a.min(),
            a.max(),
            a.amin(),
            a.amax(),
            four.dot(&four.add_scalar(s)),
            four.norm(),
            four.w,
            a.xy().perp(&b.xy()),
            RowVector3::new(s, x[0], x[1]).dot(&b.transpose()),
            counted + a.as_slice()[1],
            a.iter().sum(),
        ];
        (
            vectors,
            numbers,
            [a == b, a.len() == 3],
            a.cast::<f32>(),
            (whole.cross(&Vector3::new(1, 2, 3)) * 2).xy(),
        )
    }
    assert_agrees!(on quick_devices(), compute, awkward());
}

#[test]
fn matrices_and_points_have_the_hosts_bits() {
    const TURN: Matrix2<f32> = Matrix2::new(0.0, -1.0, 1.0, 0.0);
    #[kernel]
    fn compute(
        x: &[f32; 16],
    ) -> (
        [Matrix3<f32>; 11],
        [Matrix2<f32>; 3],
        Matrix4<f32>,
        [Vector3<f32>; 6],
        [Point3<f32>; 8],
        Vector4<f32>,
        [f32; 9],
    ) {
        let big = Matrix4::from_column_slice(x);
        let m = Matrix3::new(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8]);
        let wide = Matrix2x3::from_row_slice(&x[10..]);
        let (v, p) = (Vector3::new(x[9], x[10], x[11]), Point3::new(x[12], x[13], x[14]));
        let (mut n, mut filled, mut q, k) = (m, m, p, usize::from(x[0] > 0.0));
        n *= m;
        n[(k, 2)] += n.m31;
        n.m12 = n[5 + k];
        n.set_column(k, &v);
        filled.copy_from(&n);
        filled.fill(n.data.0[1][2]);
        filled.as_mut_slice()[k] = 3.0;
        q += v;
        q.y -= q[k];
        let small = wide * wide.transpose();
        (
            [
                m * m.transpose(),
                n,
                filled,
                m + Matrix3::identity() * 2.0,
                m.try_inverse().unwrap_or(-m),
                v * v.transpose(),
                Matrix3::from_diagonal(&v),
                Matrix3::from_diagonal_element(x[0]),
                Matrix3::from_columns(&[v, p.coords, -v]),
                <[[f32; 3]; 3]>::from(m).into(),
                [m, n].into_iter().product(),
            ],
            [
                TURN * small,
                small.try_inverse().unwrap_or_default(),
                Matrix2::from([[x[0], x[1]], [x[2], x[3]]]),
            ],
            &big * &big,
            [
                m * v,
                m.diagonal(),
                m.column(k).into_owned(),
                m.row(k).transpose(),
                p - q,
                m.column(2).clone_owned() * 2.0,
            ],
            [
                p + v,
                p - v,
                m * p,
                2.0 * p / 3.0,
                -q,
                p.lerp(&q, x[15]),
                Point3::from(v).inf(&p).sup(&Point3::origin()),
                Point3::from([x[0], x[1], x[2]]).map(|x| x + 1.0).cast(),
            ],
            p.into(),
            [
                m.determinant(),
                small.determinant(),
                m.trace(),
                m.norm(),
                m.dot(&n),
                big.norm(),
                big.sum(),
                (wide.nrows() * 10 + wide.ncols() + wide.shape().0) as f32,
                f32::from(p == q),
            ],
        )
    }
    assert_agrees!(on quick_devices(), compute, awkward::<16>().into_iter().map(|x| x.map(|x| x as f32)));
}

#[test]
fn large_sizes_add_in_the_hosts_order() {
    #[kernel]
    fn compute(
        (m, v): &(SMatrix<f32, 19, 2>, SVector<f32, 19>),
    ) -> (Vector2<f32>, [f32; 4], SVector<f32, 19>) {
        let projected = m.transpose() * v;
        (projected, [v.dot(&(v * 0.3)), m.norm(), m.dot(m), v.sum()], m * projected)
    }
    let input = |x: [f64; 57]| {
        let x = x.map(|x| x as f32);
        (SMatrix::from_column_slice(&x[..38]), SVector::from_column_slice(&x[38..]))
    };
    assert_agrees!(on quick_devices(), compute, awkward().into_iter().take(24).map(input));
}

#[test]
fn arrays_of_vectors_are_written_summed_and_checked() {
    #[kernel]
    fn step(
        p: &mut Point3<f32>,
        v: &Vector3<f32>,
        m: Matrix3<f32>,
        row: usize,
    ) -> (Vector3<f32>, f32) {
        assert!(p.x >= 0.0, "{p} {:?}", v);
        *p += m * v * m[(row, 0)];
        (p.coords, v.angle(&Vector3::x()))
    }
    let start: Vec<_> = (0..50_u8).map(|i| Point3::new(i.into(), 1.0, 2.0)).collect();
    let (v, m) =
        (vec![Vector3::new(0.0, 2.0, 0.5); 50], Matrix3::from_fn(|i, j| (3 * i + j) as f32));
    let mut wanted = start.clone();
    let total: Vector3<f32> = wanted.iter_mut().map(|p| step(p, &v[0], m, 2).0).sum();
    for device in crate::devices() {
        let mut points = start.clone();
        let (sum, angles) = step::on(&device).sum(&mut points, &v, m, 2).unwrap();
        assert_eq!((sum, &points), (total, &wanted), "{device}");
        assert!((angles - 25.0 * std::f32::consts::PI).abs() < 1e-4, "{device}");

        let error = step::on(&device).sum(&mut points, &v, m, 3).unwrap_err().to_string();
        assert!(error.contains("nalgebra_types.rs") && error.contains("the index is 3"), "{error}");
        points[0] = Point3::new(-1.0, 0.5, 2.0);
        let message = format!("{} {:?}", points[0], v[0]);
        let error = step::on(&device).sum(&mut points, &v, m, 0).unwrap_err().to_string();
        assert!(error.contains(&message), "{error}");
    }
}
