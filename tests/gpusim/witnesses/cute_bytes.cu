// Witness: the forms of mma that multiply bytes, with the launch of cute_gemm.cu. C is i32. The
// name has the types of A and B, and a u8 holds the same bits that an s8 would.
#include "cute_direct.cuh"

#define BYTE_WITNESS(name, Op)                                                                     \
    extern "C" __global__ void name(const MMA_Traits<Op>::ValTypeA *A,                             \
                                    const MMA_Traits<Op>::ValTypeB *B, int32_t *C) {               \
        direct<Op>(A, B, C);                                                                       \
    }

BYTE_WITNESS(cute_s8_s8, SM80_16x8x32_S32S8S8S32_TN)
BYTE_WITNESS(cute_u8_s8, SM80_16x8x32_S32U8S8S32_TN)
BYTE_WITNESS(cute_s8_u8, SM80_16x8x32_S32S8U8S32_TN)
BYTE_WITNESS(cute_short_s8_s8, SM80_8x8x16_S32S8S8S32_TN)
BYTE_WITNESS(cute_short_u8_s8, SM80_8x8x16_S32U8S8S32_TN)
BYTE_WITNESS(cute_short_s8_u8, SM80_8x8x16_S32S8U8S32_TN)
