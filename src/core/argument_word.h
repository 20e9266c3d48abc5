/*
 * An argument that is one of two words, in any case.
 */
#ifndef EVENTMINE_ARGUMENT_WORD_H
#define EVENTMINE_ARGUMENT_WORD_H

#include "utils/builtins.h"

#include "core/arguments.h"

/* Refuses NULL, and any other word. */
static inline bool
argument_is_second(FunctionCallInfo fcinfo, int number, const char *name, const char *first,
				   const char *second)
{
	char *word = argument_text(fcinfo, number, name);

	if (pg_strcasecmp(word, first) != 0 && pg_strcasecmp(word, second) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be '%s' or '%s', not %s", name, first, second,
					   quote_literal_cstr(word)));
	return pg_strcasecmp(word, second) == 0;
}

#endif
