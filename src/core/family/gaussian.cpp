// A continuous trait, by least squares.
#include "core/family/row_family.h"

namespace omicsplan {
namespace {

class Gaussian : public RowFamily<Gaussian> {
 public:
  explicit Gaussian(Response response) : RowFamily(std::move(response)) {
    // Least squares with offsets is that of the trait less them.
    if (has_offsets()) response_.values -= std::exchange(response_.offsets, MatrixD());
    const double mean = weighted_mean();
    const auto squares = (response_.values.col(0).array() - mean).square();
    const double sd = std::sqrt((squares * response_.weights.array()).mean());
    const double unit = sd > 0 ? sd : 1;
    units_ = {unit, unit, mean, unit * unit};
    set_trait(mean, unit);
  }

  bool is_quadratic() const override { return true; }

  // The training set's own standard deviation frees the elastic net of the trait's units.
  double ridge_unit(const Column<double>& share) const override {
    const double mean = (y<double>() * share).sum();
    return units_.penalty *
           std::max(std::sqrt(((y<double>() - mean).square() * share).sum()), 1e-6);
  }

  template <class Link, class Values>
  static Column<typename Link::Scalar> deviances(const Link& link, const Values& y) {
    return (link - y).square();
  }

  template <class Link, class Values>
  static void derivatives(const Link& link, const Values& y, Link& residual, Link& weight) {
    residual = y - link;
    weight.setOnes();
  }
};

VectorD draw(double link, double noise, const VectorD& /*settings*/, Random& random) {
  return VectorD::Constant(1, link + noise * random.normal());
}

const bool registered = register_family("gaussian", {make_family<Gaussian>, draw, -1});

}  // namespace
}  // namespace omicsplan
