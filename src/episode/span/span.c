#include "postgres.h"

#include "base/text/ascii.h"
#include "base/text/excerpt.h"
#include "episode/span/span.h"

#define OTLP_PREFIX "span_kind_"

Value
span_kind(Value written)
{
	/* They are in the order of OTLP's numbers. */
	static const char *const kinds[] = {"unspecified", "internal", "server",
										"client",      "producer", "consumer"};
	uint32 prefix = strlen(OTLP_PREFIX);

	if (written.length > prefix && pg_strncasecmp(written.data, OTLP_PREFIX, prefix) == 0)
		written = (Value){.data = written.data + prefix, .length = written.length - prefix};
	for (int number = 0; number < (int) lengthof(kinds); number++)
		if (value_is_in_any_case(written, kinds[number]) ||
			(written.length == 1 && written.data[0] == '0' + number))
			return value_of_string(number > 0 ? kinds[number] : NULL);
	if (written.length == 0)
		return (Value){0};

	char *lower = palloc(written.length);

	for (uint32 i = 0; i < written.length; i++)
		lower[i] = ascii_to_lower(written.data[i]);
	return (Value){.data = lower, .length = written.length};
}

char *
span_describe(const Span *span)
{
	const char *id = span->id.data ? psprintf("span %s", excerpt_quoted(span->id)) : "a span";

	return span->trace_id.data ? psprintf("%s of trace %s", id, excerpt_quoted(span->trace_id))
							   : pstrdup(id);
}
