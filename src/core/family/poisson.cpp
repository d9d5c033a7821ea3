// A count. The link is the log of its mean.
#include "core/family/row_family.h"

namespace omicsplan {
namespace {

// No mean is this many times the average, and beyond it single precision would overflow.
constexpr double largest_link = 30;

class Poisson : public RowFamily<Poisson> {
 public:
  // Dividing the counts by their mean divides the loss by it too.
  explicit Poisson(Response response) : RowFamily(std::move(response)) {
    const double mean = std::max(weighted_mean(), 1e-300);
    units_ = {mean, 1, std::log(mean), mean};
    set_trait(0, mean);
  }

  template <class Link, class Values>
  static Column<typename Link::Scalar> deviances(const Link& link, const Values& y) {
    using T = typename Link::Scalar;
    const Column<T> bounded = link.min(T(largest_link));
    return 2 * (y * (y.max(T(1e-30)).log() - bounded - 1) + bounded.exp());
  }

  template <class Link, class Values>
  static void derivatives(const Link& link, const Values& y, Link& residual, Link& weight) {
    using T = typename Link::Scalar;
    weight = link.min(T(largest_link)).exp();
    residual = y - weight;
    weight = weight.max(T(1e-9));
  }
};

VectorD draw(double link, double /*noise*/, const VectorD& /*settings*/, Random& random) {
  return VectorD::Constant(1, random.poisson(std::exp(std::clamp(link, -40.0, 20.0))));
}

const bool registered = register_family("poisson", {make_family<Poisson>, draw, -1});

}  // namespace
}  // namespace omicsplan
