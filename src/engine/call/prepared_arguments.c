#include "postgres.h"

#include "lib/ilist.h"
#include "lib/stringinfo.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "base/containers/name_map.h"
#include "engine/call/prepared_arguments.h"

typedef struct Arguments
{
	FunctionCallInfo fcinfo;
	int first;
	int count;
} Arguments;

/* The objects of one query and one maker. They share a budget, and are dropped together. */
typedef struct PreparedSet
{
	MemoryContext query;
	PrepareArguments prepare; /* one of these two is NULL */
	PGFunction make;
	dlist_node link;
	MemoryContextCallback unlink;

	/*
	 * Some call takes a column, so the context lasts for one statement. That of an expression in
	 * PL/pgSQL lasts longer, and meanwhile its parameters, the tables and the role can change.
	 */
	bool is_statement;

	Budget *budget; /* NULL while there are no objects */

	/*
	 * The arguments in full, and also as they were given, which may be compressed or out of line.
	 * So an object is found without fetching them, and equal values in different rows share one.
	 */
	NameMap objects;
	uint64 first_bytes; /* what the budget held when it had one object, or 0 until then */
	bool is_changing;
	uint64 drops;
} PreparedSet;

typedef struct CallSite
{
	PreparedSet *set;
	bool is_constant;

	/* Of the last call. They count only if the set has not been dropped since. */
	void *object;
	uint32 key;
	uint64 drops;
} CallSite;

static dlist_head all_sets = DLIST_STATIC_INIT(all_sets);

static void
unlink_set(void *set)
{
	dlist_delete(&((PreparedSet *) set)->link);
}

static PreparedSet *
find_set(MemoryContext query, PrepareArguments prepare, PGFunction make)
{
	dlist_iter known;

	dlist_foreach(known, &all_sets)
	{
		PreparedSet *set = dlist_container(PreparedSet, link, known.cur);

		if (set->query == query && set->prepare == prepare && set->make == make)
			return set;
	}

	PreparedSet *set = MemoryContextAlloc(query, sizeof(PreparedSet));

	*set = (PreparedSet){query, prepare, make, .unlink = {.func = unlink_set, .arg = set}};
	MemoryContextRegisterResetCallback(query, &set->unlink);
	dlist_push_head(&all_sets, &set->link);
	return set;
}

static bool
is_statement(MemoryContext query)
{
	dlist_iter known;

	dlist_foreach(known, &all_sets)
	{
		const PreparedSet *set = dlist_container(PreparedSet, link, known.cur);

		if (set->query == query && set->is_statement)
			return true;
	}
	return false;
}

static bool
is_parameter(const Node *node, ParamKind kind)
{
	return IsA(node, Param) && ((const Param *) node)->paramkind == kind;
}

/* A column of an outer row has become a parameter of the executor. */
static bool
takes_column(Node *node, void *unused)
{
	return node && (IsA(node, Var) || is_parameter(node, PARAM_EXEC) ||
					expression_tree_walker(node, takes_column, NULL));
}

static bool
are_constants(const PreparedSet *set, const Node *call, const Arguments *arguments)
{
	if (call == NULL || !IsA(call, FuncExpr))
		return false;
	for (int i = arguments->first; i < arguments->first + arguments->count; i++)
	{
		const Node *argument = list_nth(((const FuncExpr *) call)->args, i);

		if (!IsA(argument, Const) && !(set->is_statement && is_parameter(argument, PARAM_EXTERN)))
			return false;
	}
	return true;
}

static CallSite *
begin_site(const Arguments *arguments, PrepareArguments prepare)
{
	FmgrInfo *function = arguments->fcinfo->flinfo;
	PreparedSet *set = find_set(function->fn_mcxt, prepare, NULL);
	CallSite *site = MemoryContextAlloc(function->fn_mcxt, sizeof(CallSite));

	set->is_statement |= takes_column(function->fn_expr, NULL);
	*site = (CallSite){set, .is_constant = are_constants(set, function->fn_expr, arguments)};
	return function->fn_extra = site;
}

static void
drop_objects(PreparedSet *set)
{
	budget_destroy(set->budget);
	set->budget = NULL;
	set->first_bytes = 0;
	set->is_changing = false;
	set->drops++;
}

static void
begin_objects(PreparedSet *set)
{
	MemoryContext caller = MemoryContextSwitchTo(set->query);

	set->budget = budget_create();
	MemoryContextSwitchTo(caller);
	name_map_init(&set->objects, set->budget);
}

/* Says whether what is kept, beyond so many bytes, takes over a quarter of the memory. */
static bool
is_crowded(const PreparedSet *set, uint64 beyond)
{
	return set->budget->used > beyond + budget_remaining(set->budget) / 3;
}

/* A pointer to a value in memory, unlike one into a TOAST table, may later point to another. */
static Value
as_given(FunctionCallInfo fcinfo, int number)
{
	const struct varlena *given = (struct varlena *) PG_GETARG_POINTER(number);

	if (VARATT_IS_EXTERNAL_NON_EXPANDED(given) ? !VARATT_IS_EXTERNAL_ONDISK(given)
											   : VARATT_IS_EXTERNAL(given))
		given = PG_DETOAST_DATUM_PACKED(PG_GETARG_DATUM(number));
	return (Value){.data = (const char *) given, .length = (uint32) VARSIZE_ANY(given)};
}

