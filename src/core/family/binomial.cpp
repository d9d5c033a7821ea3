// Two classes, as 0 and 1. The link is the log odds.
#include "core/family/row_family.h"

namespace omicsplan {
namespace {

class Binomial : public RowFamily<Binomial> {
 public:
  using RowFamily::RowFamily;

  template <class Link, class Values>
  static Column<typename Link::Scalar> deviances(const Link& link, const Values& y) {
    using T = typename Link::Scalar;
    const Column<T> margin = (2 * y - 1) * link;
    return 2 * ((-margin).max(T(0)) + (1 + (-margin.abs()).exp()).log());
  }

  template <class Link, class Values>
  static void derivatives(const Link& link, const Values& y, Link& residual, Link& weight) {
    using T = typename Link::Scalar;
    // The chance of the other class, which keeps its digits when it is small.
    weight = (1 + ((2 * y - 1) * link).min(T(40)).exp()).inverse();
    residual = (2 * y - 1) * weight;
    weight = (weight * (1 - weight)).max(T(1e-9));
  }
};

VectorD draw(double link, double /*noise*/, const VectorD& /*settings*/, Random& random) {
  return VectorD::Constant(1, static_cast<double>(random.bernoulli(1 / (1 + std::exp(-link)))));
}

const bool registered = register_family("binomial", {make_family<Binomial>, draw, 0});

}  // namespace
}  // namespace omicsplan
