#include "report/binary/status/status_flow.h"

#include <gtest/gtest.h>

#include "tests/binary/flat_program.h"

namespace cuaudit::report {
namespace {

using enum StatusUse;
using namespace std::string_view_literals;

struct Snippet {
  const char* name;
  StatusUse expected;
  std::string_view code;
};

constexpr auto snippets = std::to_array<Snippet>({
    // test eax,eax
    {"Tested", read, "\x85\xc0"sv},
    // xor eax,eax; ret
    {"Cleared", ignored, "\x31\xc0\xc3"sv},
    // or eax,-1; ret
    {"SetToMinusOne", ignored, "\x83\xc8\xff\xc3"sv},
    // sete al; or ecx,eax; ret
    {"LowByteReused", ignored, "\x0f\x94\xc0\x09\xc1\xc3"sv},
    // nop dword ptr [rax+rax]; mov eax,1; ret
    {"OnlyInPadding", ignored, "\x0f\x1f\x04\x00\xb8\x01\x00\x00\x00\xc3"sv},
    // ret
    {"LeftAtReturn", unknown, "\xc3"sv},
    // call imported; test eax,eax
    {"LostToACall", ignored, "\xe8\xfb\x0f\x00\x00\x85\xc0"sv},
    // mov ebx,eax; call imported; test ebx,ebx
    {"SavedAcrossACall", read, "\x89\xc3\xe8\xfb\x0f\x00\x00\x85\xdb"sv},
    // mov edi,eax; call imported; ud2
    {"FirstArgument", read, "\x89\xc7\xe8\xfb\x0f\x00\x00\x0f\x0b"sv},
    // mov ecx,eax; mov edi,ebx; call imported; ud2
    {"LeftoverInFourthArgument", ignored, "\x89\xc1\x89\xdf\xe8\xfb\x0f\x00\x00\x0f\x0b"sv},
    // call f; test eax,eax; ud2; f: ret
    {"KeptAcrossALeafCall", read, "\xe8\x04\x00\x00\x00\x85\xc0\x0f\x0b\xc3"sv},
    // mov edi,eax; call f; call imported; ud2; f: push rbp; mov [rbp-4],edi; leave; ret
    {"StoredByTheCalleeAndDropped", ignored,
     "\x89\xc7\xe8\x07\x00\x00\x00\xe8\xfb\x0f\x00\x00\x0f\x0b\x55\x89\x7d\xfc\xc9\xc3"sv},
    // mov edi,eax; xor eax,eax; call f; test eax,eax; f: mov eax,edi; ret
    {"ReturnedByTheCallee", read, "\x89\xc7\x31\xc0\xe8\x02\x00\x00\x00\x85\xc0\x89\xf8\xc3"sv},
    // push rax; pop rcx; xor eax,eax; ret
    {"PushedAsPadding", ignored, "\x50\x59\x31\xc0\xc3"sv},
    // mov [rsp+8],eax; push rbx; cmp dword ptr [rsp+16],0
    {"SlotAfterRspMoved", read, "\x89\x44\x24\x08\x53\x83\x7c\x24\x10\x00"sv},
    // mov [rbp-4],eax; xor eax,eax; mov [rbp-4],eax; cmp [rbp-4],eax; ret
    {"SlotOverwritten", ignored, "\x89\x45\xfc\x31\xc0\x89\x45\xfc\x39\x45\xfc\xc3"sv},
    // mov [rbp-4],eax; lea rdi,[rbp-16]; call imported; ud2
    {"SlotInAnEscapedObject", unknown, "\x89\x45\xfc\x48\x8d\x7d\xf0\xe8\xfb\x0f\x00\x00\x0f\x0b"sv},
    // mov [rbx+8],eax; xor eax,eax; ret
    {"StoredToTheHeap", unknown, "\x89\x43\x08\x31\xc0\xc3"sv},
    // mov [rbx+8],eax; cmp dword ptr [rbx+8],0
    {"StoredToTheHeapAndTested", read, "\x89\x43\x08\x83\x7b\x08\x00"sv},
    // cmove eax,ecx; test eax,eax
    {"ConditionallyReplaced", read, "\x0f\x44\xc1\x85\xc0"sv},
    // je 1f; xor eax,eax; ret; 1: test eax,eax
    {"ReadOnOneBranch", read, "\x74\x03\x31\xc0\xc3\x85\xc0"sv},
    // 1: jmp 1b
    {"EndlessLoop", ignored, "\xeb\xfe"sv},
    // jmp rcx
    {"JumpTable", unknown, "\xff\xe1"sv},
    // .byte 6
    {"Undecodable", unknown, "\x06"sv},
});

StatusUse verdict_on(std::string_view code) {
  FlatProgram program({reinterpret_cast<const std::uint8_t*>(code.data()), code.size()});
  return follow_status(program, 0).use();
}

TEST(StatusFlow, JudgesEachSnippet) {
  for (const Snippet& snippet : snippets) {
    EXPECT_EQ(name_of(verdict_on(snippet.code)), name_of(snippet.expected)) << snippet.name;
  }
}

TEST(StatusFlow, RunningOutOfStepsIsUnknown) {
  const std::string nops(60'000, '\x90');
  EXPECT_EQ(verdict_on(nops + "\x31\xc0\xc3"), unknown);  // xor eax,eax; ret
}

}  // namespace
}  // namespace cuaudit::report
