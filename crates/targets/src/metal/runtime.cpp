// Runs one dispatch of a kernel, whose invocations take turns between barriers.
//
// Usage: PROGRAM FILE. The file has the number of workgroups and their size, as three words each; then the
// number of memories and the size of each, as words; and then each memory, at a multiple of 64 bytes. The
// memories are changed in place. mod.rs is the other side.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>
#include <unistd.h>

#ifndef UNSET
#define UNSET 0xa5
#endif

namespace runtime {

constexpr size_t ALIGNMENT = 64;
constexpr size_t STACK_BYTES = 4 << 20;
constexpr unsigned MAX_INVOCATIONS = 1024;
// The exit statuses that mod.rs knows.
constexpr int UNDEFINED = 10;
constexpr int UNSPECIFIED = 11;

struct Header {
  unsigned groups[3];
  unsigned size[3];
  unsigned memories;
  unsigned bytes[1];
};

// A built-in input, as the scalar or the vector that a parameter wants.
struct Triple {
  unsigned lanes[3];
  template <class T> operator T() const {
    if constexpr (__is_arithmetic(T)) {
      return lanes[0];
    } else {
      T vector{};
      for (size_t at = 0; at < 3 && at < sizeof(T) / sizeof(vector[0]); at++) {
        vector[at] = lanes[at];
      }
      return vector;
    }
  }
};

// The inputs of an invocation, by the names of Metal's attributes.
struct Invocation {
  Triple thread_position_in_threadgroup, thread_index_in_threadgroup, thread_position_in_grid;
  Triple threadgroup_position_in_grid, threadgroups_per_grid, threads_per_threadgroup;
};

struct Pointer {
  void *place;
  template <class T> operator T *() const { return static_cast<T *>(place); }
};
struct Reference {
  void *place;
  template <class T> operator T &() const { return *static_cast<T *>(place); }
};

// The workgroup memory of parameter `Id`, each byte of which starts as UNSET.
template <int Id, class T> T *shared(const Invocation &it) {
  alignas(T) static unsigned char bytes[sizeof(T)];
  if (it.thread_index_in_threadgroup.lanes[0] == 0) {
    memset(bytes, UNSET, sizeof bytes);
  }
  return reinterpret_cast<T *>(bytes);
}
template <int Id> struct SharedPointer {
  const Invocation &it;
  template <class T> operator T *() const { return shared<Id, T>(it); }
};
template <int Id> struct SharedReference {
  const Invocation &it;
  template <class T> operator T &() const { return *shared<Id, T>(it); }
};

// Calls the kernel. kernel.rs writes it.
void invoke(const Invocation &it);

static Header *header;
static ucontext_t scheduler, contexts[MAX_INVOCATIONS];
static Invocation invocations[MAX_INVOCATIONS];
static bool has_ended[MAX_INVOCATIONS];
static unsigned current;

static size_t aligned(size_t bytes) { return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

void *memory(unsigned index, size_t offset) {
  const unsigned *bytes = header->bytes;
  size_t start = aligned(sizeof(unsigned) * (7 + header->memories));
  for (unsigned at = 0; at < index; at++) {
    start += aligned(bytes[at]);
  }
  return reinterpret_cast<char *>(header) + start + offset;
}

[[noreturn]] static void end(int status, const char *why) {
  puts(why);
  fflush(stdout);
  _exit(status);
}

static void begin() {
  invoke(invocations[current]);
  has_ended[current] = true;
}

static Triple place_of(unsigned long index, const unsigned (&counts)[3]) {
  return {{static_cast<unsigned>(index % counts[0]), static_cast<unsigned>(index / counts[0] % counts[1]),
           static_cast<unsigned>(index / counts[0] / counts[1])}};
}

static void run_workgroup(Triple group, unsigned count, char *stacks) {
  const auto &size = header->size;
  for (unsigned at = 0; at < count; at++) {
    const Triple local = place_of(at, size);
    Triple global{};
    for (int axis = 0; axis < 3; axis++) {
      global.lanes[axis] = group.lanes[axis] * size[axis] + local.lanes[axis];
    }
    const Triple groups = {{header->groups[0], header->groups[1], header->groups[2]}};
    invocations[at] = {local, {{at, 0, 0}}, global, group, groups, {{size[0], size[1], size[2]}}};
    has_ended[at] = false;
    getcontext(&contexts[at]);
    contexts[at].uc_stack.ss_sp = stacks + at * STACK_BYTES;
    contexts[at].uc_stack.ss_size = STACK_BYTES;
    contexts[at].uc_link = &scheduler;
    makecontext(&contexts[at], begin, 0);
  }
  for (bool is_waiting = true; is_waiting;) {
    is_waiting = false;
    for (current = 0; current < count; current++) {
      if (!has_ended[current]) {
        swapcontext(&scheduler, &contexts[current]);
        is_waiting |= !has_ended[current];
      }
    }
  }
}
} // namespace runtime

namespace shader {
void wait_for_workgroup() { swapcontext(&runtime::contexts[runtime::current], &runtime::scheduler); }
} // namespace shader

// What clang's sanitizer calls in its minimal form.
#define CHECK(name, status, why)                                                                   \
  extern "C" void __ubsan_handle_##name##_minimal() { runtime::end(runtime::status, why); }
CHECK(add_overflow, UNDEFINED, "a signed integer overflows")
CHECK(sub_overflow, UNDEFINED, "a signed integer overflows")
CHECK(mul_overflow, UNDEFINED, "a signed integer overflows")
CHECK(negate_overflow, UNDEFINED, "a signed integer overflows")
CHECK(missing_return, UNDEFINED, "a function ends without its result")
CHECK(builtin_unreachable, UNDEFINED, "it comes to what is marked unreachable")
CHECK(divrem_overflow, UNSPECIFIED, "a division whose result Metal does not specify")

int main(int count, char **arguments) {
  using namespace runtime;
  const int file = count == 2 ? open(arguments[1], O_RDWR) : -1;
  struct stat about = {};
  if (file < 0 || fstat(file, &about) != 0) {
    end(2, "cannot open the file of the dispatch");
  }
  void *mapped = mmap(nullptr, about.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) {
    end(2, "cannot map the file of the dispatch");
  }
  header = static_cast<Header *>(mapped);
  const unsigned size = header->size[0] * header->size[1] * header->size[2];
  void *stacks = mmap(nullptr, size * STACK_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (size > MAX_INVOCATIONS || stacks == MAP_FAILED) {
    end(UNSPECIFIED, "a workgroup of so many invocations");
  }
  const auto &groups = header->groups;
  for (unsigned long at = 0; at < 1UL * groups[0] * groups[1] * groups[2]; at++) {
    run_workgroup(place_of(at, groups), size, static_cast<char *>(stacks));
  }
}
