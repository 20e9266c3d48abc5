#include "postgres.h"

#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"

#include "base/datum/canonical.h"
#include "engine/columns/json_paths.h"
#include "engine/source/attribute.h"

struct JsonPath
{
	Value key;             /* terminated; a root has its column's name */
	EncodedColumn *column; /* once it has held a wanted scalar, or if it was named */
	bool expands;          /* every path at or below it is wanted */
	bool left_out;
	bool is_indexed; /* a named path goes on from here with a number */
	int index;       /* that number, in the next step of such a path; otherwise -1 */
	int source_column;
	JsonPath *parent;
	JsonPath **children; /* in jsonb's order of keys */
	Size child_capacity;
	int child_count;

	/* Documents are much alike, so the keys that came last time are tried first. */
	JsonPath *likely_first_child;
	JsonPath *likely_next_sibling;
};

static JsonPath *
create_path(JsonPaths *paths, Value key)
{
	JsonPath *path = budget_alloc0(paths->set->budget, sizeof(JsonPath) + key.length + 1);

	path->key = (Value){.data = memcpy(path + 1, key.data, key.length), .length = key.length};
	path->index = -1;
	return path;
}

JsonPath *
json_paths_add_root(JsonPaths *paths, int source_column, const char *name)
{
	JsonPath *root = create_path(paths, value_of_string(name));

	root->source_column = source_column;
	paths->roots = lappend(paths->roots, root);
	return root;
}

static List *
keys_to(const JsonPath *path)
{
	List *keys = NIL;

	for (; path->parent; path = path->parent)
		keys = lcons(unconstify(char *, path->key.data), keys);
	return keys;
}

/* Blames the object with the most keys, which is the one that has ids for keys. */
static const JsonPath *
widest_object(const JsonPath *path)
{
	const JsonPath *widest = path;

	check_stack_depth();
	for (int i = 0; i < path->child_count; i++)
	{
		const JsonPath *below = widest_object(path->children[i]);

		if (below->child_count > widest->child_count)
			widest = below;
	}
	return widest;
}

static void
refuse_more_paths(const JsonPaths *paths)
{
	const JsonPath *its_root = linitial(paths->roots);
	const JsonPath *widest = widest_object(linitial(paths->roots));
	StringInfoData name;
	ListCell *cell;

	for_each_from(cell, paths->roots, 1)
	{
		const JsonPath *below = widest_object(lfirst(cell));

		if (below->child_count > widest->child_count)
		{
			widest = below;
			its_root = lfirst(cell);
		}
	}
	initStringInfo(&name);
	name_append(&name, its_root->key.data, false);
	foreach(cell, keys_to(widest))
	{
		appendStringInfoChar(&name, '.');
		name_append(&name, lfirst(cell), false);
	}
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("source has more than %d JSON paths", MAX_JSON_PATHS),
			errdetail("The object with the most keys is %s, with %d so far.", name.data,
					  widest->child_count),
			errhint("If its keys are ids, leave it out: name the other paths in attributes, or "
					"remove it in a source query with the #- operator."));
}

static inline int
compare_keys(Value a, Value b)
{
	if (a.length != b.length)
		return a.length < b.length ? -1 : 1;
	return memcmp(a.data, b.data, a.length);
}

