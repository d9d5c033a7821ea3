// RcppExports.cpp includes this first, so that it too has Eigen as in core/eigen.h.
#pragma once
#pragma GCC system_header

#include <RcppEigen.h>
