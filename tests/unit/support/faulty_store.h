#pragma once

#include <functional>
#include <utility>

#include "common/error.h"
#include "storage/local_store.h"

namespace lakedex::testing {

enum class Fault : uint8_t {
  kNone,
  // The call fails, and has no effect.
  kRefused,
  // It has its effect, and the caller does not learn of that.
  kReplyLost,
  // It and all later calls fail.
  kCrash,
  // It has its effect, and all later calls fail.
  kCrashAfter,
};

// Passes calls on to another store, and disturbs one of them.
class FaultyStore : public Store {
 public:
  explicit FaultyStore(Store& inner) : inner_(inner) {}

  // `call` counts from 0, and from now.
  void Inject(Fault fault, size_t call) {
    fault_ = fault;
    target_ = calls_ + call;
  }
  // Runs `action` once, just before that call.
  void Interleave(size_t call, std::function<void()> action) {
    Inject(Fault::kNone, call);
    action_ = std::move(action);
  }
  // From now on nothing can be written until a file has been removed.
  void FillUp() { is_full_ = true; }
  bool has_struck() const { return calls_ > target_; }
  const std::string& struck_path() const { return struck_path_; }
  size_t calls() const { return calls_; }

  std::optional<FileInfo> Stat(const std::string& path) override {
    return Call(path, [&] { return inner_.Stat(path); });
  }
  std::string Read(const std::string& path) override {
    return Call(path, [&] { return inner_.Read(path); });
  }
  std::string ReadRange(const std::string& path, uint64_t offset, uint64_t size) override {
    return Call(path, [&] { return inner_.ReadRange(path, offset, size); });
  }
  std::vector<std::string> List(const std::string& folder) override {
    return Call(folder, [&] { return inner_.List(folder); });
  }
  void Write(const std::string& path, std::string_view bytes) override {
    RequireRoom();
    Call(path, [&] { inner_.Write(path, bytes); });
  }
  void Sync(const std::vector<std::string>& paths) override {
    Call(paths.front(), [&] { inner_.Sync(paths); });
  }
  void Remove(const std::string& path) override {
    Call(path, [&] {
      is_full_ = is_full_ && !inner_.Stat(path);
      inner_.Remove(path);
    });
  }
  PutResult PutIfAbsent(const std::string& path, std::string_view bytes) override {
    RequireRoom();
    const bool loses_reply = Begin(path);
    const PutResult result = inner_.PutIfAbsent(path, bytes);
    return loses_reply ? PutResult::kUnknown : result;
  }

 private:
  [[noreturn]] static void Refuse(const std::string& path) {
    Fail(ErrorKind::kStorage, "An injected fault at ", Quote(path), ".");
  }

  void RequireRoom() const {
    if (is_full_) throw NoSpace("The disk is full.");
  }

  // Returns whether the call's reply is to be lost.
  bool Begin(const std::string& path) {
    const size_t call = calls_++;
    if (call > target_ && fault_ >= Fault::kCrash) Refuse(path);
    if (call != target_) return false;
    struck_path_ = path;
    if (action_) action_();
    if (fault_ == Fault::kRefused || fault_ == Fault::kCrash) Refuse(path);
    return fault_ != Fault::kNone;
  }

  template <typename Work>
  auto Call(const std::string& path, const Work& work) -> decltype(work()) {
    if (!Begin(path)) return work();
    work();
    Refuse(path);
  }

  Store& inner_;
  bool is_full_ = false;
  Fault fault_ = Fault::kNone;
  std::function<void()> action_;
  size_t target_ = SIZE_MAX;
  size_t calls_ = 0;
  std::string struck_path_;
};

}  // namespace lakedex::testing
