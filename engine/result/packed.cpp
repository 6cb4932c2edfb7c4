#include "engine/result/packed.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "base/hash.hpp"
#include "engine/result/fields.hpp"

namespace mcsim {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are packed as they lie in memory");

// Each part starts with one of these marks. A key and a text then have their size, and a number has its 8 bytes.
constexpr char kKeyMark = 'k', kTextMark = 't', kCountMark = 'n', kDoubleMark = 'd', kEndMark = ';';
constexpr char mark_of(Form::Group group) { return group == Form::Group::List ? '[' : '{'; }

class Packer final : public Form {
 public:
  using Form::Form;
  std::string bytes;
  TextSink sink;

  bool has(std::string_view key, bool is_present) override {
    if (is_present) put_text(kKeyMark, key);
    return is_present;
  }
  void open(Group group) override { bytes += mark_of(group); }
  void name(std::string& key) override { put_text(kKeyMark, key); }
  void close() override { drain_if_long(bytes += kEndMark, sink); }
  /// A file that was written before a number was added to the tables thus keeps its digest.
  bool keeps(double x) const override { return is_digest() ? std::isfinite(x) : !std::isnan(x); }

  using Form::value;
  void value(std::string& x) override { put_text(kTextMark, x); }
  void value(std::uint64_t& x) override { put_word(kCountMark, x); }
  void value(double& x) override {
    // The digest ignores what JSON may lose: which number stood behind a null, and the sign of a zero.
    constexpr std::uint64_t kNull = ~std::uint64_t{0};
    put_word(kDoubleMark, keeps(x) ? std::bit_cast<std::uint64_t>(is_digest() ? x + 0.0 : x) : kNull);
  }

 private:
  void put_word(char mark, std::uint64_t word) {
    (bytes += mark).append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  void put_text(char mark, std::string_view text) {
    bytes += mark;
    std::size_t size = text.size();
    for (; size >= 255; size -= 255) bytes += '\xFF';
    (bytes += static_cast<char>(size)).append(text);
  }
};

class Unpacker final : public Form {
 public:
  explicit Unpacker(std::string_view bytes) : Form(Purpose::Read), rest_(bytes) {}

  bool has(std::string_view key, bool /*is_present*/) override {
    const std::string_view before = rest_;
    if (rest_.starts_with(kKeyMark) && take_text(kKeyMark) == key) return true;
    rest_ = before;
    return false;
  }
  bool comes(Group group, bool /*it_does*/) override {
    return group == Group::Matrix ? rest_.starts_with("[[") : rest_.starts_with(mark_of(group));
  }
  void open(Group group) override { take_mark(mark_of(group)); }
  bool next(bool /*there_is_one*/) override { return !rest_.starts_with(kEndMark); }
  void name(std::string& key) override { key = take_text(kKeyMark); }
  void close() override { take_mark(kEndMark); }

  using Form::value;
  void value(std::string& x) override { x = take_text(kTextMark); }
  void value(std::uint64_t& x) override { take_word(kCountMark, x); }
  void value(double& x) override {
    take_word(kDoubleMark, x);
    if (std::isnan(x)) x = kMissing;
  }

 private:
  std::string_view take(std::size_t size) {
    require_that(size <= rest_.size(), "a point is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  void take_mark(char mark) { require_that(take(1)[0] == mark, "a point holds something unknown"); }
  template <class Word>
  void take_word(char mark, Word& word) {
    take_mark(mark);
    std::memcpy(&word, take(sizeof word).data(), sizeof word);
  }
  std::string_view take_text(char mark) {
    take_mark(mark);
    std::size_t size = 0;
    for (unsigned char part = 255; part == 255; size += part) part = take(1)[0];
    return take(size);
  }

  std::string_view rest_;
};

void count_fields(Form& form, SweptPoint& x) {
  form.value(x.result.missed_precision);
  form.value(x.result.execution.steps);
  form.value(x.result.execution.private_steps);
  form.optional("failed_path", x.failed_path);
  form.value(x.replay_options);
}

}  // namespace

std::string packed(const SweptPoint& point) {
  Packer packer;
  packer.value(const_cast<SweptPoint&>(point));
  return std::move(packer.bytes);
}

void unpack_point(std::string_view bytes, SweptPoint& point) { Unpacker(bytes).value(point); }

std::string packed_head(const SweptPoint& point) {
  auto& x = const_cast<SweptPoint&>(point);
  Packer packer;
  count_fields(packer, x);
  head_fields(packer, x);
  return std::move(packer.bytes);
}

SweptPoint unpack_head(std::string_view head, std::string_view whole) {
  SweptPoint point;
  Unpacker unpacker(head);
  count_fields(unpacker, point);
  whole.empty() ? head_fields(unpacker, point) : unpack_point(whole, point);
  return point;
}

SweptPoint unpack_counts(std::string_view head) {
  SweptPoint point;
  Unpacker unpacker(head);
  count_fields(unpacker, point);
  return point;
}

std::string digest_of_fields(const std::function<void(Form&)>& walk) {
  return hash_text([&](const TextSink& sink) {
    Packer packer(Form::Purpose::Digest);
    packer.sink = sink;
    walk(packer);
    sink(packer.bytes);
  });
}

std::string digest(FindingsView findings) {
  return digest_of_fields([&](Form& form) { write_fields(form, findings); });
}

}  // namespace mcsim
