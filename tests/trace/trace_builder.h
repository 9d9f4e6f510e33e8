// Builds traces, and the answers about their code, by hand.
#pragma once

#include <set>
#include <vector>

#include "core/trace/code.h"
#include "core/trace/record.h"

namespace cuaudit::trace {

struct FakeCode : Code {
  bool fence = false, follows = true;
  std::set<std::uint32_t> strong;

  [[nodiscard]] bool is_near_fence(std::uint32_t) const override { return fence; }
  [[nodiscard]] bool is_strong(std::uint32_t instruction) const override { return strong.contains(instruction); }
  [[nodiscard]] bool always_follows(std::uint32_t, std::uint32_t) const override { return follows; }
};

struct TraceBuilder {
  struct Thread {
    unsigned block, thread;
  };
  std::vector<Record> records;
  bool shared = false;

  Record& add(Step step, Thread by, std::uint32_t instruction, std::uint64_t address, std::uint64_t value = 0) {
    return records.emplace_back(Record{address, value, instruction, by.block, static_cast<std::uint16_t>(by.thread),
                                       0xf, step, 4, shared, false});
  }
  Record& read(Thread by, std::uint32_t instruction, std::uint64_t address) {
    return add(Step::read, by, instruction, address);
  }
  Record& write(Thread by, std::uint32_t instruction, std::uint64_t address, std::uint64_t value = 1) {
    return add(Step::write, by, instruction, address, value);
  }
  Record& atomic(Thread by, std::uint32_t instruction, std::uint64_t address) {
    return add(Step::atomic, by, instruction, address);
  }
  // Of a block of two warps.
  void barrier(unsigned block, Step step = Step::block_barrier, std::uint64_t address = 0) {
    for (const unsigned thread : {0U, 32U}) add(step, {block, thread}, 99, address, 0xffffffff);
  }
};

}  // namespace cuaudit::trace
