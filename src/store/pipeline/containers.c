#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "base/containers/name_set.h"
#include "base/table/query.h"
#include "store/pipeline/containers.h"

struct Containers
{
	const char *log;
	Budget *budget;
	MemoryContext per_row;
	Arena arena;
	NameSet ids[CLASS_COUNT];
	XesNode **nodes[CLASS_COUNT];
	Size capacities[CLASS_COUNT];
};

XesNode *
containers_string(Arena *arena, const char *key, const char *value)
{
	XesNode *node = xes_node(arena, XES_STRING, key, value ? value : NULL_WORD);

	if (value && (*value == '\0' || strcmp(value, NULL_WORD) == 0))
		node->children = xes_boolean(arena, KEY_LITERAL, true);
	return node;
}

XesNode *
containers_make(Arena *arena, ThingClass class, const Datum *values, const bool *nulls)
{
	const ClassSpec *spec = &pipeline_classes[class];
	XesNode *container = xes_node(arena, XES_CONTAINER, spec->container_key, NULL);
	XesList fields = {0};

	for (int i = 0; i < spec->field_count; i++)
	{
		if (nulls[i] || spec->fields[i].key == NULL)
			continue;

		XesNode *field = xes_append(
			&fields, containers_string(arena, spec->fields[i].key, TextDatumGetCString(values[i])));

		if (spec->fields[i].kind == FIELD_CORES)
		{
			field->type = XES_INT;
			field->as.integer = pg_strtoint32(field->value);
		}
	}
	container->children = fields.first;
	return container;
}

static XesNode *
find(Containers *containers, ThingClass class, const char *id)
{
	uint32 fresh = name_set_count(&containers->ids[class]);
	uint32 number = name_set_add(&containers->ids[class], value_of_string(id));

	if (number == fresh)
	{
		XesNode *node = xes_node(&containers->arena, XES_CONTAINER,
								 pipeline_classes[class].container_key, NULL);

		node->children = containers_string(&containers->arena, KEY_ID, id);
		budget_reserve(containers->budget, containers->nodes[class], containers->capacities[class],
					   fresh + 1);
		containers->nodes[class][number] = node;
	}
	return containers->nodes[class][number];
}

XesNode *
containers_copy(Containers *containers, ThingClass class, const char *id, Arena *arena)
{
	return xes_copy_node(arena, find(containers, class, id));
}

/* Appends a child. A container has only a few, so walking to the end is quick. */
static XesNode *
add_child(XesNode *container, XesNode *child)
{
	XesNode **end = &container->children;

	while (*end)
		end = &(*end)->next;
	return *end = child;
}

static TupleTableSlot *
next_row(Containers *containers, QueryCursor *cursor)
{
	CHECK_FOR_INTERRUPTS();
	MemoryContextReset(containers->per_row);
	return query_next(cursor);
}

static void
load_things(Containers *containers, ThingClass class)
{
	const ClassSpec *spec = &pipeline_classes[class];
	StringInfoData sql;
	TupleTableSlot *row;

	initStringInfo(&sql);
	for (int i = 0; i < spec->field_count; i++)
		appendStringInfo(&sql, "%s %s::text", i == 0 ? "SELECT" : ",", spec->fields[i].column);
	appendStringInfo(&sql, " FROM eventmine.%s WHERE log = $1", spec->table);

	QueryCursor *cursor = query_open(sql.data, containers->log);
	MemoryContext caller = MemoryContextSwitchTo(containers->per_row);

	while ((row = next_row(containers, cursor)) != NULL)
	{
		XesNode *node = find(containers, class, TextDatumGetCString(row->tts_values[FIELD_ID]));

		*node = *containers_make(&containers->arena, class, row->tts_values, row->tts_isnull);
		if (class == CLASS_STEP && !row->tts_isnull[STEP_PIPELINE_ID])
			add_child(node, containers_copy(containers, CLASS_PIPELINE,
											TextDatumGetCString(row->tts_values[STEP_PIPELINE_ID]),
											&containers->arena));
	}
	MemoryContextSwitchTo(caller);
	query_close(cursor);
}

/*
 * How a data source is used belongs to the step, but its fields are shared with other steps. So
 * they are copied before the use is added after them.
 */
static void
add_use(Arena *arena, XesNode *source, const char *use)
{
	XesList fields = {0};

	for (const XesNode *field = source->children; field; field = field->next)
		xes_append(&fields, xes_copy_node(arena, field));
	xes_append(&fields, containers_string(arena, KEY_USE, use));
	source->children = fields.first;
}

static void
load_links(Containers *containers, ThingClass owner_class, ThingClass class)
{
	const char *from = pipeline_classes[owner_class].table;
	const char *to = pipeline_classes[class].table;
	const char *sql =
		psprintf("SELECT %s_id, %s_id, %s FROM eventmine.%s_%s WHERE log = $1 ORDER BY 1, 2", from,
				 to, class == CLASS_DATA_SOURCE ? "type" : "NULL", from, to);
	QueryCursor *cursor = query_open(sql, containers->log);
	MemoryContext caller = MemoryContextSwitchTo(containers->per_row);
	Arena *arena = &containers->arena;
	const XesNode *last_owner = NULL;
	XesList items = {0};
	TupleTableSlot *row;

	while ((row = next_row(containers, cursor)) != NULL)
	{
		XesNode *owner = find(containers, owner_class, TextDatumGetCString(row->tts_values[0]));
		XesNode *item =
			containers_copy(containers, class, TextDatumGetCString(row->tts_values[1]), arena);

		if (!row->tts_isnull[2])
			add_use(arena, item, TextDatumGetCString(row->tts_values[2]));
		if (owner != last_owner)
		{
			items = (XesList){0};
			add_child(owner, xes_list(arena, pipeline_classes[class].list_key, item));
			last_owner = owner;
		}
		xes_append(&items, item);
	}
	MemoryContextSwitchTo(caller);
	query_close(cursor);
}

Containers *
containers_load(const char *log, bool with_uses, Budget *budget)
{
	Containers *containers = budget_array0(budget, Containers, 1);

	containers->log = log;
	containers->budget = budget;
	containers->per_row =
		AllocSetContextCreate(budget->context, "eventmine model row", ALLOCSET_DEFAULT_SIZES);
	arena_init(&containers->arena, budget);
	for (ThingClass class = 0; class < CLASS_COUNT; class ++)
	{
		name_set_init(&containers->ids[class], budget);
		if (class != CLASS_VARIABLE)
			load_things(containers, class);
	}
	if (with_uses)
		load_links(containers, CLASS_STEP, CLASS_DATA_SOURCE);
	for (ThingClass part = CLASS_CPU; part < CLASS_COUNT; part++)
		load_links(containers, CLASS_TECHNOLOGY, part);
	return containers;
}
