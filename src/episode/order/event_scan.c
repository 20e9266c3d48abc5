#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/text/blank.h"
#include "base/text/excerpt.h"
#include "engine/source/attribute.h"
#include "engine/source/json_probe.h"
#include "engine/source/source_copy.h"
#include "episode/order/event_scan.h"

#define SCRATCH_BYTES 4096

#define ROLE_ATTRIBUTES(roles)                                                                     \
	{                                                                                              \
		&(roles)->activity, &(roles)->origin, &(roles)->seq, &(roles)->ts, &(roles)->sent,         \
			&(roles)->received, &(roles)->clock                                                    \
	}

void
roles_write(StringInfo out, const Roles *roles)
{
	Attribute *const *attributes[] = ROLE_ATTRIBUTES(roles);

	for (Size i = 0; i < lengthof(attributes); i++)
		source_copy_write_attribute(out, *attributes[i]);
	source_copy_write_string(out, roles->time_user);
	case_key_write_rule(out, roles->case_rule ? roles->case_rule : &(Rule){NIL});
}

Roles
roles_read(StringInfo in, const Source *source)
{
	Roles roles = {.source = unconstify(Source *, source)};
	Attribute **attributes[] = ROLE_ATTRIBUTES(&roles);

	for (Size i = 0; i < lengthof(attributes); i++)
		*attributes[i] = source_copy_read_attribute(in);
	roles.time_user = source_copy_read_string(in);

	Rule *rule = case_key_read_rule(in);

	roles.case_rule = rule->alternatives != NIL ? rule : NULL;
	return roles;
}

static List *
append_given(List *attributes, Attribute *role)
{
	return role ? lappend(attributes, role) : attributes;
}

/* The cases of a rule that is not made of keys are numbered by their first events. */
static List *
order_keys_of(const Roles *roles)
{
	if (roles->seq && !(roles->case_rule && case_key_needs_all_rows(roles->case_rule)))
		return NIL;
	return order_keys_with_ties(roles->source, append_given(NIL, roles->ts));
}

static List *
named_roles(const Roles *roles)
{
	List *named = append_given(append_given(NIL, roles->sent), roles->received);

	if (roles->case_rule)
		named = list_concat(named, rule_attributes(roles->case_rule));
	return append_given(append_given(named, roles->activity), roles->origin);
}

static List *
typed_roles(const Roles *roles)
{
	return append_given(append_given(append_given(order_keys_of(roles), roles->seq), roles->clock),
						roles->ts);
}

SourcePlan *
event_scan_plan(const Roles *roles, Progress *progress)
{
	json_probe(roles->source, list_concat(named_roles(roles), typed_roles(roles)), NULL, progress);
	return source_plan(roles->source, fields_for(named_roles(roles), typed_roles(roles)), NULL);
}

static Oid
type_of_field(const EventScan *scan, int field)
{
	return TupleDescAttr(scan->fold->plan->fields, field)->atttypid;
}

static ValueReader *
begin_named(const EventScan *scan, const Attribute *role, const List *fields)
{
	if (role == NULL)
		return NULL;

	ValueReader *reader = budget_alloc(scan->fold->budget, sizeof(ValueReader));

	value_reader_init(reader, role, fields, scan->fold->plan->fields, scan->fold->budget);
	return reader;
}

static TypedField *
begin_typed(const EventScan *scan, const Attribute *role, const List *fields)
{
	if (role == NULL)
		return NULL;

	TypedField *field = budget_alloc(scan->fold->budget, sizeof(TypedField));

	field->number = field_of_role(fields, role);
	canonical_type_init(&field->type, type_of_field(scan, field->number),
						scan->fold->budget->context);
	return field;
}

static void
begin_keys(EventScan *scan, const List *fields)
{
	const Fold *fold = scan->fold;
	List *attributes = order_keys_of(scan->roles);
	List *numbers = NIL;
	ListCell *attribute;

	foreach(attribute, attributes)
		numbers = lappend_int(numbers, field_of_role(fields, lfirst(attribute)));
	scan->is_ordered_by_ts = scan->roles->ts && !scan->roles->seq;
	scan->keys = row_keys_create(order_keys_begin(fold->source, attributes,
												  scan->is_ordered_by_ts ? 0 : NOT_IN_ORDER,
												  fold->plan->fields, numbers, fold->budget),
								 list_length(attributes), fold->budget);
}

