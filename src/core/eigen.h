// Eigen, as a library's header. GCC otherwise remarks on its vector types in every file
// (-Wignored-attributes). Warnings about our own code are not affected.
#pragma once
#pragma GCC system_header

#include <Eigen/Core>
