/* Compiles only if nncc's own declarations of the driver and of NVRTC agree with the toolkit's. */
#include "system/driver.h"
#include "system/nvrtc.h"
#include "trial/events.h"

#include <cudaTypedefs.h>
#include <nvrtc.h>
#include <string_view>
#include <type_traits>

/* As far as a call can tell: a handle is any pointer, and an enumeration an int. */
template <class Ours, class Theirs> constexpr bool agree() {
    using namespace std;
    if constexpr (is_pointer_v<Ours> && is_pointer_v<Theirs>)
        return is_void_v<remove_pointer_t<Ours>> ||
               agree<remove_pointer_t<Ours>, remove_pointer_t<Theirs>>();
    else if constexpr (is_enum_v<Theirs>)
        return is_same_v<Ours, int> && sizeof(Theirs) == sizeof(int);
    else
        return is_same_v<Ours, Theirs>;
}

template <class... Ours, class Result, class... Theirs>
constexpr bool agree(int (*)(Ours...), Result (*)(Theirs...)) {
    return agree<int, Result>() && (agree<Ours, Theirs>() && ...);
}

static_assert(!agree<int *, size_t *>() && !agree<unsigned, CUdeviceptr>());

/* The header renames a function to its current version, so a name that it changes is outdated. */
#define EXPANDED(name) #name
#define CHECK(name, parameters)                                                                    \
    static_assert(std::string_view(#name) == EXPANDED(name));                                      \
    static_assert(agree((int(*) parameters) nullptr, (decltype(&name))nullptr));
NNCC_DRIVER_CALLS(CHECK)
NVRTC_CALLS(CHECK)

/* The older name is meant here, and has the same type. */
using ElapsedTime = decltype(cuEventElapsedTime);
#undef cuEventElapsedTime
ElapsedTime cuEventElapsedTime;
EVENT_CALLS(CHECK)

#define SAME(name) static_assert((int)NNCC_##name == (int)name)
SAME(CUDA_ERROR_INVALID_VALUE);
SAME(CUDA_ERROR_INVALID_IMAGE);
SAME(CUDA_ERROR_NO_BINARY_FOR_GPU);
SAME(CUDA_ERROR_INVALID_PTX);
SAME(CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
SAME(CUDA_ERROR_NOT_FOUND);
SAME(CUDA_ERROR_NOT_READY);
SAME(CU_JIT_ERROR_LOG_BUFFER);
SAME(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
SAME(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
SAME(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
