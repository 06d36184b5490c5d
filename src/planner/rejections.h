#pragma once

#include <functional>

#include "index/home.h"
#include "planner/reasons.h"

namespace lakedex {

// The reasons of one attempt at a plan, the first for each index. Trouble with an index becomes one of them.
class Rejections {
 public:
  Rejections(const Io& io, const Home& home, bool is_last_attempt)
      : io_(io), home_(home), is_last_attempt_(is_last_attempt) {}

  void Add(const Index& index, std::string code, std::string message);
  void Add(const Index& index, Rejection rejection) {
    Add(index, std::move(rejection.code), std::move(rejection.message));
  }
  // Runs a step that reads an index.
  void Guard(const Index& index, const std::function<void()>& step);

  // An index looked damaged before the last attempt. That may only be because another version has just replaced it.
  bool needs_another_attempt() const { return needs_another_attempt_; }
  std::vector<Rejection> Take() && { return std::move(rejections_); }

 private:
  const Io& io_;
  const Home& home_;
  bool is_last_attempt_;
  bool needs_another_attempt_ = false;
  std::vector<Rejection> rejections_;
};

}  // namespace lakedex