static void
begin_time(EventScan *scan, const List *fields)
{
	const Roles *roles = scan->roles;
	TimeReader *time = scan->time = budget_alloc(scan->fold->budget, sizeof(TimeReader));

	scan->time_field = field_of_role(fields, roles->ts);

	Oid type = type_of_field(scan, scan->time_field);

	time_reader_init(time, roles->source, roles->ts, type, scan->fold->budget);
	time->refuses_text = roles->time_user != NULL;
	time->measurer = roles->time_user ? roles->time_user : "mining";
	if (roles->time_user && !time->is_written && time->kind == TIME_NONE)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("%s needs a time or a number, but ts is of type %s", roles->time_user,
					   format_type_be(type)),
				errhint("Cast it in a source query, name another column as ts, or pass ts => '' if "
						"no time is needed."));
	type = time->type.base_type;

	bool is_whole = instant_is_type(type) || type == INT2OID || type == INT4OID || type == INT8OID;

	/* The key of a date counts days, and not microseconds. */
	if (is_whole && type != DATEOID && scan->is_ordered_by_ts &&
		scan->keys->keys[0].integer_bytes > 0)
		scan->time_words = 0;
	else
		scan->time_words = is_whole ? 1 : 2;
}

static void
check_clock_type(const EventScan *scan)
{
	Oid type = scan->clock->type.base_type;

	if (type != JSONBOID && type != TEXTOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("clock must be JSON, but it is of type %s", format_type_be(type)),
				errhint("If \"%s\" is not a vector clock, pass clock => ''.",
						attribute_name(scan->roles->source, scan->roles->clock)));
}

/* As one id, or as a null, a list would match nothing, and the order would silently lack it. */
static void
refuse_list(PackedRole role)
{
	const char *name = role == PACKED_SENT ? "sent" : "received";

	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s must be the id of one message, not an array or a JSON object", name),
			errhint("Give each message a row of its own, with a null activity in all but one, or "
					"give a clock. If it is one id in several parts, cast it to text. To ignore "
					"the column, pass %s => ''.",
					name));
}

static void
lay_out_body(EventScan *scan)
{
	const Roles *roles = scan->roles;

	scan->has_marks = roles->origin || roles->seq || roles->clock;
	scan->has_packed = roles->origin || roles->sent || roles->received || roles->clock;
	scan->activity_offset = scan->keys->spare_offset;
	scan->marks_offset = scan->keys->count > 0 ? scan->keys->fixed_bytes : sizeof(uint32);
	scan->seq_offset = ROW_ALIGN(scan->marks_offset + (scan->has_marks ? sizeof(EventMarks) : 0));
	scan->packed_offset = scan->seq_offset + (roles->seq ? sizeof(int64) : 0);
	scan->time_offset = scan->time_words > 0 ? scan->packed_offset : 0;
	scan->packed_offset += scan->time_words * sizeof(int64);
	scan->fold->names_per_row = 1;
	scan->fold->names_offset = scan->activity_offset;
}

/*
 * A process that shares the scan knows neither the number of its row, nor whether another has met
 * an earlier fault. So it turns the fault into a shortage, as workers_give_up() would raise it, and
 * the leader then meets the first fault alone.
 */
static void
place_error(void *state)
{
	const EventScan *scan = state;

	if (scan->is_shared && ERRCODE_TO_CATEGORY(geterrcode()) == ERRCODE_DATA_EXCEPTION)
		(void) errcode(ERRCODE_INSUFFICIENT_RESOURCES);
	else if (!scan->is_shared && scan->names_the_row)
		errcontext("row %u of the source", scan->rows_read);
}

static inline void
push_context(EventScan *scan)
{
	scan->names_the_row = false;
	scan->context.previous = error_context_stack;
	error_context_stack = &scan->context;
}

