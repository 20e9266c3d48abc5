#include "postgres.h"

#include "libpq/pqformat.h"
#include "utils/fmgrprotos.h"

#include "base/containers/pair_table.h"
#include "base/text/blank.h"
#include "base/text/excerpt.h"
#include "engine/source/source_copy.h"
#include "process/object/link_scan.h"

/* A run ends at either limit, so that its row fits in a block of the batches. */
#define MOST_RUN_LINKS 64
#define MOST_RUN_BYTES 1024

/* Each half of a pair's name is one of these, its text and a zero, which no text holds. */
#define HAS_TEXT '\1'
#define IS_NULL '\2'

/* What a row says of its event. */
typedef struct EventFacts
{
	Value key;
	Value time;
	uint32 activity; /* this process's own number */
	bool is_missing;
} EventFacts;

typedef struct OpenRun
{
	uint32 count; /* 0 if no run is open */
	uint32 activity;
	bool lacks_event;
	uint32 key_length;
	uint32 time_length;
	RowBlock head; /* a row with no key */
	char *text;    /* the key, and then packed, the time and the ids */
	Size text_bytes;
	Size text_capacity;
	Datum *order_datums;
	bool *order_nulls;
	uint32 pairs[MOST_RUN_LINKS];
} OpenRun;

struct LinkScan
{
	TraceScan *heads;
	Fold *fold;
	ValueReader object_id;
	ValueReader *object_type; /* or NULL */
	ValueReader *ts;          /* or NULL */
	bool has_instants;        /* so a run's time is the eight bytes of one */
	uint64 instant;
	uint32 row_key[3];
	NameSet types;
	NameSet activities;
	pairs_hash *pairs; /* from the numbers in those two to that of the fold's name */
	OpenRun run;
};

void
link_request_finish(LinkRequest *request)
{
	List *values = list_make1(request->object_id);

	if (request->object_type)
		values = lappend(values, request->object_type);
	request->events.more_values = request->events.ts ? lappend(values, request->events.ts) : values;
}

void
link_request_write(StringInfo out, const LinkRequest *request)
{
	trace_request_write(out, &request->events);
	source_copy_write_attribute(out, request->object_id);
	source_copy_write_attribute(out, request->object_type);
	pq_sendbyte(out, request->wants_identities);
}

LinkRequest
link_request_read(StringInfo in, const Source *source)
{
	LinkRequest request = {.events = trace_request_read(in, source)};

	request.object_id = source_copy_read_attribute(in);
	request.object_type = source_copy_read_attribute(in);
	request.wants_identities = pq_getmsgbyte(in);
	link_request_finish(&request);
	return request;
}

static uint32 *
pairs_of(const KeyedRow *row, int *count)
{
	LinkRun run = link_run_open(row);

	*count = (int) run.count;
	return unconstify(uint32 *, run.pairs);
}

static ValueReader *
begin_reader(const Fold *fold, const Attribute *attribute, const List *fields)
{
	ValueReader *reader = attribute ? budget_alloc(fold->budget, sizeof(ValueReader)) : NULL;

	if (reader)
		value_reader_init(reader, attribute, fields, fold->plan->fields, fold->budget);
	return reader;
}

LinkScan *
link_scan_begin(Fold *fold, const LinkRequest *request)
{
	List *fields = trace_scan_fields(&request->events);
	LinkScan *scan = budget_alloc(fold->budget, sizeof(LinkScan));
	TraceScan *heads = trace_scan_begin(fold, &request->events);

	*scan =
		(LinkScan){.heads = heads,
				   .fold = fold,
				   .object_type = begin_reader(fold, request->object_type, fields),
				   .ts = begin_reader(fold, request->events.ts, fields),
				   .pairs = pair_table_create(fold->budget),
				   .run = {.order_datums = budget_array(fold->budget, Datum, heads->keys->count),
						   .order_nulls = budget_array(fold->budget, bool, heads->keys->count)}};
	value_reader_init(&scan->object_id, request->object_id, fields, fold->plan->fields,
					  fold->budget);
	scan->has_instants = scan->ts && instant_is_type(scan->ts->type.base_type);
	name_set_init(&scan->types, fold->budget);
	name_set_init(&scan->activities, fold->budget);
	fold->names_of_row = pairs_of;
	if (request->wants_identities)
	{
		heads->identity_offset = heads->body_bytes;
		heads->body_bytes += sizeof(uint64);
	}
	return scan;
}

const TraceScan *
link_scan_heads(const LinkScan *scan)
{
	return scan->heads;
}

