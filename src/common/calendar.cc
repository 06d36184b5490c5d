#include "common/calendar.h"

#include <algorithm>
#include <chrono>

namespace lakedex {
namespace {

// std::chrono's years end at 32767, so dates are first moved into one 400-year cycle, after which the calendar repeats.
constexpr int64_t kDaysPerCycle = 146'097;
constexpr int64_t kYearsPerCycle = 400;

class IsoParser {
 public:
  explicit IsoParser(std::string_view text) : text_(text) {}

  Int128 Parse() {
    Int128 nanos = 0;
    const bool time_only = text_.size() > 2 && text_[2] == ':';
    if (!time_only) nanos = Int128{Day()} * kNanosPerDay;
    if (time_only || Skip('T') || Skip(' ')) nanos += TimeOfDay();
    if (Skip('+')) {
      nanos -= TimeOfDay();
    } else if (Skip('-')) {
      nanos += TimeOfDay();
    }
    Skip('Z');
    if (at_ != text_.size()) Invalid();
    return nanos;
  }

 private:
  [[noreturn]] void Invalid() const { Fail(ErrorKind::kCorrupt, Quote(text_), " is not a date or a time"); }

  bool Skip(char expected) {
    const bool found = at_ < text_.size() && text_[at_] == expected;
    at_ += found ? 1 : 0;
    return found;
  }

  int Number() {
    const size_t begin = at_;
    while (at_ < text_.size() && at_ < begin + 9 && text_[at_] >= '0' && text_[at_] <= '9') ++at_;
    const auto number = ParseInteger(text_.substr(begin, at_ - begin));
    if (!number) Invalid();
    return static_cast<int>(*number);
  }

  int64_t Day() {
    Skip('+');
    CivilDate date{Skip('-') ? -Number() : Number(), 0, 0};
    if (Skip('-')) date.month = Number();
    if (Skip('-')) date.day = Number();
    if (date.month < 1 || date.month > 12 || date.day < 1 || date.day > 31) Invalid();
    return DayOfDate(date);
  }

  Int128 TimeOfDay() {
    Int128 seconds = Number();
    for (int part = 0; part < 2; ++part) seconds = (seconds * 60) + (Skip(':') ? Number() : 0);
    int64_t fraction = 0;
    if (Skip('.')) {
      const size_t begin = at_;
      fraction = Number();
      for (size_t digits = at_ - begin; digits < 9; ++digits) fraction *= 10;
    }
    return (seconds * kNanosPerSecond) + fraction;
  }

  std::string_view text_;
  size_t at_ = 0;
};

std::string Padded(int64_t value, size_t digits) {
  const std::string text = std::to_string(value);
  return std::string(digits - std::min(digits, text.size()), '0') + text;
}

}  // namespace

Int128 FloorDivide(Int128 dividend, Int128 divisor) {
  return (dividend / divisor) - (dividend % divisor < 0 ? 1 : 0);
}

CivilDate DateOfDay(int64_t day) {
  const auto cycles = static_cast<int64_t>(FloorDivide(day, kDaysPerCycle));
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day - (cycles * kDaysPerCycle)))};
  return {static_cast<int>(date.year()) + (cycles * kYearsPerCycle),
          static_cast<int>(static_cast<unsigned>(date.month())), static_cast<int>(static_cast<unsigned>(date.day()))};
}

int64_t DayOfDate(const CivilDate& date) {
  const auto cycles = static_cast<int64_t>(FloorDivide(date.year, kYearsPerCycle));
  const std::chrono::year year(static_cast<int>(date.year - (cycles * kYearsPerCycle)));
  return std::chrono::sys_days(year / date.month / date.day).time_since_epoch().count() + (cycles * kDaysPerCycle);
}

Int128 ParseIsoNanos(std::string_view text) {
  return IsoParser(text).Parse();
}

std::optional<int64_t> DayOfIsoDate(std::string_view text) {
  const auto parts = Split(text, '-');
  if (parts.size() != 3) return std::nullopt;
  const auto part = [&](size_t i) { return static_cast<int>(ParseInteger(parts[i].substr(0, 4)).value_or(0)); };
  const int64_t day = DayOfDate({part(0), std::clamp(part(1), 1, 12), std::clamp(part(2), 1, 31)});
  return Split(FormatIsoMillis(day * (kNanosPerDay / 1'000'000)), 'T').front() == text ? std::optional(day)
                                                                                       : std::nullopt;
}

std::string FormatIsoMillis(int64_t millis) {
  constexpr int64_t kMillisPerDay = 86'400'000;
  const auto day = static_cast<int64_t>(FloorDivide(millis, kMillisPerDay));
  const CivilDate date = DateOfDay(day);
  const auto rest = static_cast<int64_t>(millis - (Int128{day} * kMillisPerDay));
  return Concat(Padded(date.year, 4), "-", Padded(date.month, 2), "-", Padded(date.day, 2), "T",
                Padded(rest / 3'600'000, 2), ":", Padded(rest / 60'000 % 60, 2), ":", Padded(rest / 1000 % 60, 2), ".",
                Padded(rest % 1000, 3), "Z");
}

int64_t NowMillis() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

}  // namespace lakedex