/* Returns NULL for a key that is not there and may not be added. */
static JsonPath *
find_child(JsonPaths *paths, JsonPath *parent, Value key, bool may_add)
{
	int low = 0;
	int high = parent->child_count;

	while (low < high)
	{
		int middle = (low + high) / 2;
		int order = compare_keys(parent->children[middle]->key, key);

		if (order == 0)
			return parent->children[middle];
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (!may_add)
		return NULL;
	if (++paths->path_count > MAX_JSON_PATHS)
		refuse_more_paths(paths);

	JsonPath *child = create_path(paths, key);

	child->parent = parent;
	child->expands = parent->expands;
	child->source_column = parent->source_column;
	budget_reserve(paths->set->budget, parent->children, parent->child_capacity,
				   parent->child_count + 1);
	memmove(&parent->children[low + 1], &parent->children[low],
			(parent->child_count++ - low) * sizeof(JsonPath *));
	parent->children[low] = child;
	return child;
}

static void
give_column(JsonPaths *paths, JsonPath *path)
{
	if (path->column)
		return;

	/* The attribute's list of keys and its name each repeat the whole path, outside the budget. */
	for (const JsonPath *step = path; step; step = step->parent)
		budget_charge(paths->set->budget, sizeof(ListCell) + step->key.length);
	path->column = column_set_add_column(paths->set, path->source_column, keys_to(path));
}

static void
expand(JsonPath *path)
{
	check_stack_depth();
	path->expands = true;
	for (int i = 0; i < path->child_count; i++)
		expand(path->children[i]);
}

void
json_paths_want(JsonPaths *paths, JsonPath *root, const Attribute *attribute)
{
	JsonPath *path = root;
	ListCell *key;

	foreach(key, attribute->path)
	{
		path = find_child(paths, path, value_of_string(lfirst(key)), true);
		path->index = name_as_index(lfirst(key));
		path->parent->is_indexed |= path->index >= 0;
	}
	if (attribute->expands)
		expand(path);
	else
		give_column(paths, path);
}

static void encode_container(JsonPaths *paths, JsonPath *path, const JsonbContainer *container);

static void
put_marked(JsonPaths *paths, JsonPath *path, Value text)
{
	char *marked = scratch_alloc(&paths->set->scratch, text.length + 1);

	marked[0] = '\0';
	memcpy(marked + 1, text.data, text.length);
	give_column(paths, path);
	column_set_put(paths->set, path->column, (Value){.data = marked, .length = text.length + 1});
}

/* An entry's bytes run from `start` to `end` in `data`, and begin with its alignment, if any. */
static inline void
encode_entry(JsonPaths *paths, JsonPath *path, JEntry entry, const char *data, uint32 start,
			 uint32 end)
{
	ColumnSet *set = paths->set;

	if (JBE_ISCONTAINER(entry))
	{
		encode_container(paths, path, (const JsonbContainer *) (data + INTALIGN(start)));
		return;
	}
	if (unlikely(path->column == NULL))
	{
		if (!path->expands)
			return;
		give_column(paths, path);
	}
	if (JBE_ISSTRING(entry))
		column_set_put(set, path->column, (Value){.data = data + start, .length = end - start});
	else if (JBE_ISNUMERIC(entry))
	{
		Value digits = canonical_numeric(PointerGetDatum(data + INTALIGN(start)), &set->scratch);

		if (paths->marks_types)
			put_marked(paths, path, digits);
		else
			column_set_put(set, path->column, digits);
	}
	else if (JBE_ISBOOL(entry))
		column_set_put(set, path->column, canonical_boolean(JBE_ISBOOL_TRUE(entry)));
}

/* Reads jsonb's stored form, as jsonb.h lays it out, since JsonbIterator costs a call per token. */
static void
encode_object(JsonPaths *paths, JsonPath *parent, const JsonbContainer *object)
{
	uint32 count = JsonContainerSize(object);
	const JEntry *keys = object->children;
	const JEntry *values = keys + count;
	const char *data = (const char *) (values + count);
	uint32 key_end = 0;
	uint32 value_end = getJsonbOffset(object, (int) count);
	JsonPath **likely = &parent->likely_first_child;

	for (uint32 i = 0; i < count; i++)
	{
		uint32 key_start = key_end;
		uint32 value_start = value_end;

		JBE_ADVANCE_OFFSET(key_end, keys[i]);
		JBE_ADVANCE_OFFSET(value_end, values[i]);

		Value key = {.data = data + key_start, .length = key_end - key_start};
		JsonPath *child = *likely;

		if (child == NULL || compare_keys(child->key, key) != 0)
		{
			child = find_child(paths, parent, key, parent->expands);
			if (child == NULL)
				continue;
			*likely = child;
		}
		likely = &child->likely_next_sibling;
		encode_entry(paths, child, values[i], data, value_start, value_end);
	}
}

/*
 * Only a path that was named enters an array. If one that was met as an object's key did so too,
 * the result would depend on the order of the rows.
 */
static void
encode_array(JsonPaths *paths, JsonPath *parent, const JsonbContainer *array)
{
	uint32 count = JsonContainerSize(array);

	for (int i = 0; i < parent->child_count; i++)
	{
		JsonPath *child = parent->children[i];

		if (child->index < 0 || (uint32) child->index >= count)
			continue;

		uint32 start = getJsonbOffset(array, child->index);
		uint32 end = start;

		JBE_ADVANCE_OFFSET(end, array->children[child->index]);
		encode_entry(paths, child, array->children[child->index],
					 (const char *) (array->children + count), start, end);
	}
}

static void
encode_elements(JsonPaths *paths, JsonPath *path, const JsonbContainer *array)
{
	Elements *elements = &paths->queue->elements;
	Size first = elements->count;

	path->left_out |= elements_add_json(
		elements,
		&(JsonbValue){.type = jbvBinary, .val.binary.data = unconstify(JsonbContainer *, array)});
	if (elements->count == first)
		return;
	give_column(paths, path);
	element_queue_put(paths->queue, path->column, first);
}

static void
encode_container(JsonPaths *paths, JsonPath *path, const JsonbContainer *container)
{
	check_stack_depth();
	if (paths->marks_types && path->expands && !JsonContainerIsScalar(container))
		put_marked(paths, path, (Value){.data = &(char){JSON_CONTAINER_MARK}, .length = 1});
	if (JsonContainerIsScalar(container))
	{
		JEntry only = container->children[0];

		encode_entry(paths, path, only, (const char *) &container->children[1], 0,
					 JBE_OFFLENFLD(only));
	}
	else if (JsonContainerIsObject(container))
	{
		path->left_out |= path->column != NULL && !path->expands;
		encode_object(paths, path, container);
	}
	else
	{
		bool is_wanted = path->column != NULL || path->expands;

		if (is_wanted && paths->queue)
			encode_elements(paths, path, container);
		else
			path->left_out |= is_wanted;
		if (path->is_indexed)
			encode_array(paths, path, container);
	}
}

void
json_paths_encode(JsonPaths *paths, JsonPath *root, Datum document)
{
	encode_container(paths, root, scratch_keep_varlena(&paths->set->scratch, document));
}

List *
json_path_describe(const JsonPath *root, StringInfo out, List *columns)
{
	check_stack_depth();
	pq_sendbyte(out, root->column != NULL);
	pq_sendbyte(out, root->left_out);
	pq_sendint32(out, root->child_count);
	if (root->column)
		columns = lappend(columns, root->column);
	for (int i = 0; i < root->child_count; i++)
	{
		Value key = root->children[i]->key;

		pq_sendint32(out, key.length);
		pq_sendbytes(out, key.data, (int) key.length);
		columns = json_path_describe(root->children[i], out, columns);
	}
	return columns;
}

void
json_paths_describe(const JsonPaths *paths, StringInfo out)
{
	ListCell *root;

	foreach(root, paths->roots)
		list_free(json_path_describe(lfirst(root), out, NIL));
}

List *
json_path_learn(JsonPaths *paths, JsonPath *root, StringInfo description, List *columns)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (pq_getmsgbyte(description))
	{
		give_column(paths, root);
		columns = lappend(columns, root->column);
	}
	root->left_out |= pq_getmsgbyte(description) != 0;
	for (uint32 children = pq_getmsgint(description, 4); children > 0; children--)
	{
		Value key = {.length = pq_getmsgint(description, 4)};

		key.data = pq_getmsgbytes(description, (int) key.length);
		(void) pg_verifymbstr(key.data, (int) key.length, false);
		columns = json_path_learn(paths, find_child(paths, root, key, true), description, columns);
	}
	return columns;
}

