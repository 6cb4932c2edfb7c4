// The block interpreter: each operation runs over a block of paths, with explicit SIMD.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/backend.hpp"

namespace mcsim::cpu {

/// The row of the table of back ends.
Backend backend();

enum class Simd { Portable, Avx2, Avx512 };

std::string_view name_of(Simd simd);
/// The widest that this processor has.
Simd widest_simd();
/// The same, capped by MCSIM_SIMD. Throws InputError for a value that is none of portable, avx2 and avx512.
Simd chosen_simd();

/// The cores that this process may use: its affinity mask, capped by its cgroup's quota.
int usable_cores();
/// The machine's memory, capped by the cgroup's limit.
double usable_memory_bytes();
/// What the user should know if this processor has no fused multiply-add.
std::optional<std::string> notice_of_slow_processor();
std::string processor_name();
/// Measured on one core, in a few milliseconds.
double multiply_adds_per_second(Simd simd);

/// Compiles the job once. Each call of the result, from any thread, makes a worker for one core.
WorkerFactory prepare(const Job& job, Simd simd);

}  // namespace mcsim::cpu
