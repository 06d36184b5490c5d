#include <array>

#include "kinds/covering/covering.h"
#include "kinds/search/search.h"
#include "kinds/skipping/skipping.h"

namespace lakedex {

std::span<const KindType* const> KindTypes() {
  static const std::array kAll = {&covering::Type(), &skipping::Type(), &search::Type()};
  return kAll;
}

}  // namespace lakedex
