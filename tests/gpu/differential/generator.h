// Makes a random, correctly ordered plan from a seed, with a model of what each buffer holds.
#pragma once

#include <algorithm>
#include <array>
#include <random>

#include "plan.h"

class LaneGenerator {
 public:
  LaneGenerator(Plan& plan, std::mt19937& random) : plan_(plan), random_(random), index_(plan.lanes.size()) {
    lane_.rows = below(50) == 0 ? max_rows : 2 * (1 + below(32));
    lane_.streams = below(4) == 0 ? many_streams : few_streams;
    lane_.buffers = {Memory::pageable, Memory::device};
    if (below(2) == 0) lane_.buffers.push_back(Memory::pinned);
    while (lane_.buffers.size() < buffers_per_lane) {
      const auto memory = static_cast<Memory>(below(8));
      const bool repeated = std::count(lane_.buffers.begin(), lane_.buffers.end(), memory) > 0;
      if (!repeated || memory < Memory::symbol) lane_.buffers.push_back(memory);
    }
    plan.lanes.push_back(lane_);
    model_.fill(std::vector<Word>(lane_.words()));
    pending_on_.fill(idle);
  }

  void initialize_buffers() {
    for (int buffer = 1; buffer < buffers_per_lane; buffer++) {
      add_scribble(0);
      add_copy(buffer, 0, true);
    }
    add_scribble(0);
    initialized_ = true;
  }

  void add_random_step() {
    if (below(16) == 0 && is_pinned(2)) return add_pipeline(1, 2);
    const int to = below(buffers_per_lane), from = (to + 1 + below(buffers_per_lane - 1)) % buffers_per_lane;
    const int choice = below(12);
    if (choice < 3 && kernel_can_use(to) && kernel_can_use(from)) return add_mix(to, from, choice == 0);
    if (choice == 3 && is_device(to)) return add_fill(to);
    if (choice == 4 && kind(to) <= Memory::managed) return add_scribble(to);
    if (choice == 5) return add(step(Action::host_function, 0, 0));
    add_copy(to, from, false);
  }

  void check_buffers() {
    for (int buffer = 0; buffer < buffers_per_lane; buffer++) {
      if (buffer != 0) add_copy(0, buffer, true);
      wait_on_host(0);
      Step check = step(Action::check, 0, 0);
      check.value = digest(model_[0].data(), lane_.words());
      add(check);
    }
  }

 private:
  static constexpr int idle = -1;

  int below(int limit) { return static_cast<int>(random_() % limit); }
  Memory kind(int buffer) const { return lane_.buffers[buffer]; }
  bool is_host(int buffer) const { return kind(buffer) < Memory::managed; }
  bool is_pinned(int buffer) const { return is_host(buffer) && kind(buffer) != Memory::pageable; }
  bool is_device(int buffer) const { return kind(buffer) == Memory::device || kind(buffer) == Memory::pooled; }
  bool kernel_can_use(int buffer) const { return kind(buffer) != Memory::pageable && kind(buffer) != Memory::array; }
  void add(const Step& made) { plan_.steps.push_back(made); }

  Step step(Action action, int to, int from) {
    Step made;
    made.action = action;
    made.lane = index_;
    made.stream = below(lane_.streams);
    made.to = to;
    made.from = from;
    made.value = random_();
    return made;
  }

  void wait_on_host(int buffer) {
    if (pending_on_[buffer] == idle) return;
    Step wait = step(static_cast<Action>(static_cast<int>(Action::synchronize_stream) + below(4)), 0, 0);
    wait.stream = pending_on_[buffer];
    add(wait);
    std::replace(pending_on_.begin(), pending_on_.end(), wait.stream, idle);
  }

  // Adds the work after whatever is needed to order it behind earlier work on its buffers.
  void queue(const Step& work) {
    for (const int buffer : {work.to, work.from}) {
      if (pending_on_[buffer] == work.stream) continue;
      if (below(4) == 0) wait_on_host(buffer);
      if (pending_on_[buffer] == idle) continue;
      Step order = work;
      order.action = Action::order;
      order.other_stream = pending_on_[buffer];
      add(order);
    }
    pending_on_[work.to] = pending_on_[work.from] = work.stream;
    add(work);
  }

  void add_scribble(int buffer) {
    wait_on_host(buffer);
    const Step made = step(Action::scribble, buffer, buffer);
    scribble(model_[buffer].data(), lane_.words(), made.value);
    add(made);
  }

  void add_fill(int buffer) {
    Step fill = step(Action::fill, buffer, buffer);
    fill.value %= 256;
    fill.region = linear_region();
    std::fill_n(&model_[buffer][fill.region.to_offset], fill.region.width, fill.value * 0x01010101U);
    queue(fill);
  }

  void add_mix(int to, int from, bool in_graph) {
    Step mix = step(in_graph ? Action::graph : Action::mix, to, from);
    if (in_graph) {
      mix.region = rectangle();
      apply_copy(mix);
    }
    for (int i = 0; i < lane_.words(); i++) model_[to][i] = mixed(model_[to][i], model_[from][i], mix.value);
    queue(mix);
  }

