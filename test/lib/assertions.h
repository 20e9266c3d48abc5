/*
 * Makes Assert() check its condition, on a server that was built without assertions. The sanitized
 * build passes this file to the compiler with -include.
 *
 * Defining USE_ASSERT_CHECKING instead would change the layout of the server's structs, and refer
 * to symbols that an ordinary server lacks.
 */
#include "postgres.h"

#ifndef USE_ASSERT_CHECKING

#undef Assert
#undef AssertMacro

/* Every server has ExceptionalCondition(), which logs the condition and aborts. */
#if PG_VERSION_NUM >= 160000
#define FAIL_ASSERTION(text) ExceptionalCondition(text, __FILE__, __LINE__)
#else
#define FAIL_ASSERTION(text) ExceptionalCondition(text, "FailedAssertion", __FILE__, __LINE__)
#endif

#define AssertMacro(condition) ((condition) ? (void) 0 : FAIL_ASSERTION(#condition))
#define Assert(condition) ((condition) ? (void) 0 : FAIL_ASSERTION(#condition))

#endif
