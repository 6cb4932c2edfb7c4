#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace mcsim {

/// Takes a text piece by piece, so that a long one is never held whole.
using TextSink = std::function<void(std::string_view)>;
/// Gives the whole of a text to a sink, as often as it is called.
using TextSource = std::function<void(const TextSink&)>;

/// Hands the text over if there is a sink, and the text is long enough to be worth a call.
inline void drain_if_long(std::string& text, const TextSink& sink) {
  constexpr std::size_t kLong = std::size_t{1} << 16U;
  if (text.size() < kLong || !sink) return;
  sink(text);
  text.clear();
}

inline std::string whole_text(const TextSource& source) {
  std::string text;
  source([&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace mcsim
