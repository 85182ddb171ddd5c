// This has no guard, since `NDEBUG` may change between two inclusions.
#undef assert

#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assertion_failed(__FILE__ ":" __ASSERT_TEXT(__LINE__), #__VA_ARGS__))
#endif

#define __ASSERT_TEXT(line) __ASSERT_QUOTE(line)
#define __ASSERT_QUOTE(line) #line

#if __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif

__attribute__((__noreturn__)) void __assertion_failed(const char *, const char *);
