#include <cublas_v2.h>
#include <cudnn.h>

#include "entrant.h"
#include "support.h"

static const float one = 1, zero = 0;

typedef struct {
    const Task *task;
    void *y;
    cublasHandle_t handle;
} Product;

/* cuBLAS counts in columns, so it is asked for the transpose: w' x'. */
static void enqueue_product(void *state) {
    const Product *product = state;
    const Task *task = product->task;
    const Layer *layer = task->layer;
    const cudaDataType type = task->precision == F16 ? CUDA_R_16F : CUDA_R_32F;
    const cublasComputeType_t arithmetic =
        task->precision == TF32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    REQUIRE(cublasGemmEx(product->handle, CUBLAS_OP_N, CUBLAS_OP_N, layer->filters,
                         layer->batch * layer->size * layer->size, layer->channels, &one,
                         task->w.device, type, layer->filters, task->x.device, type,
                         layer->channels, &zero, product->y, type, layer->filters, arithmetic,
                         CUBLAS_GEMM_DEFAULT));
}

Entrant enter_cublas(const Task *task, const Tensor *y) {
    Product *product = reserve(sizeof *product);
    *product = (Product){task, .y = y->device};
    REQUIRE(cublasCreate(&product->handle));
    REQUIRE(cublasSetStream(product->handle, task->gpu.stream));
    /* With none of ours, cuBLAS would put allocations in the graph. */
    const size_t size = 32 << 20;
    REQUIRE(cublasSetWorkspace(product->handle, allocate_on_gpu(size), size));
    return (Entrant){enqueue_product, product};
}

typedef struct {
    const Task *task;
    void *w, *y, *workspace;
    size_t workspace_size;
    cudnnHandle_t handle;
    cudnnTensorDescriptor_t x_form, b_form, y_form;
    cudnnFilterDescriptor_t w_form;
    cudnnConvolutionDescriptor_t operation;
    cudnnActivationDescriptor_t relu;
    cudnnConvolutionFwdAlgo_t algorithm;
} Convolution;

static cudnnStatus_t try_convolution(const Convolution *call) {
    return cudnnConvolutionBiasActivationForward(
        call->handle, &one, call->x_form, call->task->x.device, call->w_form, call->w,
        call->operation, call->algorithm, call->workspace, call->workspace_size, &zero,
        call->y_form, call->y, call->b_form, call->task->b.device, call->relu, call->y_form,
        call->y);
}

static void enqueue_convolution(void *state) { REQUIRE(try_convolution(state)); }

static cudnnTensorDescriptor_t image_form(cudnnDataType_t type, int batch, int channels, int size) {
    cudnnTensorDescriptor_t form;
    REQUIRE(cudnnCreateTensorDescriptor(&form));
    REQUIRE(cudnnSetTensor4dDescriptor(form, CUDNN_TENSOR_NHWC, type, batch, channels, size, size));
    return form;
}

static Convolution describe_convolution(const Task *task, const Tensor *y) {
    /* The default allows TF32, and only FMA_MATH forbids it. */
    static const cudnnMathType_t math[] = {
        [F32] = CUDNN_FMA_MATH, [TF32] = CUDNN_DEFAULT_MATH, [F16] = CUDNN_TENSOR_OP_MATH};
    const Layer *layer = task->layer;
    const int window = layer->window, pad = window / 2;
    const cudnnDataType_t type = task->precision == F16 ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT;
    Convolution call = {
        task,
        transposed_tensor(&task->w, (size_t)layer->channels, (size_t)(window * window)).device,
        y->device,
        .x_form = image_form(type, layer->batch, layer->channels, layer->size),
        .b_form = image_form(type, 1, layer->filters, 1),
        .y_form = image_form(type, layer->batch, layer->filters, output_size(layer))};
    REQUIRE(cudnnCreate(&call.handle));
    REQUIRE(cudnnSetStream(call.handle, task->gpu.stream));
    REQUIRE(cudnnCreateFilterDescriptor(&call.w_form));
    REQUIRE(cudnnSetFilter4dDescriptor(call.w_form, type, CUDNN_TENSOR_NHWC, layer->filters,
                                       layer->channels, window, window));
    REQUIRE(cudnnCreateConvolutionDescriptor(&call.operation));
    REQUIRE(cudnnSetConvolution2dDescriptor(call.operation, pad, pad, layer->stride, layer->stride,
                                            1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    REQUIRE(cudnnSetConvolutionMathType(call.operation, math[task->precision]));
    REQUIRE(cudnnCreateActivationDescriptor(&call.relu));
    REQUIRE(
        cudnnSetActivationDescriptor(call.relu, CUDNN_ACTIVATION_RELU, CUDNN_NOT_PROPAGATE_NAN, 0));
    return call;
}

int enter_cudnn(const Task *task, const Tensor *y, Entrant entrants[MOST_ALGORITHMS]) {
    _Static_assert((int)CUDNN_CONVOLUTION_FWD_ALGO_COUNT <= MOST_ALGORITHMS, "room for each");
    const Convolution common = describe_convolution(task, y);
    int count = 0;
    for (int algorithm = 0; algorithm < CUDNN_CONVOLUTION_FWD_ALGO_COUNT; algorithm++) {
        Convolution *call = reserve(sizeof *call);
        *call = common;
        call->algorithm = algorithm;
        if (cudnnGetConvolutionForwardWorkspaceSize(call->handle, call->x_form, call->w_form,
                                                    call->operation, call->y_form, algorithm,
                                                    &call->workspace_size) ||
            !(call->workspace = try_allocating(call->workspace_size)) || try_convolution(call)) {
            cuMemFree((CUdeviceptr)call->workspace);
            continue;
        }
        entrants[count++] = (Entrant){enqueue_convolution, call};
    }
    if (!count) quit("cuDNN has no algorithm for this layer");
    return count;
}
