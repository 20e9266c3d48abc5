#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "libpq/pqformat.h"
#include "utils/builtins.h"
#include "utils/pg_locale.h"
#include "utils/syscache.h"

#include "engine/cases/trace_summary.h"
#include "engine/source/attribute.h"

#define BYTEWISE "C"

bool
trace_summary_sends_key(Oid type)
{
	static const Oid sent[] = {
		INT2OID, INT4OID, INT8OID,      FLOAT4OID,      FLOAT8OID, NUMERICOID, BOOLOID,   UUIDOID,
		DATEOID, TIMEOID, TIMESTAMPOID, TIMESTAMPTZOID, TEXTOID,   VARCHAROID, BPCHAROID, JSONBOID};

	for (Size i = 0; i < lengthof(sent); i++)
		if (sent[i] == type)
			return true;
	return false;
}

/* C.UTF-8 has no version, since it sorts by code points everywhere. */
const char *
trace_summary_collation(void)
{
	HeapTuple database = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));
	bool is_null;

	if (!HeapTupleIsValid(database))
		elog(ERROR, "cache lookup failed for database %u", MyDatabaseId);

	char provider = ((Form_pg_database) GETSTRUCT(database))->datlocprovider;
	char *locale = TextDatumGetCString(
		SysCacheGetAttr(DATABASEOID, database, Anum_pg_database_datcollate, &is_null));

	ReleaseSysCache(database);
	if (provider != COLLPROVIDER_LIBC)
		return "";
	if (strcmp(locale, "C") == 0 || strcmp(locale, "POSIX") == 0)
		return BYTEWISE;
	if (strncmp(locale, "C.", 2) == 0)
		return locale;

	const char *version = get_collation_actual_version(provider, locale);

	return version ? psprintf("%s %s", locale, version) : "";
}

bool
trace_summary_is_bytewise(Oid collation)
{
	return collation == C_COLLATION_OID ||
		   (collation == DEFAULT_COLLATION_OID && strcmp(trace_summary_collation(), BYTEWISE) == 0);
}

List *
trace_question_attributes(const TraceRequest *request)
{
	List *attributes = list_copy(rule_keys(request->case_rule));

	if (request->activity)
		attributes = lappend(attributes, request->activity);
	if (trace_request_reads_ts(request))
		attributes = lappend(attributes, request->ts);
	return list_concat(list_concat(attributes, request->order_by), request->source->tie_breakers);
}

void
trace_question_write(SummaryRequest *asked, const TraceRequest *request, TupleDesc fields,
					 Size memory)
{
	StringInfo out = &asked->more;

	initStringInfo(out);
	summary_append_number(out, list_length(rule_keys(request->case_rule)));
	summary_append_number(out, request->activity != NULL);
	summary_append_number(out, trace_request_reads_ts(request));
	summary_append_number(out, list_length(request->order_by));
	summary_append_number(out, request->only_ends_matter);
	summary_append_number(out, request->wants_times);
	summary_append_number(out, request->wants_cases);
	summary_append_number(out, (uint32) (memory / 1024));
	for (int i = 0; i < fields->natts; i++)
		summary_append_number(out,
							  trace_summary_is_bytewise(TupleDescAttr(fields, i)->attcollation));
}

/* Numbers the attributes' columns as the aggregate's arguments. */
static Source *
source_of(const EncoderSpec *spec, TupleDesc fields)
{
	Source *source = palloc(sizeof(Source));
	ListCell *cell;

	if (list_length(spec->attributes) > MAX_TRACE_ATTRIBUTES)
		summary_refuse("It has too many attributes.");
	*source = (Source){.columns = palloc(fields->natts * sizeof(SourceColumn)),
					   .column_count = fields->natts};
	for (int i = 0; i < fields->natts; i++)
		source->columns[i] =
			(SourceColumn){list_nth(spec->column_names, i),
						   .is_json = TupleDescAttr(fields, i)->atttypid == JSONBOID};
	foreach(cell, spec->attributes)
	{
		Attribute *attribute = lfirst(cell);

		*attribute = (Attribute){attributes_field_of(spec->columns, attribute), attribute->path,
								 .argument = "source"};
		if (attribute->path != NIL && !source->columns[attribute->column].is_json)
			summary_refuse("A path is in a column that is not JSON.");
	}
	return source;
}

/* Reads how many attributes have the next role, and takes those off the front of the list. */
static List *
take_role(StringInfo in, List **attributes, int most)
{
	uint32 count = summary_get_number(in);

	if (count > (uint32) Min(most, list_length(*attributes)))
		summary_refuse("A role has too many attributes.");

	List *taken = list_truncate(list_copy(*attributes), (int) count);

	*attributes = list_copy_tail(*attributes, (int) count);
	return taken;
}

static Attribute *
take_single_role(StringInfo in, List **attributes)
{
	List *taken = take_role(in, attributes, 1);

	return taken != NIL ? linitial(taken) : NULL;
}

static Rule *
rule_of_keys(const List *keys)
{
	Rule *rule = palloc(sizeof(Rule));
	List *atoms = NIL;
	ListCell *key;

	if (keys == NIL)
		summary_refuse("Its cases have no key.");
	foreach(key, keys)
	{
		AtomicRule *atom = palloc(sizeof(AtomicRule));

		*atom = (AtomicRule){lfirst(key), lfirst(key)};
		atoms = lappend(atoms, atom);
	}
	rule->alternatives = list_make1(atoms);
	return rule;
}

TraceQuestion
trace_question_read(SummaryRequest *asked, TupleDesc fields)
{
	StringInfo in = &asked->more;
	Source *source = source_of(&asked->spec, fields);
	List *attributes = asked->spec.attributes;
	TraceQuestion question = {.request.source = source};
	TraceRequest *request = &question.request;
	ListCell *key;

	request->case_rule = rule_of_keys(take_role(in, &attributes, MAX_TRACE_ATTRIBUTES));
	request->activity = take_single_role(in, &attributes);
	request->ts = take_single_role(in, &attributes);
	request->order_by = take_role(in, &attributes, MAX_TRACE_ATTRIBUTES);
	source->tie_breakers = attributes;
	request->only_ends_matter = summary_get_number(in) != 0;
	request->wants_times = summary_get_number(in) != 0;
	request->wants_cases = summary_get_number(in) != 0;
	question.memory = (Size) summary_get_number(in) * 1024;
	for (int i = 0; i < fields->natts; i++)
		question.is_bytewise[i] = summary_get_number(in) != 0;
	pq_getmsgend(in);
	foreach(key, order_keys_with_ties(source, request->order_by))
		if (!trace_summary_sends_key(
				TupleDescAttr(fields, ((const Attribute *) lfirst(key))->column)->atttypid))
			summary_refuse("It orders events by a type that cannot be sent.");
	return question;
}
