use anykern::parallel;

fn assigns(x: &[f32]) -> anykern::Result<()> {
    let total = 0.0;
    parallel!(for i in 0..4 {
        total += x[i];
    })
}

fn breaks(x: &[f32]) -> anykern::Result<()> {
    parallel!(for i in 0..4 {
        if x[i] < 0.0 {
            break;
        }
    })
}

fn returns(x: &[f32]) -> anykern::Result<()> {
    parallel!(for i in 0..4 {
        if x[i] < 0.0 {
            return;
        }
    })
}

fn triangle(x: &[f32]) -> anykern::Result<f32> {
    parallel!(sum for i in 0..4 { for j in 0..i { x[j] } })
}

fn main() {}
