// What a name may be.
#pragma once

#include <string>
#include <string_view>

namespace mcsim {

bool starts_name(char32_t c);
bool continues_name(char32_t c);

/// Words of the syntax. `stop`, `pass` and `tally` are not among them: they are statements only where they stand alone.
bool is_keyword(std::string_view word);

/// Whether the whole text is one name, and no keyword.
bool is_name(std::string_view text);

/// Letters that look the same are the same: the micro sign is mu, the ohm sign omega, the increment sign delta.
std::string canonical_name(std::string_view name);

}  // namespace mcsim
