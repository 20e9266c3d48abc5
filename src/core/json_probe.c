#include "postgres.h"

#include "miscadmin.h"
#include "utils/jsonb.h"
#include "utils/memutils.h"

#include "core/attribute.h"
#include "core/json_probe.h"
#include "core/reader.h"

/* So many objects give their keys to the list in an error. */
#define SAMPLED_OBJECTS 1000

typedef struct PathSearch
{
	Attribute *attribute;
	int field;
	bool saw_document;
	bool found;
	List *other_cases[2]; /* up to two different paths that match when case is ignored */
	int deepest;          /* how many of the path's keys were ever matched, short of all */
	int sampled;
	List *neighbours; /* attribute names that there are at that depth */
} PathSearch;

typedef struct Probe
{
	const Source *source;
	List *searches;
	MemoryContext lasting;
	MemoryContext per_row;
} Probe;

static bool
has_exact_path(JsonbContainer *container, const List *path)
{
	JsonbValue value = {.type = jbvBinary, .val.binary.data = container};
	ListCell *key;

	foreach(key, path)
		if (value.type != jbvBinary || !JsonContainerIsObject(value.val.binary.data) ||
			!getKeyJsonValueFromContainer(value.val.binary.data, lfirst(key),
										  (int) strlen(lfirst(key)), &value))
			return false;
	return true;
}

static List *
path_through(const List *prefix, const JsonbValue *key)
{
	List *path = NIL;
	ListCell *part;

	foreach(part, prefix)
		path = lappend(path, pstrdup(lfirst(part)));
	return lappend(path, pnstrdup(key->val.string.val, key->val.string.len));
}

static char *
path_name(const Probe *probe, const PathSearch *search, List *path)
{
	return attribute_name(probe->source,
						  &(Attribute){.column = search->attribute->column, .path = path});
}

static void
note_neighbour(const Probe *probe, PathSearch *search, const List *prefix, const JsonbValue *key)
{
	char *name = path_name(probe, search, path_through(prefix, key));
	ListCell *known;

	foreach(known, search->neighbours)
		if (strcmp(lfirst(known), name) == 0)
			return;
	MemoryContextSwitchTo(probe->lasting);
	search->neighbours = lappend(search->neighbours, pstrdup(name));
	MemoryContextSwitchTo(probe->per_row);
}

static void
note_other_case(const Probe *probe, PathSearch *search, const List *prefix, const JsonbValue *key)
{
	List **vacant = &search->other_cases[search->other_cases[0] != NIL];

	if (*vacant != NIL || attribute_compare(&(Attribute){.path = search->other_cases[0]},
											&(Attribute){.path = path_through(prefix, key)}) == 0)
		return;
	MemoryContextSwitchTo(probe->lasting);
	*vacant = path_through(prefix, key);
	MemoryContextSwitchTo(probe->per_row);
}

static void
search_ignoring_case(const Probe *probe, PathSearch *search, JsonbContainer *object,
					 const List *prefix)
{
	const List *path = search->attribute->path;
	int depth = list_length(prefix);
	JsonbValue key;
	JsonbValue value;

	check_stack_depth();
	if (!JsonContainerIsObject(object))
		return;
	if (depth > search->deepest)
	{
		search->deepest = depth;
		search->sampled = 0;
		search->neighbours = NIL;
	}

	bool is_sampled = depth == search->deepest && search->sampled < SAMPLED_OBJECTS;
	JsonbIterator *iterator = JsonbIteratorInit(object);

	search->sampled += is_sampled;
	(void) JsonbIteratorNext(&iterator, &key, true);
	while (JsonbIteratorNext(&iterator, &key, true) == WJB_KEY)
	{
		CHECK_FOR_INTERRUPTS();
		(void) JsonbIteratorNext(&iterator, &value, true);
		if (is_sampled && depth == search->deepest &&
			list_length(search->neighbours) <= MAX_LISTED_NAMES)
			note_neighbour(probe, search, prefix, &key);
		if (!names_match_ignoring_case(key.val.string.val, key.val.string.len,
									   list_nth(path, depth)))
			continue;
		if (depth + 1 == list_length(path))
			note_other_case(probe, search, prefix, &key);
		else if (value.type == jbvBinary)
			search_ignoring_case(probe, search, value.val.binary.data, path_through(prefix, &key));
	}
}

static bool
probe_row(TupleTableSlot *row, void *state)
{
	Probe *probe = state;
	bool some_missing = false;
	ListCell *cell;

	slot_getallattrs(row);
	MemoryContextSwitchTo(probe->per_row);
	foreach(cell, probe->searches)
	{
		PathSearch *search = lfirst(cell);

		if (!search->found && !row->tts_isnull[search->field])
		{
			Jsonb *document = DatumGetJsonbP(row->tts_values[search->field]);

			search->saw_document = true;
			search->found = has_exact_path(&document->root, search->attribute->path);
			if (!search->found)
				search_ignoring_case(probe, search, &document->root, NIL);
			MemoryContextReset(probe->per_row);
		}
		some_missing |= !search->found;
	}
	MemoryContextSwitchTo(probe->lasting);
	return some_missing;
}

static void
settle(const Probe *probe, const PathSearch *search)
{
	Attribute *attribute = search->attribute;

	if (search->found || !search->saw_document)
		return;

	char *name = attribute_name(probe->source, attribute);

	if (search->other_cases[0] == NIL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("attribute \"%s\" in %s does not exist", name, attribute->argument),
				search->neighbours == NIL
					? errdetail("No document has that path.")
					: errdetail("No document has that path. The nearest are: %s.",
								names_for_message(search->neighbours)),
				errhint("attribute_profile() lists every path."));
	if (search->other_cases[1] != NIL)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
				errmsg("attribute \"%s\" in %s is ambiguous", name, attribute->argument),
				errdetail("It matches both \"%s\" and \"%s\" when case is ignored.",
						  path_name(probe, search, search->other_cases[0]),
						  path_name(probe, search, search->other_cases[1])),
				errhint("Write the name in its exact case."));
	attribute->path = search->other_cases[0];
}

void
json_probe(const Source *source, const List *attributes)
{
	Probe probe = {.source = source, .lasting = CurrentMemoryContext};
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, attributes)
		if (((Attribute *) lfirst(cell))->path != NIL)
		{
			PathSearch *search = palloc0(sizeof(PathSearch));

			search->attribute = lfirst(cell);
			probe.searches = lappend(probe.searches, search);
			columns = lappend(columns, search->attribute);
		}
	if (probe.searches == NIL)
		return;
	columns = attributes_whole_columns(columns);
	foreach(cell, probe.searches)
	{
		PathSearch *search = lfirst(cell);

		search->field = attributes_field_of(columns, search->attribute);
	}

	probe.per_row =
		AllocSetContextCreate(CurrentMemoryContext, "eventmine probe", ALLOCSET_DEFAULT_SIZES);
	reader_run(source_plan(source, columns), probe_row, &probe);
	MemoryContextDelete(probe.per_row);
	foreach(cell, probe.searches)
		settle(&probe, lfirst(cell));
}
