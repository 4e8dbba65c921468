// The child of a vfork runs on its parent's memory, but has descriptors of its own. Its dup2 and
// close_range must not change what the parent knows, so the shim marks the thread meanwhile.
//
// The child also overwrites the stack below vfork's caller. So this wrapper is in assembly: it has
// no frame, and keeps its return address in a thread-local variable.

#include <unistd.h>

#include "telemetry/preload/wrapper.h"

namespace dwell::preload {

constinit DWELL_THREAD_LOCAL bool in_vfork_child = false;

#if defined(__x86_64__) || defined(__aarch64__)

DWELL_FIND_NEXT(vfork, "vfork");
static DWELL_THREAD_LOCAL void* vfork_caller = nullptr;

// Returned in two registers.
struct Jump {
  long value;
  void* target;
};

// Gives libc's vfork. `value` is 0 if a signal handler has interrupted another vfork, or a child
// makes one. The variable is then taken, and the call goes unwrapped.
extern "C" __attribute__((used)) Jump dwell_before_vfork(void* caller) {
  const bool is_outermost = vfork_caller == nullptr;
  if (is_outermost) vfork_caller = caller;
  return {is_outermost ? 1 : 0, next_vfork.Get()};
}

// Runs in the child and then in the parent. Gives the result, and where to return it.
extern "C" __attribute__((used)) Jump dwell_after_vfork(pid_t child) {
  void* caller = vfork_caller;
  in_vfork_child = child == 0;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (child != 0) vfork_caller = nullptr;
  if (child > 0) NoteSpawned(child);
  return {child, caller};
}

#endif

}  // namespace dwell::preload

// clang-format off
#if defined(__x86_64__)
// As in libc, the child leaves by a jump, since it shares its parent's shadow stack.
asm(R"(
  .pushsection .text
  .globl vfork
  .type vfork, @function
vfork:
  .cfi_startproc
  endbr64
  mov (%rsp), %rdi
  push %rdi
  .cfi_adjust_cfa_offset 8
  call dwell_before_vfork
  pop %rdi
  .cfi_adjust_cfa_offset -8
  test %rax, %rax
  jz 1f
  pop %rdi
  .cfi_remember_state
  .cfi_undefined rip
  call *%rdx
  endbr64
  mov %eax, %edi
  call dwell_after_vfork
  test %eax, %eax
  jz 1f
  push %rdx
  .cfi_restore_state
  ret
1:
  jmp *%rdx
  .cfi_endproc
  .size vfork, . - vfork
  .popsection
)");
#elif defined(__aarch64__)
// The two hints are `bti c` and `bti j`.
asm(R"(
  .pushsection .text
  .balign 4
  .globl vfork
  .type vfork, %function
vfork:
  .cfi_startproc
  hint 34
  str x30, [sp, -16]!
  .cfi_adjust_cfa_offset 16
  .cfi_rel_offset x30, 0
  mov x0, x30
  bl dwell_before_vfork
  ldr x30, [sp], 16
  .cfi_adjust_cfa_offset -16
  .cfi_restore x30
  mov x16, x1
  cbnz x0, 1f
  br x16
1:
  .cfi_undefined x30
  blr x16
  hint 36
  bl dwell_after_vfork
  mov x30, x1
  .cfi_restore x30
  ret
  .cfi_endproc
  .size vfork, . - vfork
  .popsection
)");
#endif
// clang-format on
