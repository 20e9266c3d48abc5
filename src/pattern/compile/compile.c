#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "pattern/compile/compile.h"

/* The varno of Vars that read the scanned tuple. */
#define RESULTS_VAR 1

typedef struct Lowering
{
	Slots *slots;
	const Fragment *fragment;
	Viewpoint viewpoint;
	const Reference *list; /* within an aggregate, the rows that it goes over */
	Lowered result;
} Lowering;

static void
refuse(const Lowering *lowering, const char *place, const char *problem, const char *hint)
{
	pattern_refuse(lowering->fragment->pattern->text, place, ERRCODE_GROUPING_ERROR, problem, hint);
}

static Node *
make_var(int varno, int number, const Node *like)
{
	return (Node *) makeVar(varno, (AttrNumber) (number + 1), exprType(like), exprTypmod(like),
							exprCollation(like), 0);
}

static int
add_before(Slots *slots, int number)
{
	return slots_add(
		slots,
		(Slot){.kind = SLOT_BEFORE, .variable = slots->items[number].variable, .other = number});
}

static int
slot_for(const Lowering *lowering, const Reference *reference, bool is_candidate)
{
	Slots *slots = lowering->slots;
	Slot slot = {.kind = SLOT_LAST, .variable = reference->variable, .field = reference->field};

	if (reference->subscript == SUBSCRIPT_LENGTH)
		slot.kind = SLOT_LENGTH;
	else if (reference->subscript == SUBSCRIPT_FIRST &&
			 pattern_variable(lowering->fragment->pattern, slot.variable)->holds_many)
	{
		slot.kind = SLOT_FIRST;
		slot.other = slots_add(slots, (Slot){.kind = SLOT_BOUND, .variable = slot.variable});
	}

	int number = slots_add(slots, slot);

	/* The last row that a candidate has taken is already one before the row at hand. */
	for (int back = is_candidate; back < reference->distance; back++)
		number = add_before(slots, number);
	return number;
}

/*
 * An aggregate takes in each row as it is bound, so beside that row it can read only variables that
 * are bound by then. In a PERMUTE, a variable that is declared earlier may still come later.
 */
static bool
always_comes_before(const Pattern *pattern, int variable, int other)
{
	const List *parts = pattern_variable(pattern, variable)->parts;
	const ListCell *next = list_head(parts);
	ListCell *cell;

	foreach(cell, pattern_variable(pattern, other)->parts)
	{
		const Part *part = lfirst(cell);

		while (next && ((const Part *) lfirst(next))->number < part->number)
			next = lnext(parts, next);
		if (next && part_around_both(part, lfirst(next))->kind == PART_SEQUENCE)
			return false;
	}
	return variable < other;
}

static Node *
lower_reference(Lowering *lowering, const Param *param)
{
	const Reference *reference = fragment_reference(lowering->fragment, param);
	const Reference *list = lowering->list;
	const char *place = lowering->fragment->span.start + param->location;
	Subscript subscript = reference->subscript;
	bool is_candidate = bms_is_member(reference->variable, lowering->viewpoint.candidates);

	CHECK_FOR_INTERRUPTS();
	if (subscript_is_list(subscript) && list == NULL)
		refuse(lowering, place, "[], [..i] and [..i-1] stand for many rows",
			   "Put them in an aggregate, as in max(b[].price).");
	if (list && (subscript_is_list(subscript)
					 ? reference->variable != list->variable || subscript != list->subscript
					 : !always_comes_before(lowering->fragment->pattern, reference->variable,
											list->variable)))
		refuse(lowering, place, "an aggregate goes over the rows of one variable",
			   "Beside them it may name only variables that always come before that one.");
	if (subscript_is_list(subscript) ||
		(is_candidate && (subscript == SUBSCRIPT_NONE || subscript == SUBSCRIPT_CURRENT ||
						  (subscript == SUBSCRIPT_FIRST && lowering->viewpoint.is_first_row))))
		return make_var(OUTER_VAR, reference->field, (const Node *) param);

	int slot = slot_for(lowering, reference, is_candidate);

	lowering->result.uses = bms_add_member(lowering->result.uses, slot);
	return make_var(INNER_VAR, slot, (const Node *) param);
}

static bool
find_list(Node *node, void *state)
{
	Lowering *lowering = state;

	if (node && IsA(node, Param) &&
		subscript_is_list(fragment_reference(lowering->fragment, (Param *) node)->subscript))
	{
		lowering->list = fragment_reference(lowering->fragment, (Param *) node);
		return true;
	}
	return expression_tree_walker(node, find_list, state);
}

static Node *lower_node(Node *node, void *state);

