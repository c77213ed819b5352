//! A vendor's library between two kernels: cuBLAS on the raw addresses of our buffers.
//!
//! cudarc only supplies the declarations of its C functions here.

use anykern::native::cuda;
use anykern::prelude::*;
use anykern::{linalg, parallel};
use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N as AS_IS;
use cudarc::cublas::sys::{cublasCreate_v2, cublasDestroy_v2, cublasDgemm_v2, cublasSetStream_v2};

const N: usize = 1024;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Device::open("cuda")?;
    let matrix = || gpu.zeros::<f64, 2>([N, N]);
    let (mut a, mut b, mut theirs, mut ours) = (matrix()?, matrix()?, matrix()?, matrix()?);
    // Small integers make the product exact in any order.
    parallel!(for i in 0..N * N {
        a[i] = (i % 7) as f64;
        b[i] = (i % 11) as f64;
    })?;

    // The library's handle belongs to the context that is current, and works in our stream.
    let mut blas = std::ptr::null_mut();
    // SAFETY: the stream stays valid until the process ends.
    cuda::lend(&gpu, (), |cuda, []| unsafe {
        cublasCreate_v2(&mut blas).result()?;
        cublasSetStream_v2(blas, cuda.stream.cast()).result()
    })??;

    // SAFETY: the matrices have N × N elements, and only the third is written.
    cuda::lend(&gpu, (&a, &b, &mut theirs), |_, [a, b, c]| unsafe {
        // cuBLAS is column-major, and so gets the factors in the other order.
        let (n, a, b, c) = (N as i32, a as *const f64, b as *const f64, c as *mut f64);
        cublasDgemm_v2(blas, AS_IS, AS_IS, n, n, n, &1.0, b, n, a, n, &0.0, c, n).result()
    })??;

    linalg::matmul(&a, &b, &mut ours)?;
    let equal =
        parallel!(sum for i in 0..N * N { (ours[i] == theirs[i] && ours[i] > 0.0) as usize })?;
    assert_eq!(equal, N * N);
    println!("cuBLAS and linalg::matmul agree on all {equal} elements, on {gpu}");

    // SAFETY: it is not used again.
    cuda::lend(&gpu, (), |_, []| unsafe { cublasDestroy_v2(blas).result() })??;
    Ok(())
}
