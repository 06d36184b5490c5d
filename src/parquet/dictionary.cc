#include "parquet/dictionary.h"

namespace lakedex::parquet {

void DictionaryReader::Open(const PageHeader& header, std::string_view stored, Codec codec) {
  if (header.type != PageType::kDictionary || is_open())
    Fail(ErrorKind::kCorrupt, "a dictionary is not where it should be");
  if (header.encoding != Encoding::kPlain && header.encoding != Encoding::kPlainDictionary) {
    Fail(ErrorKind::kUnsupported, "a dictionary has an encoding that lakedex does not read");
  }
  unpacker_.Start(codec, stored, header.plain_size);
  count_ = header.slots;
}

void DictionaryReader::Open(const Dictionary& whole) {
  count_ = whole.count;
  is_whole_ = true;
  bytes_ = whole.bytes;
  starts_ = &whole.starts;
}

void DictionaryReader::Reach(uint64_t last) {
  if (!count_ || last >= *count_) Fail(ErrorKind::kCorrupt, "a value is not in its dictionary");
  if (is_whole_) return;
  unpacker_.Expect(static_cast<double>(last + 1) / static_cast<double>(*count_));
  if (width_ != 0) {
    bytes_ = unpacker_.Need((last + 1) * width_);
    return;
  }
  if (last >= unpacker_.size() / sizeof(uint32_t)) Fail(ErrorKind::kCorrupt, "a dictionary ends too early");
  size_t known = std::max<size_t>(1, own_starts_.size());
  own_starts_.resize(std::max(known, last + 2));
  uint64_t end = own_starts_[known - 1];
  for (; known < own_starts_.size(); ++known) {
    end += sizeof(uint32_t) + LoadFixed<uint32_t>(unpacker_.Need(end + sizeof(uint32_t)).data() + end);
    own_starts_[known] = static_cast<uint32_t>(end);
  }
  bytes_ = unpacker_.Need(end);
}

Dictionary DictionaryReader::Whole() {
  const uint64_t count = count_.value_or(0);
  if (count > 0) Reach(count - 1);
  return {count, std::string(bytes_), *starts_};
}

}  // namespace lakedex::parquet
