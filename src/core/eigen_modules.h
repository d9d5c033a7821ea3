// The parts of Eigen that few files need, included as in core/eigen.h.
#pragma once
#pragma GCC system_header

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/Jacobi>
#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
