#include "postgres.h"

#include "utils/builtins.h"

#include "base/containers/name_set.h"
#include "base/text/utf8_name.h"
#include "process/trace/trace_binary.h"

/* Builds the trace anew, so that names which are the same become one. `convert` may be NULL. */
static Trace *
rebuild(Value bytes, NameConverter convert, Budget *budget)
{
	TraceReader reader = {.trace = trace_open(bytes)};
	TraceBuilder builder = {.budget = budget};
	uint32 *numbers = budget_array(budget, uint32, reader.trace.name_count);
	NameSet names;

	name_set_init(&names, budget);
	for (uint32 i = 0; i < reader.trace.name_count; i++)
	{
		Value name = varint_get_name(&reader.trace.names);

		CHECK_FOR_INTERRUPTS();
		numbers[i] = name_set_add(&names, convert ? convert(name) : name);
	}
	trace_builder_expect(&builder, reader.trace.length);
	for (TraceEvent event; trace_read(&reader, &event);)
	{
		event.activity = numbers[event.activity];
		trace_builder_add(&builder, event, name_set_name(&names, event.activity));
	}
	return trace_builder_finish(&builder);
}

bytea *
trace_to_binary(Value stored, Budget *budget)
{
	return utf8_names_differ() ? rebuild(stored, utf8_name_out, budget)
							   : cstring_to_text_with_len(stored.data, (int) stored.length);
}

Trace *
trace_from_binary(Value bytes, Budget *budget)
{
	Trace *trace = rebuild(bytes, utf8_name_in, budget);
	Value sent = value_of_text(utf8_names_differ() ? rebuild(bytes, NULL, budget) : trace);

	/* This finds spare bytes, names that are unused or repeated, and numbers that are too long. */
	if (value_compare_null_last(sent, bytes) != 0)
		bytes_refuse("trace", "Its events would be written in another way.");
	return trace;
}