void
link_scan_end_run(void *state)
{
	LinkScan *scan = state;
	OpenRun *run = &scan->run;

	if (run->count == 0)
		return;

	const KeyedRow *head = (const KeyedRow *) run->head.data;
	Size head_bytes = keyed_row_body_bytes(head);
	Size pair_bytes = run->count * sizeof(uint32);
	Size text_bytes = run->text_bytes - run->key_length;
	Size bytes = ROW_ALIGN(head_bytes + pair_bytes + text_bytes);
	KeyedRow *row =
		batches_add(scan->fold->batches, (Value){.data = run->text, .length = run->key_length},
					bytes + sizeof(LinkRunEnd), head->number);
	char *body = keyed_row_body(row);

	memset(body + bytes - sizeof(uint64), 0, sizeof(uint64));
	memcpy(body, keyed_row_body(head), head_bytes);
	memcpy(body + head_bytes, run->pairs, pair_bytes);
	memcpy(body + head_bytes + pair_bytes, run->text + run->key_length, text_bytes);
	*(LinkRunEnd *) (body + bytes) =
		(LinkRunEnd){(uint32) head_bytes, (uint16) run->count, run->lacks_event};
	run->count = 0;
}

static pg_attribute_always_inline Value
read_or_null(ValueReader *reader, const TupleTableSlot *slot, Scratch *scratch)
{
	Value value;

	return reader && value_reader_read(reader, slot, scratch, &value) ? value : (Value){0};
}

static inline Value
read_time(LinkScan *scan, const TupleTableSlot *slot)
{
	if (scan->ts == NULL || slot->tts_isnull[scan->ts->field])
		return value_of_string("");
	if (scan->has_instants)
	{
		scan->instant = instant_of(slot->tts_values[scan->ts->field], scan->ts->type.base_type);
		return (Value){.data = (const char *) &scan->instant, .length = sizeof(scan->instant)};
	}

	Value written = read_or_null(scan->ts, slot, &scan->heads->scratch);

	return written.data ? blank_trim(written) : value_of_string("");
}

/*
 * A row with no event's id gets a key of 12 bytes that begins with a zero. No id can equal that,
 * since no text holds a zero and an integer has 8 bytes.
 */
static inline void
read_event_key(LinkScan *scan, TupleTableSlot *slot, EventFacts *facts)
{
	CaseKey *event = scan->heads->case_key;

	if (likely(event->part_count > 0 &&
			   case_key_read(event, slot, &scan->heads->scratch, &facts->key)))
		return;
	scan->row_key[1] = scan->fold->batches->run;
	scan->row_key[2] = (uint32) scan->fold->run_rows;
	facts->key = (Value){.data = (const char *) scan->row_key, .length = sizeof(scan->row_key)};
	facts->is_missing = event->part_count > 0;
}

/* Keys of the order that are no integers are not compared, so each such link is a run. */
static inline bool
continues_run(const LinkScan *scan, const TupleTableSlot *slot, const EventFacts *facts)
{
	const OpenRun *run = &scan->run;
	const RowKeys *keys = scan->heads->keys;

	if (run->count == 0 || run->count == MOST_RUN_LINKS || run->text_bytes > MOST_RUN_BYTES ||
		!keys->are_integers || facts->activity != run->activity ||
		facts->key.length != run->key_length || facts->time.length != run->time_length)
		return false;
	for (int i = 0; i < keys->count; i++)
		if (slot->tts_isnull[keys->keys[i].field] != run->order_nulls[i] ||
			(!run->order_nulls[i] && slot->tts_values[keys->keys[i].field] != run->order_datums[i]))
			return false;

	Value time;

	(void) value_unpack(run->text + run->key_length, &time);
	return memcmp(facts->key.data, run->text, run->key_length) == 0 &&
		   memcmp(facts->time.data, time.data, time.length) == 0;
}

static inline void
append_text(LinkScan *scan, Value value)
{
	OpenRun *run = &scan->run;

	budget_reserve(scan->fold->budget, run->text, run->text_capacity,
				   run->text_bytes + value_packed_size(value));
	run->text_bytes = value_pack(run->text + run->text_bytes, value) - run->text;
}

static void
begin_run(LinkScan *scan, const TupleTableSlot *slot, const EventFacts *facts)
{
	OpenRun *run = &scan->run;
	const RowKeys *keys = scan->heads->keys;
	TimestampTz time;
	Size size = keyed_row_size(trace_scan_read(scan->heads, slot, &time), (Value){0});

	row_block_clear(&run->head);

	KeyedRow *head = keyed_row_begin(row_block_append(&run->head, scan->fold->budget, size), size,
									 (Value){0}, scan->fold->run_rows);

	trace_scan_write(scan->heads, slot, time, head);
	if (scan->heads->identity_offset > 0)
		*trace_scan_identity(scan->heads, head) = 0;
	for (int i = 0; i < keys->count; i++)
	{
		run->order_datums[i] = slot->tts_values[keys->keys[i].field];
		run->order_nulls[i] = slot->tts_isnull[keys->keys[i].field];
	}
	run->activity = facts->activity;
	run->lacks_event = facts->is_missing;
	run->text_bytes = run->key_length = facts->key.length;
	run->time_length = facts->time.length;
	budget_reserve(scan->fold->budget, run->text, run->text_capacity, run->text_bytes + 1);
	memcpy(run->text, facts->key.data, facts->key.length);
	append_text(scan, facts->time);
}