EventScan *
event_scan_begin(Fold *fold, const Roles *roles)
{
	List *fields = fields_for(named_roles(roles), typed_roles(roles));
	EventScan *scan = budget_alloc(fold->budget, sizeof(EventScan));

	*scan = (EventScan){.roles = roles,
						.fold = fold,
						.has_order = fold->plan->has_order,
						.field_count = list_length(fields),
						.is_shared = fold->workers->processes > 1,
						.context = {.callback = place_error, .arg = scan}};
	scratch_init(&scan->scratch, fold->budget, SCRATCH_BYTES);
	begin_keys(scan, fields);
	scan->seq = begin_typed(scan, roles->seq, fields);
	scan->clock = begin_typed(scan, roles->clock, fields);
	if (roles->ts)
		begin_time(scan, fields);
	if (roles->clock)
		check_clock_type(scan);
	scan->case_key = roles->case_rule ? case_key_begin(fold, roles->case_rule, fields)
									  : budget_alloc0(fold->budget, sizeof(CaseKey));
	scan->activity = begin_named(scan, roles->activity, fields);
	scan->packed[PACKED_ORIGIN] = begin_named(scan, roles->origin, fields);
	scan->packed[PACKED_SENT] = begin_named(scan, roles->sent, fields);
	scan->packed[PACKED_RECEIVED] = begin_named(scan, roles->received, fields);
	for (PackedRole role = PACKED_SENT; role <= PACKED_RECEIVED; role++)
		if (scan->packed[role] && type_is_array(scan->packed[role]->type.base_type))
			refuse_list(role);
	lay_out_body(scan);
	return scan;
}

/* Returns false for a null. */
static inline bool
read_seq(EventScan *scan, const TupleTableSlot *slot, int64 *seq)
{
	Datum datum = slot->tts_values[scan->seq->number];
	Oid type = scan->seq->type.base_type;
	Value written;

	if (slot->tts_isnull[scan->seq->number])
		return false;
	if (type == INT4OID || type == INT8OID)
	{
		*seq = type == INT4OID ? DatumGetInt32(datum) : DatumGetInt64(datum);
		return true;
	}
	if (!canonical_value(&scan->seq->type, datum, &scan->scratch, &written))
		return false;
	if (!read_whole_number(written, seq))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("seq must be a whole number, not %s", excerpt_quoted(written)),
				errhint("With seq => '', the events of an origin are ordered by ts."));
	return true;
}

static inline Moment
read_time(EventScan *scan, const TupleTableSlot *slot)
{
	Moment time;

	if (slot->tts_isnull[scan->time_field] ||
		!time_read(scan->time, slot->tts_values[scan->time_field], &time))
		return NO_MOMENT;
	return time;
}

static void
pack_clock_entry(Value origin, int64 seq, void *state)
{
	EventScan *scan = state;
	Size bytes = scan->entry_bytes + value_packed_size(origin) + sizeof(seq);

	budget_reserve(scan->fold->budget, scan->entries, scan->entry_capacity, bytes);
	memcpy(value_pack(scan->entries + scan->entry_bytes, origin), &seq, sizeof(seq));
	scan->entry_bytes = bytes;
	scan->entry_count++;
}

static void
read_clock(EventScan *scan, const TupleTableSlot *slot)
{
	scan->entry_bytes = 0;
	scan->entry_count = 0;
	if (slot->tts_isnull[scan->clock->number])
		return;

	MemoryContext caller = MemoryContextSwitchTo(scan->scratch.context);
	Datum clock = slot->tts_values[scan->clock->number];
	bool is_text = scan->clock->type.base_type == TEXTOID;

	if (!is_text || !value_is_blank(value_of_text(DatumGetTextPP(clock))))
		read_vector_clock(canonical_jsonb(clock, is_text ? JSONOID : JSONBOID), &scan->scratch,
						  pack_clock_entry, scan);
	MemoryContextSwitchTo(caller);
}

/* Returns the bytes that the values and the clock take, without padding. */
static inline Size
read_packed(EventScan *scan, const TupleTableSlot *slot, Value *values, EventMarks *marks)
{
	Size bytes = scan->entry_bytes;

	for (int role = 0; role < PACKED_ROLES; role++)
	{
		if (scan->packed[role] == NULL)
			continue;

		bool is_there = value_reader_read(scan->packed[role], slot, &scan->scratch, &values[role]);

		if (role == PACKED_ORIGIN)
			marks->lacks_position |= !is_there;
		else if (unlikely(scan->packed[role]->has_left_out))
			refuse_list(role);
		if (!is_there || (role != PACKED_ORIGIN && value_is_blank(values[role])))
			values[role] = value_of_string("");
		bytes += value_packed_size(values[role]);
	}
	return bytes;
}

