// NVIDIA's libraries, as rivals of anykern's. Each function queues one run, and returns 0 or an error code.
// `arrays[0]` is the output. Handles, plans and working memory are made at the first call, off the clock,
// so a function serves one problem in a process.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cublas_v2.h>
#include <cufft.h>
#include <cusparse.h>

#define ROUTINE(name) extern "C" int name(cudaStream_t stream, void* const* arrays, const size_t* sizes)
#define TRY(call) if (int code = int(call)) return code

// Calls CUB twice the first time, as it asks: once to learn how much room it needs.
template <class Call> static int with_room(Call call) {
    static void* room;
    static size_t bytes;
    if (!room) {
        TRY(call(room, bytes));
        TRY(cudaMalloc(&room, bytes + 1));
    }
    return call(room, bytes);
}

// Arrays: the sum, the values. Sizes: n. The host gets the sum, as it does from anykern.
ROUTINE(sum_f32) {
    TRY(with_room([&](void* room, size_t& bytes) {
        return cub::DeviceReduce::Sum(room, bytes, (float*)arrays[1], (float*)arrays[0], int(sizes[0]), stream);
    }));
    float sum;
    TRY(cudaMemcpyAsync(&sum, arrays[0], sizeof sum, cudaMemcpyDeviceToHost, stream));
    return cudaStreamSynchronize(stream);
}

// Arrays: the values. Sizes: n.
ROUTINE(exclusive_scan_u32) {
    return with_room([&](void* room, size_t& bytes) {
        auto values = (unsigned*)arrays[0];
        return cub::DeviceScan::ExclusiveSum(room, bytes, values, values, int(sizes[0]), stream);
    });
}

// Arrays: the keys. Sizes: n.
ROUTINE(sort_u32) {
    static unsigned* spare;
    if (!spare) TRY(cudaMalloc(&spare, 4 * sizes[0]));
    cub::DoubleBuffer<unsigned> keys((unsigned*)arrays[0], spare);
    TRY(with_room([&](void* room, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(room, bytes, keys, int(sizes[0]), 0, 32, stream);
    }));
    if (keys.Current() != spare) return 0;
    return cudaMemcpyAsync(arrays[0], spare, 4 * sizes[0], cudaMemcpyDeviceToDevice, stream);
}

// Arrays: c, a, b, row-major. Sizes: m, n, k. The default math mode does not use TF32.
template <class T, class Gemm>
static int matmul(Gemm gemm, cudaStream_t stream, void* const* arrays, const size_t* sizes) {
    static cublasHandle_t handle;
    if (!handle) {
        TRY(cublasCreate(&handle));
        TRY(cublasSetStream(handle, stream));
    }
    int m = sizes[0], n = sizes[1], k = sizes[2];
    T one = 1, zero = 0, *c = (T*)arrays[0], *a = (T*)arrays[1], *b = (T*)arrays[2];
    return gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n);
}

ROUTINE(matmul_f32) { return matmul<float>(cublasSgemm, stream, arrays, sizes); }
ROUTINE(matmul_f64) { return matmul<double>(cublasDgemm, stream, arrays, sizes); }

// Arrays: y, the rows' starts and the columns (both of 32 bits), the values, x. Sizes: rows, columns, entries.
template <class T, cudaDataType TYPE>
static int spmv(cudaStream_t stream, void* const* arrays, const size_t* sizes) {
    static cusparseHandle_t handle;
    static cusparseSpMatDescr_t a;
    static cusparseDnVecDescr_t x, y;
    static void* room;
    T one = 1, zero = 0;
    auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    auto algorithm = CUSPARSE_SPMV_ALG_DEFAULT;
    if (!handle) {
        TRY(cusparseCreate(&handle));
        TRY(cusparseSetStream(handle, stream));
        TRY(cusparseCreateCsr(&a, sizes[0], sizes[1], sizes[2], arrays[1], arrays[2], arrays[3], CUSPARSE_INDEX_32I,
                              CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, TYPE));
        TRY(cusparseCreateDnVec(&x, sizes[1], arrays[4], TYPE));
        TRY(cusparseCreateDnVec(&y, sizes[0], arrays[0], TYPE));
        size_t bytes;
        TRY(cusparseSpMV_bufferSize(handle, plain, &one, a, x, &zero, y, TYPE, algorithm, &bytes));
        TRY(cudaMalloc(&room, bytes + 1));
        TRY(cusparseSpMV_preprocess(handle, plain, &one, a, x, &zero, y, TYPE, algorithm, room));
    }
    return cusparseSpMV(handle, plain, &one, a, x, &zero, y, TYPE, algorithm, room);
}

ROUTINE(spmv_f32) { return spmv<float, CUDA_R_32F>(stream, arrays, sizes); }
ROUTINE(spmv_f64) { return spmv<double, CUDA_R_64F>(stream, arrays, sizes); }

static int forward(cufftHandle plan, cudaStream_t stream, void* values) {
    TRY(cufftSetStream(plan, stream));
    return cufftExecC2C(plan, (cufftComplex*)values, (cufftComplex*)values, CUFFT_FORWARD);
}

// Arrays: the values. Sizes: the number of rows, and their length.
ROUTINE(fft_rows_f32) {
    static cufftHandle plan;
    static int planned = cufftPlan1d(&plan, sizes[1], CUFFT_C2C, sizes[0]);
    return planned ? planned : forward(plan, stream, arrays[0]);
}

// Arrays: the values. Sizes: their shape.
ROUTINE(fft_3d_f32) {
    static cufftHandle plan;
    static int planned = cufftPlan3d(&plan, sizes[0], sizes[1], sizes[2], CUFFT_C2C);
    return planned ? planned : forward(plan, stream, arrays[0]);
}
