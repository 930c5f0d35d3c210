#include "engine/gpu_choice.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {

std::string name_gpus(const std::vector<int>& gpus) {
  std::vector<std::string> numbers;
  for (const int gpu : gpus) numbers.push_back(std::to_string(gpu));
  return "cuda:" + join(numbers, ",");
}

std::vector<int> assign_gpus(const DeviceChoice& choice, int present, const Share& local_rank) {
  std::vector<int> pool = choice.gpus;
  for (int gpu = 0; gpu < present && choice.gpus.empty(); ++gpu) pool.push_back(gpu);
  REFOCAL_CHECK(!pool.empty());
  std::vector<int> dealt;
  for (Index i = local_rank.number % std::ssize(pool); i < std::ssize(pool); i += local_rank.count)
    dealt.push_back(pool[i]);
  if (choice.gpus.empty() && !choice.all) dealt.resize(1);
  return dealt;
}

Index users_of_gpu(int gpu, const DeviceChoice& choice, int present, Index local_ranks) {
  Index users = 0;
  for (Index local_rank = 0; local_rank < local_ranks; ++local_rank)
    users += std::ranges::count(assign_gpus(choice, present, {local_rank, local_ranks}), gpu);
  return users;
}

}  // namespace refocal