  // Each of several streams uploads a slice of one buffer, changes it and downloads it, with no order among them.
  void add_pipeline(int device, int host) {
    wait_on_host(device);
    add_scribble(host);
    const int slices = std::min({lane_.rows, lane_.streams, 8}), width = lane_.rows / slices * columns;
    for (int slice = 0; slice < slices; slice++) {
      const auto add_stage = [&](Action action, int to, int from) {
        Step stage = step(action, to, from);
        stage.stream = slice;
        stage.async = true;
        stage.value |= 3;
        stage.region = {slice * width, slice * width, width, 1};
        if (action == Action::copy) stage.changes_every_word = apply_copy(stage);
        for (int i = 0; i < width && action == Action::mix_slice; i++) model_[to][slice * width + i] *= stage.value;
        add(stage);
      };
      add_stage(Action::copy, device, host);
      add_stage(Action::mix_slice, device, device);
      add_stage(Action::copy, host, device);
    }
    add(step(Action::synchronize_device, 0, 0));
  }

  void add_copy(int to, int from, bool whole) {
    Step copy = step(Action::copy, to, from);
    copy.api = api_for(to, from);
    copy.async = below(3) != 0;
    if (!copy.async) copy.stream = 0;
    if (copy.api == Api::pitched || copy.api == Api::volume || copy.api >= Api::to_array) {
      copy.region = whole ? Region{0, 0, columns, lane_.rows} : rectangle();
    } else {
      copy.region = whole ? Region{0, 0, lane_.words(), 1} : linear_region();
    }
    // Fresh memory may still hold anything, so the first copy into it is not known to change it.
    copy.changes_every_word = apply_copy(copy) && initialized_;
    copy.gate = gate_for(copy);

    // The host's part of these copies need not keep to the stream's order.
    const bool by_host =
        kind(to) == Memory::pageable || kind(from) == Memory::pageable || (is_host(to) && is_host(from));
    if (by_host) {
      wait_on_host(to);
      wait_on_host(from);
    }
    queue(copy);
    if (by_host) wait_on_host(to);
  }

  // Only a copy that the copy engine makes, and that the host does not wait for, is sure to pass a gate natively.
  Gate gate_for(const Step& copy) {
    const bool crosses = (is_pinned(copy.to) && is_device(copy.from)) || (is_device(copy.to) && is_pinned(copy.from));
    if (!copy.async || copy.api != Api::linear) return Gate::none;
    if (crosses && below(2) == 0) return Gate::fills_gpu;
    return crosses || (is_device(copy.to) && is_device(copy.from)) ? Gate::ahead : Gate::none;
  }

  Api api_for(int to, int from) {
    if (kind(to) == Memory::array) return Api::to_array;
    if (kind(from) == Memory::array) return Api::from_array;
    if (kind(to) == Memory::symbol) return Api::to_symbol;
    if (kind(from) == Memory::symbol) return Api::from_symbol;
    const int choice = below(5);
    if (choice == 4 && kind(to) == Memory::device && kind(from) == Memory::device) return Api::peer;
    return choice == 0 ? Api::pitched : choice == 1 ? Api::volume : Api::linear;
  }

  Region linear_region() {
    const int width = 4 + below(lane_.words() - 3), room = lane_.words() - width + 1;
    return {below(room), below(room), width, 1};
  }

  Region rectangle() {
    const int width = 4 + below(columns - 3), height = 2 + below(lane_.rows - 1);
    const auto corner = [&] {
      const int row = below(lane_.rows - height + 1);
      return row * columns + below(columns - width + 1);
    };
    return {corner(), corner(), width, height};
  }

  // Returns whether every word changed.
  bool apply_copy(const Step& copy) {
    bool all_changed = true;
    for (int y = 0; y < copy.region.height; y++) {
      for (int x = 0; x < copy.region.width; x++) {
        Word& target = model_[copy.to][copy.region.to_offset + y * columns + x];
        const Word value = model_[copy.from][copy.region.from_offset + y * columns + x];
        all_changed &= target != value;
        target = value;
      }
    }
    return all_changed;
  }

  Plan& plan_;
  std::mt19937& random_;
  int index_;
  Lane lane_;
  bool initialized_ = false;
  std::array<std::vector<Word>, buffers_per_lane> model_;
  std::array<int, buffers_per_lane> pending_on_{};  // the stream of the last work on each buffer
};

inline Plan generate(unsigned seed) {
  std::mt19937 random(seed);
  Plan plan;
  std::vector<LaneGenerator> lanes;
  for (int count = 1 + random() % max_lanes; count > 0; count--) lanes.emplace_back(plan, random);
  for (LaneGenerator& lane : lanes) lane.initialize_buffers();
  for (int steps = 20 + random() % 30; steps > 0; steps--) lanes[random() % lanes.size()].add_random_step();
  for (LaneGenerator& lane : lanes) lane.check_buffers();
  return plan;
}