static inline void
write_packed(const EventScan *scan, const Value *values, char *next, Size bytes)
{
	if (bytes > 0)
		memset(next + bytes - sizeof(uint64), 0, sizeof(uint64));
	for (int role = 0; role < PACKED_ROLES; role++)
		if (scan->packed[role])
			next = value_pack(next, values[role]);
	if (scan->entry_bytes > 0)
		memcpy(next, scan->entries, scan->entry_bytes);
}

bool
event_scan_add_row(TupleTableSlot *slot, void *state)
{
	EventScan *scan = state;
	Value key = value_of_string("");
	Value activity;
	Value values[PACKED_ROLES] = {0};
	int64 seq = 0;

	slot_getsomeattrs(slot, scan->field_count);
	scratch_reset(&scan->scratch);
	scan->rows_read++;
	push_context(scan);

	Size key_bytes = row_keys_read(scan->keys, slot);

	scan->names_the_row = true;

	EventMarks marks = {.lacks_position = scan->seq && !read_seq(scan, slot, &seq)};
	Moment time = scan->time_words > 0 ? read_time(scan, slot) : NO_MOMENT;

	if (scan->clock)
		read_clock(scan, slot);
	marks.clock_entries = scan->entry_count;

	Size packed_bytes = scan->has_packed ? ROW_ALIGN(read_packed(scan, slot, values, &marks)) : 0;

	error_context_stack = scan->context.previous;
	if (scan->activity == NULL ||
		!value_reader_read(scan->activity, slot, &scan->scratch, &activity))
		activity = (Value){0};
	if (scan->roles->case_rule && !case_key_read(scan->case_key, slot, &scan->scratch, &key))
		return true;

	uint32 name = fold_name(scan->fold, activity);
	KeyedRow *event = fold_add(scan->fold, key, scan->packed_offset + packed_bytes + key_bytes);
	char *body = keyed_row_body(event);

	*(uint64 *) (body + scan->seq_offset - sizeof(uint64)) = 0;
	if (scan->keys->count > 0)
		row_keys_write(scan->keys, slot, event, scan->packed_offset + packed_bytes);
	*(uint32 *) (body + scan->activity_offset) = name;
	if (scan->has_marks)
		*(EventMarks *) (body + scan->marks_offset) = marks;
	if (scan->seq)
		*(int64 *) (body + scan->seq_offset) = seq;
	if (scan->time_words == 1)
		*(int64 *) (body + scan->time_offset) = time.whole;
	else if (scan->time_words == 2)
		*(Moment *) (body + scan->time_offset) = time;
	if (scan->has_packed)
		write_packed(scan, values, body + scan->packed_offset, packed_bytes);
	return true;
}

RowShape
event_scan_settle(EventScan *scan, const Fold *fold, bool is_reported, RowComparison *order)
{
	const Roles *roles = scan->roles;
	TimeReader *time = scan->time;
	List *readers = scan->activity ? list_make1(scan->activity) : NIL;
	RowShape shape = {.has_origins = roles->origin != NULL,
					  .has_seq = roles->seq != NULL,
					  .has_cases = roles->case_rule != NULL};

	if (scan->packed[PACKED_ORIGIN])
		readers = lappend(readers, scan->packed[PACKED_ORIGIN]);
	scan->is_shared = fold->workers->processes > 1;
	push_context(scan);
	if (time && time->is_written)
		row_keys_settle_time(time, fold->workers);
	*order = row_keys_settle(scan->keys, fold->workers);
	error_context_stack = scan->context.previous;
	case_key_note_left_out(scan->case_key, readers, fold, is_reported);

	/* Text that has no value could be of either kind. As times, it suits every length. */
	if (time)
		shape.time_kind = time->is_written && !time->has_value ? TIME_INSTANT : time->kind;
	return shape;
}