static void
note_parallel_hazard(Slots *slots, Node *expression)
{
	Query query = {.type = T_Query, .commandType = CMD_SELECT, .havingQual = expression};

	slots->is_parallel_safe &= max_parallel_hazard(&query) == PROPARALLEL_SAFE;
}

/* A default argument is filled in only now, and may be volatile or parallel unsafe. */
static Expr *
plan(const Lowering *lowering, Expr *expression)
{
	expression = expression_planner(expression);
	if (contain_volatile_functions((Node *) expression))
		pattern_refuse(lowering->fragment->pattern->text, lowering->fragment->span.start,
					   ERRCODE_FEATURE_NOT_SUPPORTED, "a pattern cannot call a volatile function",
					   "It is the default of an argument. Give that argument a value.");
	note_parallel_hazard(lowering->slots, (Node *) expression);
	return expression;
}

static Node *
lower_aggregate(Lowering *lowering, Aggref *written)
{
	const char *place = lowering->fragment->span.start + written->location;
	Lowering inner = {.slots = lowering->slots, .fragment = lowering->fragment};
	ListCell *argument;

	if (written->aggkind != AGGKIND_NORMAL)
		refuse(lowering, place, "a pattern cannot have an ordered-set aggregate",
			   "Return array_agg(b[].x), and apply it outside the call.");
	if (!find_list((Node *) written, &inner))
		refuse(lowering, place, "an aggregate in a pattern needs the rows of a variable",
			   "Write b[].x for all of them, or b[..i-1].x for those before this one. Their number "
			   "is b.LEN.");

	Aggref *call = (Aggref *) expression_tree_mutator((Node *) written, lower_node, &inner);
	Slot slot = {.kind = SLOT_AGGREGATE,
				 .variable = inner.list->variable,
				 .call = call,
				 .needs = inner.result.uses};

	foreach(argument, call->args)
		slot.inputs =
			lappend(slot.inputs,
					ExecInitExpr(plan(lowering, lfirst_node(TargetEntry, argument)->expr), NULL));
	if (call->aggfilter)
		slot.filter = ExecInitQual(list_make1(plan(lowering, call->aggfilter)), NULL);

	int number = slots_add(lowering->slots, slot);
	bool is_candidate = bms_is_member(slot.variable, lowering->viewpoint.candidates);

	if (inner.list->subscript == SUBSCRIPT_EARLIER && !is_candidate)
		number = add_before(lowering->slots, number);
	else if (inner.list->subscript == SUBSCRIPT_SO_FAR && is_candidate)
		number =
			slots_add(lowering->slots,
					  (Slot){.kind = SLOT_WITH_ROW, .variable = slot.variable, .other = number});
	lowering->result.uses = bms_add_member(lowering->result.uses, number);
	lowering->result.aggregates = list_append_unique_int(lowering->result.aggregates, number);
	return make_var(RESULTS_VAR, number, (Node *) written);
}

static Node *
lower_node(Node *node, void *state)
{
	if (node && IsA(node, Param))
		return lower_reference(state, (Param *) node);
	if (node && IsA(node, Aggref))
		return lower_aggregate(state, (Aggref *) node);
	return expression_tree_mutator(node, lower_node, state);
}

Lowered
compile_lower(Slots *slots, const Fragment *fragment, Node *expression, Viewpoint viewpoint)
{
	Lowering lowering = {.slots = slots, .fragment = fragment, .viewpoint = viewpoint};

	CHECK_FOR_INTERRUPTS();

	/* Lowering takes the aggregates out, and planning calls functions of constants. */
	note_parallel_hazard(slots, expression);

	Expr *lowered = (Expr *) lower_node(expression, &lowering);

	lowering.result.expression = plan(&lowering, lowered);
	meter_charge(slots->meter);
	return lowering.result;
}

/* Notes in `compiled` what the lowered expressions use, and returns the bare expressions. */
static List *
gather(const List *lowered, Compiled *compiled)
{
	List *expressions = NIL;
	ListCell *cell;

	foreach(cell, lowered)
	{
		const Lowered *one = lfirst(cell);

		expressions = lappend(expressions, one->expression);
		compiled->uses = bms_add_members(compiled->uses, one->uses);
		compiled->aggregates = list_concat_unique_int(compiled->aggregates, one->aggregates);
	}
	return expressions;
}

Compiled *
compile_test(const List *conditions)
{
	if (conditions == NIL)
		return NULL;

	Compiled *compiled = palloc0(sizeof(Compiled));

	compiled->qual = ExecInitQual(gather(conditions, compiled), NULL);
	return compiled;
}

Compiled *
compile_values(const List *expressions)
{
	Compiled *compiled = palloc0(sizeof(Compiled));

	compiled->expressions = ExecInitExprList(gather(expressions, compiled), NULL);
	return compiled;
}
