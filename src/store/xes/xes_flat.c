#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "nodes/pg_list.h"

#include "store/xes/xes_flat.h"

typedef struct Flattener
{
	Arena *arena;
	UniqueNames keys;
	XesList flat;
} Flattener;

static bool
is_infinite(const XesNode *node)
{
	return node->type == XES_FLOAT && node->value && isinf(node->as.real);
}

static bool
is_leaf(const XesNode *node)
{
	return xes_is_scalar(node->type) && node->children == NULL && !is_infinite(node);
}

static bool
is_flat(const XesNode *node)
{
	if (node->type != XES_LIST)
		return is_leaf(node);
	for (const XesNode *item = xes_list_items(node); item; item = item->next)
		if (!is_leaf(item))
			return false;
	return true;
}

bool
xes_are_flat(const XesNode *first)
{
	for (const XesNode *node = first; node; node = node->next)
		if (!is_flat(node))
			return false;
	return true;
}

void
xes_taken_keys_init(UniqueNames *taken, Budget *budget)
{
	unique_names_init(taken, '_', NULL, budget);
}

const char *
xes_take_key(UniqueNames *taken, const char *key)
{
	Value free_key = name_set_name(&taken->taken, unique_names_take(taken, key));

	return free_key.length == strlen(key) ? key : pnstrdup(free_key.data, free_key.length);
}

static void
add_copy(Flattener *flattener, const XesNode *node, const char *key)
{
	XesNode *copy = xes_append(&flattener->flat, xes_copy_node(flattener->arena, node));

	copy->key_length = strlen(key);
	copy->key = xes_copy_text(flattener->arena, key, copy->key_length);
	if (xes_is_scalar(node->type))
		copy->children = NULL;
	if (is_infinite(node))
	{
		copy->type = XES_STRING;
		copy->value = node->as.real > 0 ? "Infinity" : "-Infinity";
		copy->value_length = strlen(copy->value);
	}
}

static void
add_flat(Flattener *flattener, const XesNode *node, const char *key, bool has_taken_key)
{
	bool is_list = node->type == XES_LIST;
	int place = 0;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (xes_is_scalar(node->type) || is_flat(node))
		add_copy(flattener, node, has_taken_key ? key : xes_take_key(&flattener->keys, key));
	if (is_flat(node))
		return;
	for (const XesNode *child = is_list ? xes_list_items(node) : node->children; child;
		 child = child->next, place++)
	{
		char *dotted = is_list || child->key == NULL ? psprintf("%s.%d", key, place)
													 : psprintf("%s.%s", key, child->key);

		add_flat(flattener, child, dotted, false);
		pfree(dotted);
	}
}

XesList
xes_flatten(Arena *arena, const XesNode *first)
{
	Flattener flattener = {.arena = arena};
	List *nodes = NIL;
	ListCell *cell;

	xes_taken_keys_init(&flattener.keys, arena->budget);
	for (const XesNode *node = first; node; node = node->next)
		nodes = lappend(nodes, unconstify(XesNode *, node));

	const char **keys = palloc(list_length(nodes) * sizeof(char *));

	for (int i = list_length(nodes) - 1; i >= 0; i--)
		keys[i] = xes_take_key(&flattener.keys, ((const XesNode *) list_nth(nodes, i))->key);
	foreach(cell, nodes)
		add_flat(&flattener, lfirst(cell), keys[foreach_current_index(cell)], true);
	unique_names_free(&flattener.keys);
	return flattener.flat;
}