void
json_paths_learn(JsonPaths *paths, StringInfo description)
{
	ListCell *root;

	foreach(root, paths->roots)
		list_free(json_path_learn(paths, lfirst(root), description, NIL));
}

static List *
add_left_out(List *names, const JsonPath *path, const Source *source)
{
	check_stack_depth();
	if (path->left_out && list_length(names) <= MAX_LISTED_NAMES)
		names = lappend(names, attribute_name(source, &(Attribute){.column = path->source_column,
																   .path = keys_to(path)}));
	for (int i = 0; i < path->child_count; i++)
		names = add_left_out(names, path->children[i], source);
	return names;
}

void
json_paths_note_left_out(const List *names)
{
	if (names != NIL)
		ereport(NOTICE,
				errmsg("JSON arrays and objects were left out: %s", names_for_message(names)),
				errhint("An attribute is a path to a scalar. Name an array's element by its number "
						"from 0, or unnest "
						"the array in a source query."));
}

void
json_paths_note_objects_left_out(const List *names)
{
	if (names != NIL)
		ereport(NOTICE, errmsg("JSON objects were left out: %s", names_for_message(names)),
				errhint("An id is a scalar. For an array of objects, list their ids in a source "
						"query, as with jsonb_path_query_array(lines, '$[*].id')."));
}

void
json_paths_report_left_out(const JsonPaths *paths, const Source *source)
{
	List *names = NIL;
	ListCell *root;

	foreach(root, paths->roots)
		names = add_left_out(names, lfirst(root), source);
	(paths->queue ? json_paths_note_objects_left_out : json_paths_note_left_out)(names);
}
