// Launches and transfers in plain CUDA C++. Each function waits for its work, and returns 0 or an error code.
// `x` and `y` are the host's arrays, of `n` pageable floats. The device has one of each, which `prepare` fills.

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>
#include <vector>

#define ROUTINE(name) extern "C" int name(int how, float* x, float* y, size_t n)
#define TRY(call) if (int code = int(call)) return code

constexpr int MAX_THREADS = 16, GRAPH_LAUNCHES = 200;
constexpr size_t PIECE = 1 << 19;

// What one thread needs to move one piece.
struct Slot {
    cudaStream_t stream;
    float *x, *y;
};

static float *device_x, *device_y;
static Slot slots[MAX_THREADS][2];
static cudaGraphExec_t graph;

__global__ void saxpy(float a, const float* __restrict__ x, float* __restrict__ y, int n) {
    if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) y[i] += a * x[i];
}

static void queue_saxpy(size_t first, size_t n, cudaStream_t stream) {
    saxpy<<<unsigned(n + 255) / 256, 256, 0, stream>>>(2.0f, device_x + first, device_y + first, int(n));
}

ROUTINE(prepare) {
    for (auto& pair : slots) {
        for (Slot& slot : pair) {
            if (slot.x) continue;
            TRY(cudaStreamCreateWithFlags(&slot.stream, cudaStreamNonBlocking));
            TRY(cudaMallocHost(&slot.x, 2 * PIECE * sizeof(float)));
            slot.y = slot.x + PIECE;
        }
    }
    for (auto [there, here] : {std::pair(&device_x, x), std::pair(&device_y, y)}) {
        TRY(cudaFree(*there));
        TRY(cudaMalloc(there, n * sizeof(float)));
        TRY(cudaMemcpy(*there, here, n * sizeof(float), cudaMemcpyHostToDevice));
    }
    graph = nullptr;
    return cudaDeviceSynchronize();
}

// `how` counts the launches.
ROUTINE(launch) {
    for (int i = 0; i < how; i++) queue_saxpy(0, n, slots[0][0].stream);
    return cudaStreamSynchronize(slots[0][0].stream);
}

// `how` counts the launches of a graph.
ROUTINE(replay) {
    cudaStream_t stream = slots[0][0].stream;
    if (!graph) {
        cudaGraph_t captured;
        TRY(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
        for (int i = 0; i < GRAPH_LAUNCHES; i++) queue_saxpy(0, n, stream);
        TRY(cudaStreamEndCapture(stream, &captured));
        TRY(cudaGraphInstantiateWithFlags(&graph, captured, 0));
    }
    for (int i = 0; i < how; i++) TRY(cudaGraphLaunch(graph, stream));
    return cudaStreamSynchronize(stream);
}

// What to do with each piece. A kernel needs `x` on the device too.
struct Job {
    bool up, kernel, down;
};

// Queues the job for some elements, whose host memory starts at `x` and `y`.
static int queue(Job job, float* x, float* y, size_t first, size_t n, cudaStream_t stream) {
    size_t bytes = n * sizeof(float);
    if (job.up) TRY(cudaMemcpyAsync(device_y + first, y, bytes, cudaMemcpyHostToDevice, stream));
    if (job.kernel) TRY(cudaMemcpyAsync(device_x + first, x, bytes, cudaMemcpyHostToDevice, stream));
    if (job.kernel) queue_saxpy(first, n, stream);
    return job.down ? cudaMemcpyAsync(y, device_y + first, bytes, cudaMemcpyDeviceToHost, stream) : 0;
}

static int registered(Job job, float* x, float* y, size_t n) {
    TRY(cudaHostRegister(y, n * sizeof(float), 0));
    if (job.kernel) TRY(cudaHostRegister(x, n * sizeof(float), 0));
    for (size_t first = 0, piece = 4 * PIECE; first < n; first += piece) {
        TRY(queue(job, x + first, y + first, first, std::min(piece, n - first), slots[first / piece % 4][0].stream));
    }
    TRY(cudaDeviceSynchronize());
    if (job.kernel) TRY(cudaHostUnregister(x));
    return cudaHostUnregister(y);
}

// One thread's share. It fills one slot while the device works on the other.
static int stage(Job job, float* x, float* y, size_t n, Slot* pair, std::atomic<size_t>& next) {
    size_t held[2] = {n, n};
    for (int turn = 0; turn < 2 || held[0] < n || held[1] < n; turn++) {
        Slot& slot = pair[turn % 2];
        size_t& first = held[turn % 2];
        auto count = [&] { return std::min(PIECE, n - first); };
        if (first < n) TRY(cudaStreamSynchronize(slot.stream));
        if (first < n && job.down) memcpy(y + first, slot.y, count() * sizeof(float));
        if ((first = next.fetch_add(PIECE)) >= n) continue;
        if (job.up) memcpy(slot.y, y + first, count() * sizeof(float));
        if (job.kernel) memcpy(slot.x, x + first, count() * sizeof(float));
        TRY(queue(job, slot.x, slot.y, first, count(), slot.stream));
    }
    return 0;
}

// `how` is 0 for the driver's own copies, 1 to pin the arrays first, or the threads that stage them.
static int transfer(Job job, int how, float* x, float* y, size_t n) {
    if (how == 1) return registered(job, x, y, n);
    if (how == 0) {
        TRY(queue(job, x, y, 0, n, slots[0][0].stream));
        return cudaStreamSynchronize(slots[0][0].stream);
    }
    std::atomic<size_t> next{0};
    std::atomic<int> failure{0};
    std::vector<std::thread> threads;
    for (int i = 0; i < how; i++) {
        threads.emplace_back([&, i] {
            if (int code = stage(job, x, y, n, slots[i], next)) failure = code;
        });
    }
    for (auto& thread : threads) thread.join();
    return failure;
}

ROUTINE(upload) { return transfer({true, false, false}, how, x, y, n); }
ROUTINE(download) { return transfer({false, false, true}, how, x, y, n); }
ROUTINE(saxpy_on_host) { return transfer({true, true, true}, how, x, y, n); }
