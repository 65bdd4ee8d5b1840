// Makes float instructions independent of the caller's floating-point state.
#ifndef DTYPEKIT_KERNELS_FLOAT_STATE_HPP_
#define DTYPEKIT_KERNELS_FLOAT_STATE_HPP_

#if defined(__x86_64__) || (defined(__i386__) && defined(__SSE2__))
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace dtypekit::internal {

// While it lives, the thread rounds to nearest even, keeps subnormals and traps nothing. Then the
// caller's state comes back, exception flags included. Kernels are called through pointers, so the
// compiler cannot move their arithmetic out of its scope.
class DefaultFloatState {
 public:
  explicit DefaultFloatState(bool needed) : needed_(needed) {
    if (needed_) Enter();
  }
  ~DefaultFloatState() {
    if (needed_) Leave();
  }
  DefaultFloatState(const DefaultFloatState&) = delete;
  DefaultFloatState& operator=(const DefaultFloatState&) = delete;

 private:
#if defined(__x86_64__) || (defined(__i386__) && defined(__SSE2__))
  // <cfenv> also saves the x87 unit, which takes longer than a small cast.
  void Enter() {
    saved_ = _mm_getcsr();
    const unsigned wanted = (saved_ & _MM_EXCEPT_MASK) | _MM_MASK_MASK;
    if (wanted != saved_) _mm_setcsr(wanted);
  }
  void Leave() const { _mm_setcsr(saved_); }

  unsigned saved_ = 0;
#else
  void Enter() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  void Leave() const { std::fesetenv(&saved_); }

  std::fenv_t saved_{};
#endif
  bool needed_;
};

// For arithmetic that is not behind a pointer already.
template <class Work>
auto InDefaultFloatState(const Work& work) {
  const volatile auto call = +[](const Work& same) { return same(); };
  const DefaultFloatState float_state(true);
  return call(work);
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_FLOAT_STATE_HPP_
