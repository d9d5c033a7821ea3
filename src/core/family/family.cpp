#include "core/family/family.h"

#include <map>
#include <stdexcept>

namespace omicsplan {
namespace {

std::map<std::string, FamilyKind>& registry() {
  static std::map<std::string, FamilyKind> kinds;
  return kinds;
}

}  // namespace

Family::Family(Response response)
    : response_(std::move(response)), offset_means_(VectorD::Zero(links())) {
  if (!has_offsets()) return;
  offset_means_ = response_.offsets.colwise().mean();
  response_.offsets.rowwise() -= offset_means_.transpose();
}

bool register_family(const std::string& name, FamilyKind kind) {
  return registry().emplace(name, kind).second;
}

const FamilyKind& find_family(const std::string& name) {
  const auto found = registry().find(name);
  if (found == registry().end()) throw std::invalid_argument("There is no family " + name + ".");
  return found->second;
}

}  // namespace omicsplan
