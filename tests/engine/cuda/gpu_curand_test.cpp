#include "tests/engine/cuda/curand_words.hpp"
#include "tests/engine/cuda/gpu_fixture.hpp"

#ifdef MCSIM_HAVE_CURAND
TEST_CASE("our Philox words are cuRAND's", "[curand]") {
  if (!mcsim::test::has_gpu()) return;
  CHECK(mcsim::test::blocks_unlike_curand(0) == 0);
  CHECK(mcsim::test::blocks_unlike_curand(1) == 256 * 256);
}
#endif
