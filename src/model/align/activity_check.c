#include "postgres.h"

#include "miscadmin.h"

#include "base/text/names.h"
#include "model/align/activity_check.h"

#define PROM_LIFECYCLE "+complete"

static List *
add_name(List *names, Value name)
{
	return name.data ? lappend(names, pnstrdup(name.data, name.length)) : names;
}

static const char *
quoted_activity(const CostedNet *net, uint32 activity)
{
	List *name = add_name(NIL, name_set_name(&net->activities, activity));

	return name == NIL ? "the null activity" : psprintf("\"%s\"", names_for_message(name));
}

/* Drops case, spaces, dashes and underscores, and the lifecycle that ProM adds to a name. */
static uint32
add_loosely(NameSet *spellings, Value name)
{
	char *loose = palloc(name.length + 1);
	Size length = 0;

	for (Size i = 0; i < name.length; i++)
	{
		Value rest = {.data = name.data + i, .length = name.length - i};

		if (value_is_in_any_case(rest, PROM_LIFECYCLE))
			break;
		if (strchr(" \t\r\n_-", name.data[i]) == NULL)
			loose[length++] = (char) pg_ascii_tolower(name.data[i]);
	}

	uint32 number =
		name_set_add(spellings, (Value){.data = name.data ? loose : NULL, .length = length});

	pfree(loose);
	return number;
}

/* Looks for an activity in `strangers` that differs only in spelling from one in `known`. */
static bool
find_misspelling(const CostedNet *net, const List *strangers, const List *known, uint32 *stranger,
				 uint32 *meant)
{
	uint32 *spelt = budget_array(net->budget, uint32, list_length(known));
	NameSet spellings;
	ListCell *cell;

	name_set_init(&spellings, net->budget);
	foreach(cell, known)
	{
		CHECK_FOR_INTERRUPTS();
		spelt[add_loosely(&spellings, name_set_name(&net->activities, lfirst_int(cell)))] =
			lfirst_int(cell);
	}

	uint32 count = name_set_count(&spellings);
	bool is_found = false;

	foreach(cell, strangers)
	{
		uint32 spelling =
			add_loosely(&spellings, name_set_name(&net->activities, lfirst_int(cell)));

		CHECK_FOR_INTERRUPTS();
		if (spelling < count)
		{
			*stranger = lfirst_int(cell);
			*meant = spelt[spelling];
			is_found = true;
			break;
		}
	}
	name_set_free(&spellings);
	budget_free(net->budget, spelt);
	return is_found;
}

static List *
activities_between(uint32 first, uint32 end)
{
	List *activities = NIL;

	for (uint32 activity = first; activity < end; activity++)
		activities = lappend_int(activities, (int) activity);
	return activities;
}

static void
refuse_misspelt_costs(const CostedNet *net, const List *costed, const List *known)
{
	uint32 stranger;
	uint32 meant;

	if (find_misspelling(net, costed, known, &stranger, &meant))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("costs names %s, but the activity is spelt %s",
					   quoted_activity(net, stranger), quoted_activity(net, meant)),
				errhint("Spell it in the same way in costs."));
}

/* The same costs may serve many sources, so an activity that this one lacks is no error. */
static void
check_costed(const CostedNet *net, const List *in_model, const List *in_source)
{
	bool *is_in_source = budget_array0(net->budget, bool, name_set_count(&net->activities));
	List *unknown = NIL;
	List *names = NIL;
	ListCell *cell;

	foreach(cell, in_source)
		is_in_source[lfirst_int(cell)] = true;
	for (uint32 activity = net->net_activities; activity < net->costed_activities; activity++)
		if (!is_in_source[activity])
		{
			unknown = lappend_int(unknown, (int) activity);
			names = add_name(names, name_set_name(&net->activities, activity));
		}
	budget_free(net->budget, is_in_source);
	if (unknown == NIL)
		return;
	refuse_misspelt_costs(net, unknown, list_concat_copy(in_model, in_source));
	ereport(WARNING, errmsg("costs names activities that neither the model nor the source has: %s",
							names_for_message(names)));
}

/*
 * A few cases may well share no activity with the model, so that is only a warning, unless a
 * misspelling explains it.
 */
static void
report_nothing_shared(const CostedNet *net, const List *in_model, const List *in_source)
{
	uint32 of_source = linitial_int(in_source);
	uint32 of_model = linitial_int(in_model);
	bool is_slip = find_misspelling(net, in_source, in_model, &of_source, &of_model);

	ereport(is_slip ? ERROR : WARNING, is_slip ? errcode(ERRCODE_INVALID_PARAMETER_VALUE) : 0,
			errmsg("the model and the source have no activity in common"),
			errdetail("The model has %s, and the source has %s.", quoted_activity(net, of_model),
					  quoted_activity(net, of_source)),
			errhint("Spell the activities as the model does, in a source query."));
}

void
activity_check(const CostedNet *net, const uint32 *numbers, uint32 count)
{
	bool shares_activity = count == 0 || net->net_activities == 0;
	List *in_model = activities_between(0, net->net_activities);
	List *in_source = NIL;

	for (uint32 i = 0; i < count; i++)
	{
		in_source = lappend_int(in_source, (int) numbers[i]);
		shares_activity |= numbers[i] < net->net_activities;
	}
	check_costed(net, in_model, in_source);
	if (!shares_activity)
		report_nothing_shared(net, in_model, in_source);
	list_free(in_model);
	list_free(in_source);
}

void
activity_check_costs(const CostedNet *net)
{
	List *not_costed = NIL;

	if (net->costed_activities == net->net_activities)
		return;
	for (uint32 activity = 0; activity < net->net_activities; activity++)
		if (!net->is_named_in_costs[activity])
			not_costed = lappend_int(not_costed, (int) activity);
	refuse_misspelt_costs(net, activities_between(net->net_activities, net->costed_activities),
						  not_costed);
}

bool
activity_check_case(const CostedNet *net, const uint32 *numbers, uint32 count)
{
	List *in_case = NIL;
	uint32 of_case;
	uint32 of_model;

	for (uint32 i = 0; i < count; i++)
	{
		if (numbers[i] < net->net_activities)
			return false;
		in_case = lappend_int(in_case, (int) numbers[i]);
	}
	if (!find_misspelling(net, in_case, activities_between(0, net->net_activities), &of_case,
						  &of_model))
		return false;
	ereport(WARNING, errmsg("the model and a trace have no activity in common"),
			errdetail("The model has %s, and the trace has %s.", quoted_activity(net, of_model),
					  quoted_activity(net, of_case)),
			errhint("Spell the activities as the model does when you make the traces."));
	return true;
}