static char *
write_half(char *to, Value half)
{
	*to++ = half.data ? HAS_TEXT : IS_NULL;
	if (half.data)
		memcpy(to, half.data, half.length);
	to[half.length] = '\0';
	return to + half.length + 1;
}

static const char *
read_half(const char *from, Value *half)
{
	*half = value_of_string(*from == HAS_TEXT ? from + 1 : NULL);
	return from + half->length + 2;
}

void
link_pair_split(Value name, Value *type, Value *activity)
{
	(void) read_half(read_half(name.data, type), activity);
}

static pg_noinline uint32
add_pair(LinkScan *scan, uint32 type_number, uint32 activity_number)
{
	Value type = name_set_name(&scan->types, type_number);
	Value activity = name_set_name(&scan->activities, activity_number);
	char *name = scratch_alloc(&scan->heads->scratch, (Size) type.length + activity.length + 4);
	const char *end = write_half(write_half(name, type), activity);
	bool is_known;

	return pairs_insert(scan->pairs, pair_key(type_number, activity_number), &is_known)->value =
			   fold_name(scan->fold, (Value){.data = name, .length = (uint32) (end - name)});
}

/* The keys and the time of a row with no object are read too, as those of a row in no case are. */
bool
link_scan_add_row(TupleTableSlot *slot, void *state)
{
	LinkScan *scan = state;
	Scratch *scratch = &scan->heads->scratch;

	slot_getsomeattrs(slot, scan->heads->field_count);
	scratch_reset(scratch);

	Value id = read_or_null(&scan->object_id, slot, scratch);

	if (unlikely(value_is_blank(id)))
	{
		link_scan_end_run(scan);
		(void) trace_scan_read(scan->heads, slot, &(TimestampTz){0});
		return true;
	}

	uint32 type = name_set_add(&scan->types, read_or_null(scan->object_type, slot, scratch));
	EventFacts facts = {.time = read_time(scan, slot),
						.activity = name_set_add(
							&scan->activities, read_or_null(scan->heads->activity, slot, scratch))};
	const PairEntry *pair = pairs_lookup(scan->pairs, pair_key(type, facts.activity));

	read_event_key(scan, slot, &facts);
	if (!continues_run(scan, slot, &facts))
	{
		link_scan_end_run(scan);
		begin_run(scan, slot, &facts);
	}
	scan->run.pairs[scan->run.count++] =
		likely(pair) ? pair->value : add_pair(scan, type, facts.activity);
	append_text(scan, id);
	return true;
}

bool
link_scan_settle(const LinkScan *scan, const Fold *fold, bool is_reported, RowComparison *order)
{
	List *readers = list_make1(unconstify(ValueReader *, &scan->object_id));

	case_key_note_left_out(&(CaseKey){0},
						   scan->object_type ? lappend(readers, scan->object_type) : readers, fold,
						   is_reported);
	return trace_scan_settle(scan->heads, fold, is_reported, order);
}

bool
link_times_are_same(LinkScan *scan, Value a, Value b)
{
	Scratch *scratch = &scan->heads->scratch;
	Moment moments[2];
	NumberFit fits[2];

	if (value_compare(a, b) == 0)
		return true;
	if (scan->has_instants)
		return false;
	scratch_reset(scratch);

	TimeKind kind = time_from_text(a, scratch, &moments[0], &fits[0]);

	return kind != TIME_NONE && kind == time_from_text(b, scratch, &moments[1], &fits[1]) &&
		   (kind == TIME_INSTANT || (fits[0] == NUMBER_FITS && fits[1] == NUMBER_FITS)) &&
		   moment_compare(moments[0], moments[1]) == 0;
}

char *
link_time_text(const LinkScan *scan, Value time)
{
	if (time.length == 0)
		return excerpt_quoted((Value){0});
	if (!scan->has_instants)
		return excerpt_quoted(time);

	/* A date or a timestamp has no zone, and its instant is that reading of the clock in UTC. */
	return psprintf(
		"\"%s\"", DatumGetCString(DirectFunctionCall1(
					  scan->ts->type.base_type == TIMESTAMPTZOID ? timestamptz_out : timestamp_out,
					  Int64GetDatum((int64) load_word(time.data)))));
}
