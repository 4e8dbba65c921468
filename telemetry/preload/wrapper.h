// How a function of libc is wrapped.
//
//   DWELL_WRAP(fsync, (fd), Timed(call, CallKind::kSync));
//
// exports an fsync whose types come from libc's own declaration; a wrong count of parameters does
// not compile. It returns the expression, in which `call()` calls the next definition of fsync.
//
// Wrappers use libc alone, and make no system call. They have no destructors and are compiled
// without exceptions, so a cancelled thread unwinds through them and leaves nothing to clean up.

#ifndef DWELL_TELEMETRY_PRELOAD_WRAPPER_H_
#define DWELL_TELEMETRY_PRELOAD_WRAPPER_H_

#include <atomic>
#include <cstddef>
#include <tuple>
#include <type_traits>

#include "dwell/internal/linkage.h"
#include "telemetry/preload/turn.h"

namespace dwell::preload {

static_assert(sizeof(long) == 8);

// The definition that the program would have called without the shim.
class Next {
 public:
  // For a function whose versions in libc, if it has several, are all the same code.
  constexpr explicit Next(const char* name) : name_(name) {}
  // For one of two versions that differ.
  constexpr Next(const char* name, const char* version, const char* other_version)
      : name_(name), version_(version), other_version_(other_version) {}

  // Null if there is none.
  template <typename Pointer = void*>
  DWELL_INLINE Pointer Get() {
    void* known = function_.load(std::memory_order_relaxed);
    return reinterpret_cast<Pointer>(DWELL_LIKELY(known != nullptr) ? known : Find());
  }

  // Whether dlsym itself has called the function, on its way to finding it.
  DWELL_INLINE bool IsBeingFound() const {
    return DWELL_UNLIKELY(function_.load(std::memory_order_relaxed) == nullptr) &&
           being_found_ == this;
  }

 private:
  __attribute__((cold)) void* Find();

  static constinit DWELL_THREAD_LOCAL const Next* being_found_;

  const char* name_;
  const char* version_ = nullptr;
  const char* other_version_ = nullptr;
  std::atomic<void*> function_{nullptr};
};

// One call on its way to the next definition.
template <typename Forward>
struct Call {
  DWELL_INLINE auto operator()() const { return forward(); }

  Forward forward;
  const void* caller;
  const void* stack;
};
template <typename Forward>
Call(Forward, const void*, const void*) -> Call<Forward>;

// Forwards the call, and then ends its stamp.
template <void (*End)(CallStamp&) noexcept>
DWELL_INLINE auto ForwardAndEnd(const auto& call, CallStamp& stamp) {
  if constexpr (std::is_void_v<decltype(call())>) {
    call();
    End(stamp);
  } else {
    const auto result = call();
    End(stamp);
    return result;
  }
}

// Forwards the call, and gives its time to `kind` if the thread is in a turn.
DWELL_INLINE auto Timed(const auto& call, CallKind kind) {
  if (!InTurn()) return call();
  CallStamp stamp;
  BeginCall(stamp, kind, call.caller);
  return ForwardAndEnd<EndCall>(call, stamp);
}

DWELL_INLINE auto Sampled(const auto& call, CallKind kind,
                          const std::atomic<std::uint64_t>& clock) {
  ++sampled_calls.counts[static_cast<std::size_t>(kind)];
  const std::uint64_t began_at = clock.load(std::memory_order_relaxed);
  const auto end = [&]() __attribute__((always_inline)) {
    if (DWELL_UNLIKELY(clock.load(std::memory_order_relaxed) != began_at))
      EndSampledCall(kind, began_at, call.caller);
  };
  if constexpr (std::is_void_v<decltype(call())>) {
    call();
    end();
  } else {
    const auto result = call();
    end();
    return result;
  }
}

DWELL_INLINE auto TimedCheaply(const auto& call, CallKind kind) {
  if (const auto* clock = sampled_calls.clock; DWELL_LIKELY(clock != nullptr))
    return Sampled(call, kind, *clock);
  if (!InTurn()) return call();
  CallStamp stamp;
  BeginCheapCall(stamp, kind, call.caller);
  return ForwardAndEnd<EndCheapCall>(call, stamp);
}

// Takes the result of a call that makes a descriptor, and passes it through.
DWELL_INLINE int Made(int fd, DescriptorKind kind) {
  if (fd >= 0 && !in_vfork_child) SetKind(fd, kind);
  return fd;
}

// Comes before the descriptor is closed, since another thread may then take its number at once.
DWELL_INLINE void Forget(int fd) {
  if (fd >= 0 && !in_vfork_child) ForgetKinds(fd, fd);
}

template <typename R, typename... Parameters>
struct Prototype {
  using Result = R;
  template <std::size_t kFromEnd>
  using Parameter =
      std::tuple_element_t<sizeof...(Parameters) - kFromEnd, std::tuple<Parameters...>>;
};

// These drop noexcept and the attributes, such as nonnull, that a wrapper must not rely on.
template <typename R, typename... Parameters>
Prototype<R, Parameters...> PrototypeOf(R (*)(Parameters...));
template <typename R, typename... Parameters>
auto PointerTo(R (*)(Parameters...)) -> R (*)(Parameters...);
template <typename R, typename... Parameters>
auto PointerTo(R (*)(Parameters..., ...)) -> R (*)(Parameters..., ...);

}  // namespace dwell::preload