/* Each value has its own length in its header, so the values can lie end to end. */
static bool
is_key(Value key, const Arguments *arguments)
{
	for (int i = arguments->first; i < arguments->first + arguments->count; i++)
	{
		Value given = as_given(arguments->fcinfo, i);

		if (given.length > key.length || memcmp(key.data, given.data, given.length) != 0)
			return false;
		key = (Value){.data = key.data + given.length, .length = key.length - given.length};
	}
	return true;
}

static void
append_value(StringInfo key, Value value)
{
	appendBinaryStringInfo(key, value.data, (int) value.length);
}

/* Frees the key's text, and returns its number. */
static uint32
add_key(PreparedSet *set, StringInfo key)
{
	uint32 number = name_map_add(&set->objects, (Value){.data = key->data, .length = key->len});

	pfree(key->data);
	return number;
}

static uint32
add_arguments(PreparedSet *set, const Arguments *arguments, bool in_full)
{
	FunctionCallInfo fcinfo = arguments->fcinfo;
	StringInfoData key;

	initStringInfo(&key);
	for (int i = arguments->first; i < arguments->first + arguments->count; i++)
		if (in_full)
		{
			struct varlena *full = PG_DETOAST_DATUM(PG_GETARG_DATUM(i));

			appendBinaryStringInfo(&key, (const char *) full, (int) VARSIZE(full));
			PG_FREE_IF_COPY(full, i);
		}
		else
			append_value(&key, as_given(fcinfo, i));
	return add_key(set, &key);
}

/* What `prepare` leaves in the context by palloc() counts too. */
static void *
prepare_object(PreparedSet *set, FunctionCallInfo fcinfo)
{
	Budget *budget = set->budget;
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	void *object = set->prepare(fcinfo, budget);
	Size held = MemoryContextMemAllocated(budget->context, true);

	MemoryContextSwitchTo(caller);
	if (held > budget->used)
		budget_charge(budget, held - budget->used);
	if (set->first_bytes == 0)
		set->first_bytes = budget->used;
	return object;
}

/* Returns the key of the arguments as they were given, which now has an object. */
static uint32
find_object(PreparedSet *set, const Arguments *arguments)
{
	set->is_changing = true;
	if (set->budget == NULL)
		begin_objects(set);

	uint32 given = add_arguments(set, arguments, false);
	uint32 full = set->objects.pointers[given] ? given : add_arguments(set, arguments, true);

	if (set->objects.pointers[full] == NULL && set->first_bytes > 0 && is_crowded(set, 0))
	{
		drop_objects(set);
		return find_object(set, arguments);
	}
	if (set->objects.pointers[full] == NULL)
		set->objects.pointers[full] = prepare_object(set, arguments->fcinfo);
	set->objects.pointers[given] = set->objects.pointers[full];
	set->is_changing = false;
	return given;
}

void *
prepared_arguments(FunctionCallInfo fcinfo, int first, int count, PrepareArguments prepare)
{
	const Arguments arguments = {fcinfo, first, count};
	FmgrInfo *function = fcinfo->flinfo;
	CallSite *site = function->fn_extra ? function->fn_extra : begin_site(&arguments, prepare);
	PreparedSet *set = site->set;

	if (set->budget && (set->is_changing || is_crowded(set, set->first_bytes)))
		drop_objects(set);
	if (site->object && site->drops == set->drops &&
		(site->is_constant || is_key(name_set_name(&set->objects.names, site->key), &arguments)))
		return site->object;
	site->object = NULL;
	site->key = find_object(set, &arguments);
	site->drops = set->drops;
	return site->object = set->objects.pointers[site->key];
}

static uint32
add_call(PreparedSet *set, FunctionCallInfo fcinfo)
{
	StringInfoData key;

	initStringInfo(&key);
	for (int i = 0; i < PG_NARGS(); i++)
	{
		Datum argument = PG_GETARG_DATUM(i);

		appendStringInfoChar(&key, PG_ARGISNULL(i));
		if (PG_ARGISNULL(i))
			continue;
		if (get_typbyval(get_fn_expr_argtype(fcinfo->flinfo, i)))
			appendBinaryStringInfo(&key, (const char *) &argument, sizeof(argument));
		else
			append_value(&key, as_given(fcinfo, i));
	}
	return add_key(set, &key);
}

/*
 * The first result is made before any call can show that the context is a statement's, so it is
 * kept in case one does. Results are never dropped, since the executor may still point to them.
 */
Datum
prepared_result(FunctionCallInfo fcinfo, PGFunction make)
{
	/* A call through the protocol's fast path has no expression, which has the arguments' types. */
	if (fcinfo->flinfo->fn_expr == NULL)
		return make(fcinfo);

	PreparedSet *set = find_set(fcinfo->flinfo->fn_mcxt, NULL, make);

	if (set->budget == NULL)
		begin_objects(set);
	else if (!is_statement(set->query))
		return make(fcinfo);

	uint32 key = add_call(set, fcinfo);

	if (set->objects.pointers[key])
		PG_RETURN_POINTER(set->objects.pointers[key]);

	Datum result = make(fcinfo);
	const void *made = DatumGetPointer(result);

	if (!fcinfo->isnull && !is_crowded(set, 0))
		set->objects.pointers[key] =
			memcpy(budget_alloc(set->budget, VARSIZE_ANY(made)), made, VARSIZE_ANY(made));
	return result;
}

void
prepared_arguments_begin_change(FunctionCallInfo fcinfo)
{
	((CallSite *) fcinfo->flinfo->fn_extra)->set->is_changing = true;
}

void
prepared_arguments_end_change(FunctionCallInfo fcinfo)
{
	((CallSite *) fcinfo->flinfo->fn_extra)->set->is_changing = false;
}
