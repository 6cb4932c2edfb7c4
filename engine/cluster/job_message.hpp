// A job as a message. The program itself travels, so the other ranks need know nothing of the method that made it.
#pragma once

#include <memory>
#include <string>

#include "engine/schedule/pass.hpp"
#include "models/syntax/model.hpp"

namespace mcsim::cluster {

/// Every rank has read the model's data, which may be large, so the message only points into it.
std::string pack_job(const Job& job, const Model& model);
/// Runs the program's setup too.
std::shared_ptr<CompiledJob> unpack_job(const std::string& message, const Model& model);

}  // namespace mcsim::cluster