// Defines next_<id>, and looks it up as the shim loads, since dlsym is unsafe in a signal handler.
// A call that comes earlier, from another library's constructor, looks it up itself.
#define DWELL_FIND_NEXT(id, ...)                \
  static constinit Next next_##id{__VA_ARGS__}; \
  [[maybe_unused]] static const void* const found_##id = next_##id.Get()

#define DWELL_NEXT(name) DWELL_NEXT_AS(name, name)
#define DWELL_NEXT_AS(id, name) next_##id.Get<decltype(PointerTo(&::name))>()

// The Call that evaluates the expression.
#define DWELL_CALL(...)                                          \
  Call {                                                         \
    [&]() __attribute__((always_inline)) { return __VA_ARGS__; } \
    , __builtin_return_address(0), __builtin_dwarf_cfa()         \
  }

// Exports wrap_<id> as `symbol`, and checks it against libc's `name`. The body follows.
#define DWELL_DEFINE(id, name, symbol, ...)                                          \
  DWELL_EXPORT auto wrap_##id __VA_ARGS__ asm(symbol);                               \
  static_assert(std::is_same_v<decltype(&wrap_##id), decltype(PointerTo(&::name))>); \
  auto wrap_##id __VA_ARGS__

// For a function that DWELL_WRAP cannot express: DWELL_WRAP_BY_HAND(f, (int a, ...)->int) { ... }
#define DWELL_WRAP_BY_HAND(name, ...) DWELL_DEFINE(name, name, #name, __VA_ARGS__)

#define DWELL_WRAP(name, parameters, ...) \
  DWELL_FIND_NEXT(name, #name);           \
  DWELL_WRAP_AS(name, name, #name, parameters, __VA_ARGS__)

#define DWELL_WRAP_AS(id, name, symbol, parameters, ...)                                           \
  using Prototype_##id = decltype(PrototypeOf(&::name));                                           \
  DWELL_DEFINE(id, name, symbol,                                                                   \
               (DWELL_DECLARE(Prototype_##id, DWELL_UNPACK parameters))->Prototype_##id::Result) { \
    const auto call = DWELL_CALL(DWELL_NEXT_AS(id, name) parameters);                              \
    return __VA_ARGS__;                                                                            \
  }                                                                                                \
  static_assert(true)

// For a function that x86-64's libc has in two versions that differ. The shim exports both, and
// each forwards to its like. exports.map lists the versions. arm64's libc began with the newer.
#ifdef __x86_64__
#define DWELL_WRAP_VERSIONS(name, older, newer, parameters, ...)                \
  DWELL_FIND_NEXT(old_##name, #name, older, newer);                             \
  DWELL_FIND_NEXT(new_##name, #name, newer, older);                             \
  DWELL_WRAP_AS(old_##name, name, "dwell_old_" #name, parameters, __VA_ARGS__); \
  DWELL_WRAP_AS(new_##name, name, "dwell_new_" #name, parameters, __VA_ARGS__); \
  asm(".symver dwell_old_" #name ", " #name "@" older                           \
      "\n"                                                                      \
      ".symver dwell_new_" #name ", " #name "@@" newer)
#else
#define DWELL_WRAP_VERSIONS(name, older, newer, parameters, ...) \
  DWELL_WRAP(name, parameters, __VA_ARGS__)
#endif

// Gives each name its type: DWELL_DECLARE(P, a, b) is `P::Parameter<2> a, P::Parameter<1> b`.
#define DWELL_DECLARE(...) DWELL_DECLARE_ANY(__VA_ARGS__)
#define DWELL_DECLARE_ANY(P, ...)                                                            \
  __VA_OPT__(DWELL_EIGHTH(__VA_ARGS__, DWELL_7, DWELL_6, DWELL_5, DWELL_4, DWELL_3, DWELL_2, \
                          DWELL_1, )(P, __VA_ARGS__))
#define DWELL_UNPACK(...) __VA_ARGS__
#define DWELL_EIGHTH(a, b, c, d, e, f, g, h, ...) h
#define DWELL_1(P, name) P::Parameter<1> name
#define DWELL_2(P, name, ...) P::Parameter<2> name, DWELL_1(P, __VA_ARGS__)
#define DWELL_3(P, name, ...) P::Parameter<3> name, DWELL_2(P, __VA_ARGS__)
#define DWELL_4(P, name, ...) P::Parameter<4> name, DWELL_3(P, __VA_ARGS__)
#define DWELL_5(P, name, ...) P::Parameter<5> name, DWELL_4(P, __VA_ARGS__)
#define DWELL_6(P, name, ...) P::Parameter<6> name, DWELL_5(P, __VA_ARGS__)
#define DWELL_7(P, name, ...) P::Parameter<7> name, DWELL_6(P, __VA_ARGS__)

#endif  // DWELL_TELEMETRY_PRELOAD_WRAPPER_H_
