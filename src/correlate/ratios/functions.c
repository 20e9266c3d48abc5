/*
 * The SQL functions behind distinct_ratio, shared_ratio and pi_ratio.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "nodes/execnodes.h"

#include "base/datum/canonical.h"
#include "base/text/blank.h"
#include "correlate/ratios/ratio_state.h"
#include "engine/call/arguments.h"

#define SCRATCH_BYTES 1024

/* What all the groups of one aggregate call share. */
typedef struct AggregateCall
{
	CanonicalType types[2];
	Budget budget;
	Scratch scratch;
} AggregateCall;

static AggregateCall *
begin_call(FunctionCallInfo fcinfo)
{
	MemoryContext context = fcinfo->flinfo->fn_mcxt;
	AggregateCall *call = MemoryContextAlloc(context, sizeof(AggregateCall));

	for (int i = 1; i < PG_NARGS(); i++)
		canonical_type_init(&call->types[i - 1], get_fn_expr_argtype(fcinfo->flinfo, i), context);
	budget_init(&call->budget, context);
	scratch_init(&call->scratch, &call->budget, SCRATCH_BYTES);
	return fcinfo->flinfo->fn_extra = call;
}

/*
 * A text argument mostly points into a table's page, and the next page is mostly in the next
 * buffer. A page's rows lie backwards, so the processor does not fetch them ahead by itself. A
 * wrong guess does no harm.
 */
static pg_attribute_always_inline void
prefetch_next_page(const CanonicalType *type, Datum datum)
{
	if (type->base_type == TEXTOID)
		for (int line = 0; line < 4; line++)
			__builtin_prefetch(DatumGetPointer(datum + BLCKSZ - (Datum) line * 64));
}

static inline Datum
add_event(FunctionCallInfo fcinfo, RatioKind kind)
{
	bool has_b = kind != RATIO_DISTINCT && !PG_ARGISNULL(2);
	bool has_a = !PG_ARGISNULL(1);
	RatioState *state = PG_ARGISNULL(0)
							? ratio_state_create(kind, argument_aggregate_context(fcinfo))
							: (RatioState *) PG_GETARG_POINTER(0);

	if (!has_a && !has_b)
		PG_RETURN_POINTER(state);

	AggregateCall *call = fcinfo->flinfo->fn_extra ? fcinfo->flinfo->fn_extra : begin_call(fcinfo);
	Scratch *scratch = &call->scratch;
	Value a;
	Value b;

	prefetch_next_page(&call->types[0], has_a ? PG_GETARG_DATUM(1) : 0);
	has_a = has_a && canonical_value(&call->types[0], PG_GETARG_DATUM(1), scratch, &a);
	has_b = has_b && canonical_value(&call->types[1], PG_GETARG_DATUM(2), scratch, &b);

	/* These two measure a reference rule, in which a blank text is null. */
	if (kind != RATIO_DISTINCT)
	{
		has_a = has_a && !value_is_blank(a);
		has_b = has_b && !value_is_blank(b);
	}
	ratio_state_add(state, has_a ? &a : NULL, has_b ? &b : NULL);
	scratch_reset(scratch);
	PG_RETURN_POINTER(state);
}

SQL_FUNCTION(eventmine_distinct_ratio_add);
Datum
eventmine_distinct_ratio_add(PG_FUNCTION_ARGS)
{
	return add_event(fcinfo, RATIO_DISTINCT);
}

SQL_FUNCTION(eventmine_shared_ratio_add);
Datum
eventmine_shared_ratio_add(PG_FUNCTION_ARGS)
{
	return add_event(fcinfo, RATIO_SHARED);
}

SQL_FUNCTION(eventmine_pi_ratio_add);
Datum
eventmine_pi_ratio_add(PG_FUNCTION_ARGS)
{
	return add_event(fcinfo, RATIO_PI);
}

/*
 * The leader's own part of an aggregate without groups never leaves the process, and its memory
 * stays until the plan is run again or ended.
 */
static bool
may_lend_state(FunctionCallInfo fcinfo)
{
	const AggState *node = (const AggState *) fcinfo->context;

	return !IsParallelWorker() && node && IsA(node, AggState) && node->aggstrategy == AGG_PLAIN &&
		   node->agg_done;
}

SQL_FUNCTION(eventmine_ratio_serialize);
Datum
eventmine_ratio_serialize(PG_FUNCTION_ARGS)
{
	RatioState *state = (RatioState *) PG_GETARG_POINTER(0);

	PG_RETURN_BYTEA_P(may_lend_state(fcinfo) ? ratio_state_lend(state)
											 : ratio_state_serialize(state));
}

/* Its result goes only to the combine function, which reads the bytes as they are. */
SQL_FUNCTION(eventmine_ratio_deserialize);
Datum
eventmine_ratio_deserialize(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(PG_GETARG_BYTEA_PP(0));
}

SQL_FUNCTION(eventmine_ratio_combine);
Datum
eventmine_ratio_combine(PG_FUNCTION_ARGS)
{
	RatioState *state = PG_ARGISNULL(0) ? NULL : (RatioState *) PG_GETARG_POINTER(0);

	if (!PG_ARGISNULL(1))
		state = ratio_state_combine(state, (const bytea *) PG_GETARG_POINTER(1),
									argument_aggregate_context(fcinfo));
	if (state == NULL)
		PG_RETURN_NULL();
	PG_RETURN_POINTER(state);
}

SQL_FUNCTION(eventmine_ratio_final);
Datum
eventmine_ratio_final(PG_FUNCTION_ARGS)
{
	double ratio;

	if (!ratio_state_ratio((RatioState *) PG_GETARG_POINTER(0), &ratio))
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(ratio);
}
