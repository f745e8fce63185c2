/* Stand-ins for those functions of cuDNN and cuBLAS that need a GPU. They read the real library's
 * descriptors, and say on standard error what arithmetic they were asked for. A process has one
 * task, so its first call computes on the host, and every call enqueues a copy of that result.
 * With PEER_FAULT set, they add nothing to a graph, as if they used another stream. */
#include <cublas_v2.h>
#include <cudnn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "cuda/gpu.h"
#include "support.h"

__extension__ typedef _Float16 Half;

static CUstream stream;
static void *result;

static float *download(const void *device, size_t count, bool is_half) {
    float *values = reserve(count * sizeof *values);
    Half *halves = reserve(count * sizeof *halves);
    REQUIRE(cuMemcpyDtoH(is_half ? (void *)halves : values, (CUdeviceptr)device,
                         count * (is_half ? 2 : 4)));
    for (size_t i = 0; i < count && is_half; i++) values[i] = halves[i];
    return values;
}

static void keep_result(const float *values, size_t count, bool is_half) {
    Half *halves = reserve(count * sizeof *halves);
    for (size_t i = 0; i < count; i++) halves[i] = (Half)values[i];
    result = allocate_on_gpu(count * sizeof *values);
    REQUIRE(cuMemcpyHtoD((CUdeviceptr)result, is_half ? (const void *)halves : values,
                         count * (is_half ? 2 : 4)));
}

static int deliver(void *to, size_t count, bool is_half) {
    CUstreamCaptureStatus capture;
    REQUIRE(cuStreamIsCapturing(stream, &capture));
    if (capture && getenv("PEER_FAULT")) return 0;
    return cuMemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)result, count * (is_half ? 2 : 4),
                             stream);
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    *handle = NULL;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t chosen) {
    (void)handle;
    stream = chosen;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
    cudnnConvolutionDescriptor_t operation, cudnnTensorDescriptor_t y,
    cudnnConvolutionFwdAlgo_t algorithm, size_t *size) {
    (void)handle, (void)x, (void)w, (void)operation, (void)y;
    /* The first two serve, and the third wants more memory than there is. */
    *size = algorithm == 2 ? (size_t)1 << 40 : 0;
    return algorithm <= 2 ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_SUPPORTED;
}

typedef struct {
    cudnnDataType_t type;
    int size[4], step[4];
    size_t count;
} Form;

static Form form_of(cudnnTensorDescriptor_t descriptor) {
    Form form;
    int rank = 0;
    REQUIRE(cudnnGetTensorNdDescriptor(descriptor, 4, &form.type, &rank, form.size, form.step));
    form.count = (size_t)form.size[0] * form.size[1] * form.size[2] * form.size[3];
    return form;
}

cudnnStatus_t cudnnConvolutionBiasActivationForward(
    cudnnHandle_t handle, const void *alpha, cudnnTensorDescriptor_t x_form, const void *x_data,
    cudnnFilterDescriptor_t w_form, const void *w_data, cudnnConvolutionDescriptor_t operation,
    cudnnConvolutionFwdAlgo_t algorithm, void *workspace, size_t workspace_size, const void *beta,
    cudnnTensorDescriptor_t z_form, const void *z_data, cudnnTensorDescriptor_t b_form,
    const void *b_data, cudnnActivationDescriptor_t activation, cudnnTensorDescriptor_t y_form,
    void *y_data) {
    (void)handle, (void)alpha, (void)algorithm, (void)workspace, (void)workspace_size, (void)beta,
        (void)z_form, (void)z_data, (void)activation;
    const Form in = form_of(x_form), out = form_of(y_form);
    const bool is_half = in.type == CUDNN_DATA_HALF;
    if (result) return deliver(y_data, out.count, is_half);

    int rank = 0, filter[4], pad[2], stride[2], dilation[2];
    cudnnDataType_t type;
    cudnnTensorFormat_t layout;
    cudnnConvolutionMode_t mode;
    cudnnMathType_t math;
    REQUIRE(cudnnGetFilterNdDescriptor(w_form, 4, &type, &layout, &rank, filter));
    REQUIRE(
        cudnnGetConvolutionNdDescriptor(operation, 2, &rank, pad, stride, dilation, &mode, &type));
    REQUIRE(cudnnGetConvolutionMathType(operation, &math));
    REQUIRE(layout != CUDNN_TENSOR_NHWC || mode != CUDNN_CROSS_CORRELATION);
    fprintf(stderr, "%s\n",
            math == CUDNN_FMA_MATH       ? "FMA_MATH"
            : math == CUDNN_DEFAULT_MATH ? "DEFAULT_MATH"
                                         : "TENSOR_OP_MATH");

    const int channels = filter[1], terms = channels * filter[2] * filter[3];
    const float *x = download(x_data, in.count, is_half),
                *w = download(w_data, (size_t)filter[0] * terms, is_half),
                *b = download(b_data, form_of(b_form).count, is_half);
    float *y = reserve(out.count * sizeof *y);
    for (size_t i = 0; i < out.count; i++) {
        int at[4];
        for (int axis = 0; axis < 4; axis++) at[axis] = (int)(i / out.step[axis] % out.size[axis]);
        float sum = b[at[1]];
        for (int term = 0; term < terms; term++) {
            const int row = at[2] * stride[0] + term / channels / filter[3] - pad[0];
            const int column = at[3] * stride[1] + term / channels % filter[3] - pad[1];
            if (row < 0 || row >= in.size[2] || column < 0 || column >= in.size[3]) continue;
            sum += w[at[1] * terms + term] * x[at[0] * in.step[0] + term % channels * in.step[1] +
                                               row * in.step[2] + column * in.step[3]];
        }
        y[i] = sum > 0 ? sum : 0;
    }
    keep_result(y, out.count, is_half);
    return deliver(y_data, out.count, is_half);
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = NULL;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t chosen) {
    (void)handle;
    stream = chosen;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t size) {
    (void)handle, (void)workspace, (void)size;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_operation,
                            cublasOperation_t b_operation, int rows, int columns, int depth,
                            const void *alpha, const void *a_data, cudaDataType a_type, int a_step,
                            const void *b_data, cudaDataType b_type, int b_step, const void *beta,
                            void *c_data, cudaDataType c_type, int c_step,
                            cublasComputeType_t arithmetic, cublasGemmAlgo_t algorithm) {
    (void)handle, (void)alpha, (void)beta, (void)algorithm;
    REQUIRE(a_operation || b_operation || a_type != c_type || b_type != c_type);
    const bool is_half = c_type == CUDA_R_16F;
    const size_t count = (size_t)c_step * columns;
    if (result) return deliver(c_data, count, is_half);

    fprintf(stderr, "%s\n", arithmetic == CUBLAS_COMPUTE_32F_FAST_TF32 ? "FAST_TF32" : "32F");
    const float *a = download(a_data, (size_t)a_step * depth, is_half),
                *b = download(b_data, (size_t)b_step * columns, is_half);
    float *c = reserve(count * sizeof *c);
    for (int column = 0; column < columns; column++)
        for (int row = 0; row < rows; row++)
            for (int term = 0; term < depth; term++)
                c[column * c_step + row] += a[term * a_step + row] * b[column * b_step + term];
    keep_result(c, count, is_half);
    return deliver(c_data, count, is_half);
}
