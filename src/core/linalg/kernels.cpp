#include "core/linalg/kernels.h"

namespace omicsplan {

KernelSet active_kernels = baseline_kernels();

std::vector<std::string> supported_kernels() {
  std::vector<std::string> names = {"baseline"};
#ifdef OMICSPLAN_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    names.emplace_back("avx2");
#ifdef OMICSPLAN_AVX512
    if (__builtin_cpu_supports("avx512f")) names.emplace_back("avx512");
#endif
  }
#endif
  return names;
}

void use_kernels(const std::string& name) {
  if (name == "baseline") active_kernels = baseline_kernels();
#ifdef OMICSPLAN_AVX2
  if (name == "avx2") active_kernels = avx2_kernels();
#endif
#ifdef OMICSPLAN_AVX512
  if (name == "avx512") active_kernels = avx512_kernels();
#endif
}

}  // namespace omicsplan
