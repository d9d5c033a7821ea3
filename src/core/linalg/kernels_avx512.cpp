#include "core/linalg/kernels.h"

#ifdef OMICSPLAN_AVX512
#define OMICSPLAN_KERNEL_TARGET __attribute__((target("avx512f,avx2,fma")))
#define OMICSPLAN_VECTOR_BYTES 64
#include "core/linalg/kernels_body.h"

omicsplan::KernelSet omicsplan::avx512_kernels() { return kernel_set(); }
#endif
