// These functions say what a name may be.
#pragma once

#include <string>
#include <string_view>

namespace mcsim {

bool starts_name(char32_t c);
bool continues_name(char32_t c);

/// `stop`, `pass` and `tally` are not keywords: they are statements only where they stand alone.
bool is_keyword(std::string_view word);

/// Tells whether the whole text is one name, and no keyword.
bool is_name(std::string_view text);

/// Letters that look the same are the same: the micro sign is mu, the ohm sign omega, the increment sign delta.
std::string canonical_name(std::string_view name);

}  // namespace mcsim
