// SSE2 on x86 and NEON on Arm.
#define OMICSPLAN_KERNEL_TARGET
#define OMICSPLAN_VECTOR_BYTES 16
#include "core/linalg/kernels_body.h"

omicsplan::KernelSet omicsplan::baseline_kernels() { return kernel_set(); }
