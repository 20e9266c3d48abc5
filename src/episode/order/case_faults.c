#include "postgres.h"

#include "episode/order/case_faults.h"

typedef struct FaultSearch
{
	const EventFold *events;
	const OrderRules *rules;
	RowGroups *cases;
	RowLoader loader; /* counts over all the cases */
	Effort effort;

	/* The first fault so far, and a copy of its case. Its row is a place among those events. */
	RowFault fault;
	RowBlock copy;
	const KeyedRow **copied;
	Size copied_capacity;
} FaultSearch;

bool
case_faults_load(RowLoader *loader, const OrderRules *rules, RowGroup events, uint32 case_id)
{
	const EventRows *rows = loader->rows;
	uint32 first = rows->count;

	Assert(rows->deferred);
	rows_sort(&loader->events->order, events.rows, events.count, rows->budget);
	row_loader_add(loader, events.rows, events.count, case_id);
	if (row_loader_has_unplaced(loader) ||
		!row_loader_check_ties(loader, events.rows, events.count))
		return false;
	if (loader->untimed.count == 0 || !(rules->bounds.has_within || rules->has_skew))
		return true;
	for (uint32 row = first; row < rows->count; row++)
		if (!row_has_time(&rows->rows[row]))
			return !rows_defer_fault(rows, FAULT_NO_TIME, row);
	return false;
}

static void
rewind_cases(const FaultSearch *search)
{
	for (RowGroup events; row_groups_next(search->cases, &events);)
		CHECK_FOR_INTERRUPTS();
	batch_queue_restart(search->events->fold->queue);
}

static bool
comes_first(const FaultSearch *search, RowFault fault, RowGroup events)
{
	if (search->fault.kind == NO_FAULT)
		return true;
	if (fault.kind != search->fault.kind)
		return fault.kind < search->fault.kind;
	return rows_compare(&search->events->order, events.rows[fault.row],
						search->copied[search->fault.row]) < 0;
}

static void
keep_case(FaultSearch *search, RowFault fault, RowGroup events)
{
	Budget *budget = search->events->fold->budget;
	uint32 count = 0;

	search->fault = fault;
	row_block_clear(&search->copy);
	for (uint32 i = 0; i < events.count; i++)
	{
		allow_cancel(i);
		(void) row_block_add_copy(&search->copy, budget, events.rows[i]);
	}
	budget_reserve(budget, search->copied, search->copied_capacity, events.count);
	for_each_row(event, &search->copy)
		search->copied[count++] = event;
}

static void
examine_case(FaultSearch *search, RowGroup events)
{
	RowLoader *loader = &search->loader;
	Budget *budget = budget_create_part(search->events->fold->budget);
	EventRows *rows = row_loader_begin(loader, budget, events.count);
	RowFault fault = {0};

	rows->deferred = &fault;
	if (case_faults_load(loader, search->rules, events, loader->null_name))
		(void) ordering_run(rows, search->rules, &search->effort);
	budget_destroy(budget);
	if (fault.kind != NO_FAULT && comes_first(search, fault, events))
		keep_case(search, fault, events);
}

/* A case that has no key is called by its number, which counts the cases that begin before it. */
static uint32
number_of_kept_case(const FaultSearch *search)
{
	uint32 earlier = 0;

	if (search->events->scan->case_key->part_count > 0)
		return 0;
	batch_queue_restart(search->events->fold->queue);
	for (RowGroup events; row_groups_next(search->cases, &events);)
	{
		uint32 i = 0;

		for (; i < events.count &&
			   rows_compare(&search->events->order, events.rows[i], search->copied[0]) >= 0;
			 i++)
			allow_cancel(i);
		earlier += i < events.count;
	}
	return earlier;
}

void
case_faults_raise(const EventFold *events, const OrderRules *rules, RowGroups *cases)
{
	Workers *workers = events->fold->workers;
	FaultSearch search = {.events = events,
						  .rules = rules,
						  .cases = cases,
						  .loader = {.events = events},
						  .effort = effort_create_shared(workers)};

	if (workers->processes > 1)
		workers_give_up("a case has a fault");
	ordering_begin_phase(&search.effort);
	rewind_cases(&search);
	for (RowGroup group; row_groups_next(cases, &group);)
	{
		examine_case(&search, group);
		progress_advance(workers->progress, group.count);
	}
	row_loader_refuse_unplaced(&search.loader);
	Assert(search.fault.kind != NO_FAULT);

	RowLoader loader = {.events = events};
	EventRows *rows = row_loader_begin(&loader, events->fold->budget, search.copy.count);
	uint32 name = row_loader_name_case(&loader, keyed_row_key(search.copied[0]),
									   number_of_kept_case(&search));

	row_loader_add(&loader, search.copied, search.copy.count, name);
	(void) row_loader_check_ties(&loader, search.copied, search.copy.count);
	event_fold_warn(events, search.loader.loaded, search.loader.nameless);
	if (search.fault.kind == FAULT_NO_TIME)
		rows_refuse_untimed(rows, search.fault.row, search.loader.untimed.count,
							events->scan->roles->time_user);
	(void) ordering_run(rows, rules, &search.effort);

	/*
	 * No input comes here. A fault depends only on the rules and on the events of one case, and
	 * these are the events that had it. Each check that deferred a fault raises it, now that none
	 * can.
	 */
	elog(ERROR, "a case's fault was not found again");
}
