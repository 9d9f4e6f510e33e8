#include "core/platform/python.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <filesystem>

#include "core/model/text.h"

namespace cuaudit::platform {
namespace {

constexpr std::size_t deepest_frame = 256;
constexpr std::size_t most_frames = 9;

// Offsets in CPython's structs, from its headers. They are fixed within a minor version. 0 stands for no such member
// where that is noted.
struct Layout {
  std::string_view version;
  std::size_t thread_frame;
  bool through_c_frame;  // the thread state points at a struct that holds the frame
  std::size_t c_frame_frame;
  std::size_t frame_previous, frame_code, frame_instruction;
  std::size_t frame_owner;       // 0 if every frame is a function's
  std::size_t instruction_unit;  // in bytes, where the frame holds an index; 0 where it holds a pointer
  std::size_t code_instructions, code_file, code_name, code_first_line, code_lines;
  std::size_t ascii_text, wide_text;
};

constexpr auto layouts = std::to_array<Layout>({
    {"3.9.", 24, false, 0, 24, 32, 104, 0, 1, 0, 104, 112, 40, 120, 48, 72},
    {"3.10.", 24, false, 0, 24, 32, 96, 0, 2, 0, 104, 112, 40, 120, 48, 72},
    {"3.11.", 56, true, 8, 48, 32, 56, 0, 0, 184, 112, 120, 72, 136, 48, 72},
    {"3.12.", 56, true, 0, 8, 0, 56, 70, 0, 192, 112, 120, 68, 136, 40, 56},
    {"3.13.", 72, false, 0, 8, 0, 56, 70, 0, 200, 112, 120, 68, 136, 40, 56},
    {"3.14.", 72, false, 0, 8, 0, 56, 74, 0, 208, 112, 120, 68, 136, 40, 56},
    {"3.15.", 72, false, 0, 8, 0, 56, 74, 0, 208, 112, 120, 68, 136, 40, 56},
});

// The same in all of them.
constexpr std::size_t object_type = 8;
constexpr std::size_t string_length = 16;
constexpr std::size_t string_state = 32;
constexpr std::uint8_t first_internal_owner = 3;
constexpr std::uint64_t reference_tags = 3;

// None of these functions touches a reference count.
struct Interpreter {
  const Layout& layout;
  int (*is_initialized)();
  void* (*thread_state)();
  int (*line_at)(void* code, int offset);
  Address code_type;
};

constinit std::atomic<bool> found{false};
constinit std::atomic<const Interpreter*> readable{nullptr};

template <class Value = Address>
Value load(Address object, std::size_t offset) {
  Value value;
  std::memcpy(&value, as_pointer(object + offset), sizeof value);
  return value;
}

template <class Function>
Function* function_named(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

// Calls `visit(code, offset of the instruction)`.
template <class Visit>
void walk(const Interpreter& python, const Visit& visit) {
  const Layout& at = python.layout;
  // The end of the interpreter frees the states of threads that are still running.
  const Address thread = python.is_initialized() != 0 ? address_of(python.thread_state()) : Address{};
  Address frame = thread != Address{} ? load(thread, at.thread_frame) : Address{};
  if (at.through_c_frame && frame != Address{}) frame = load(frame, at.c_frame_frame);
  for (std::size_t depth = 0; frame != Address{} && depth < deepest_frame;
       frame = load(frame, at.frame_previous), depth++) {
    if (at.frame_owner != 0 && load<std::uint8_t>(frame, at.frame_owner) >= first_internal_owner) continue;
    const Address code{raw(load(frame, at.frame_code)) & ~reference_tags};
    if (code == Address{} || load(code, object_type) != python.code_type) continue;
    visit(code, at.instruction_unit != 0
                    ? load<int>(frame, at.frame_instruction) * static_cast<int>(at.instruction_unit)
                    : static_cast<int>(load(frame, at.frame_instruction) - (code + at.code_instructions)));
  }
}

struct Characters {
  Address first{};
  std::size_t width = 1, count = 0;
};

// None for an instance of a subclass of str, which keeps them elsewhere.
Characters characters_of(const Layout& at, Address string) {
  const auto state = load<std::uint8_t>(string, string_state);
  const bool compact = (state & 0x20U) != 0;
  const bool ascii = (state & 0x40U) != 0;
  if (!compact) return {};
  return {string + (ascii ? at.ascii_text : at.wide_text), state >> 2U & 7U, load<std::size_t>(string, string_length)};
}

std::string text_of(const Layout& at, Address string) {
  const Characters characters = characters_of(at, string);
  std::u32string text(characters.count, 0);
  for (std::size_t i = 0; i < text.size(); i++) {
    std::memcpy(&text[i], as_pointer(characters.first + i * characters.width), characters.width);
    if (text[i] >= 0xD800 && text[i] <= 0xDFFF) text[i] = U'\uFFFD';
  }
  return std::filesystem::path(text).string();
}

bool is_users(std::string_view file) {
  constexpr std::array<std::string_view, 6> others{"/site-packages/", "/dist-packages/", "/torchinductor_",
                                                   "<frozen ",        "<eval_with_key>", "<__array_function__"};
  const auto has = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
  return std::ranges::none_of(others, has) && !has("/lib/python3.") && !has("/lib64/python3.");
}

}  // namespace

std::string find_python() {
  const auto version_of = found ? nullptr : function_named<const char*()>("Py_GetVersion");
  if (version_of == nullptr || found.exchange(true)) return {};
  const std::string_view version = version_of();
  std::string number(split_once(version, ' ').first);
  // These two kinds of build have larger objects.
  if (version.find("free-threading") != std::string_view::npos) return number + " (free-threaded)";
  if (function_named<void()>("PyModule_Create2TraceRefs") != nullptr) return number + " (with Py_TRACE_REFS)";
  const auto* layout =
      std::ranges::find_if(layouts, [&](const Layout& each) { return version.starts_with(each.version); });
  if (layout == layouts.end()) return number;
  const Interpreter python{
      *layout, function_named<int()>("Py_IsInitialized"), function_named<void*()>("PyGILState_GetThisThreadState"),
      function_named<int(void*, int)>("PyCode_Addr2Line"), address_of(dlsym(RTLD_DEFAULT, "PyCode_Type"))};
  if (python.is_initialized == nullptr || python.thread_state == nullptr || python.line_at == nullptr) return number;
  readable = new Interpreter(python);
  return {};
}

bool is_starting_backward_pass() {
  const Interpreter* python = readable.load(std::memory_order_acquire);
  if (python == nullptr) return false;
  bool is_starting = false;
  walk(*python, [&](Address code, int /*offset*/) {
    is_starting |=
        text_of(python->layout, load(code, python->layout.code_file)).ends_with("/torch/autograd/__init__.py");
  });
  return is_starting;
}

std::uint64_t python_stack_key() {
  const Interpreter* python = readable.load(std::memory_order_acquire);
  std::uint64_t key = 0;
  if (python == nullptr) return key;
  const Layout& at = python->layout;
  const auto mix = [&](std::uint64_t word) {
    key = (key ^ word) * 0x9E3779B97F4A7C15U;
    key ^= key >> 32U;
  };
  walk(*python, [&](Address code, int offset) {
    const Address name = load(code, at.code_file);
    const auto first_line = load<std::uint32_t>(code, at.code_first_line);
    mix(raw(code) + (std::uint64_t{static_cast<std::uint32_t>(offset)} << 44U));
    mix(raw(load(code, at.code_lines)) + (std::uint64_t{first_line} << 44U));
    mix(raw(name));
    // A module's code is freed once it has run, and the next module's may take all of its addresses.
    const Characters file = first_line <= 1 ? characters_of(at, name) : Characters{};
    // For a short name, these bytes begin in the string's header.
    if (file.count != 0) mix(load<std::uint64_t>(Address{raw(file.first) - 8}, file.count * file.width) + file.count);
  });
  return key;
}

std::vector<Frame> python_frames() {
  const Interpreter* python = readable.load(std::memory_order_acquire);
  if (python == nullptr) return {};
  std::vector<Frame> users;
  std::vector<Frame> others;
  walk(*python, [&](Address code, int offset) {
    std::string file = text_of(python->layout, load(code, python->layout.code_file));
    std::vector<Frame>& frames = is_users(file) ? users : others;
    if (file.empty() || frames.size() == most_frames) return;
    std::error_code ignored;
    if (!file.starts_with('<')) file = std::filesystem::current_path(ignored) / file;
    frames.push_back({.function = text_of(python->layout, load(code, python->layout.code_name)),
                      .file = std::move(file),
                      .line = std::max(python->line_at(as_pointer(code), offset), 0)});
  });
  return users.empty() ? others : users;
}

}  // namespace cuaudit::platform
