#include "core/linalg/kernels.h"

#ifdef OMICSPLAN_AVX2
#define OMICSPLAN_KERNEL_TARGET __attribute__((target("avx2,fma")))
#define OMICSPLAN_VECTOR_BYTES 32
#include "core/linalg/kernels_body.h"

omicsplan::KernelSet omicsplan::avx2_kernels() { return kernel_set(); }
#endif
