#include "postgres.h"

#include "libpq/pqformat.h"

#include "correlate/log/event_labels.h"
#include "correlate/log/log_spec.h"
#include "engine/exec/shards.h"
#include "engine/source/json_probe.h"
#include "engine/source/order_key.h"
#include "engine/source/source_copy.h"
#include "engine/source/value_reader.h"

LogSpec
log_spec(const EncodedLogRequest *request, SourcePlan **plan, Progress *progress)
{
	const Source *source = request->source;
	List *order_by =
		request->order_by || !request->ts ? request->order_by : list_make1(request->ts);
	LogSpec spec = {.keys = request->ignores_order ? NIL : order_keys_with_ties(source, order_by),
					.ts_place = order_place_of(order_by, request->ts),
					.wants_kinds = !request->ignores_kinds,
					.wants_samples = request->wants_samples,
					.wants_sort_keys = request->wants_sort_keys};
	List *roles = request->event_id ? lappend(list_copy(spec.keys), request->event_id) : spec.keys;
	List *fields = fields_for(request->attributes, roles);
	List *columns = fields_whole_columns(fields);
	ListCell *cell;

	Assert(request->ts == NULL || (spec.ts_place != NOT_IN_ORDER && !request->ignores_order));
	Assert(!request->may_summarize || roles == NIL);
	Assert(!request->has_elements || (roles == NIL && !request->may_summarize));
	json_probe(source, list_concat_copy(request->attributes, roles), NULL, progress);
	*plan = source_plan(source, fields, NULL);
	foreach(cell, spec.keys)
		spec.key_fields = lappend_int(spec.key_fields, field_of_role(fields, lfirst(cell)));
	spec.encoding = encoder_spec(source, columns, request->attributes, request->null_values, true);
	spec.encoding.has_elements = request->has_elements;
	spec.label_field =
		request->event_id ? field_of_role(fields, request->event_id) : NO_LABEL_FIELD;
	spec.wants_ranks = request->wants_ties && !(*plan)->has_order;
	spec.shards = request->may_summarize ? shards_find(source, columns) : NIL;
	return spec;
}

void
log_spec_write(const LogSpec *spec, StringInfo out)
{
	ListCell *field;

	pq_sendbytes(out, (const char *) spec, sizeof(LogSpec));
	encoder_spec_write(&spec->encoding, out);
	source_copy_write_attributes(out, spec->keys);
	foreach(field, spec->key_fields)
		pq_sendint32(out, lfirst_int(field));
}

/* The struct comes as it is, and then what its pointers stand for. */
LogSpec
log_spec_read(StringInfo in)
{
	LogSpec spec;

	pq_copymsgbytes(in, (char *) &spec, sizeof(LogSpec));

	bool has_elements = spec.encoding.has_elements;

	spec.encoding = encoder_spec_read(in);
	spec.encoding.has_elements = has_elements;
	spec.keys = source_copy_read_attributes(in);
	spec.key_fields = spec.shards = NIL;
	for (int i = 0; i < list_length(spec.keys); i++)
		spec.key_fields = lappend_int(spec.key_fields, (int) pq_getmsgint(in, 4));
	return spec;
}
