#include "postgres.h"

#include "lib/stringinfo.h"

#include "base/text/excerpt.h"
#include "store/pipeline/misfits.h"

static const char *const headings[MISFIT_KINDS] = {
	[MISFIT_LAYER] = "Layers other than Edge, Fog and Cloud",
	[MISFIT_USE] = "Data source types other than Input, Output and Both",
	[MISFIT_VOLUME] = "Volumes that are not a number or a size",
	[MISFIT_CORES] = "Cores that are not a count",
	[MISFIT_OUTCOME] = "Outcomes other than true and false",
	[MISFIT_TIME] = "Timestamps that are not a time",
	[MISFIT_SECOND_VALUE] = "Values that differ from an earlier one",
	[MISFIT_NO_ID] = "Things with no ID and no name",
	[MISFIT_NO_KEY] = "Environment variables with no key",
	[MISFIT_NO_TECHNOLOGY] = "Parts with no technology"};

void
misfits_add(Misfits *misfits, MisfitKind kind, const char *key, const char *field,
			const char *value)
{
	StringInfoData example;

	if (misfits->counts[kind]++ > 0)
		return;
	initStringInfo(&example);
	appendStringInfoString(&example, key);
	if (field)
		appendStringInfo(&example, " %s", field);
	if (value)
		appendStringInfo(&example, " \"%s\"", excerpt(value, strlen(value), QUOTED_BYTES));
	if (misfits->event > 0)
		appendStringInfo(&example, " in event %d %s", misfits->event,
						 misfits->trace > 0 ? "of" : "outside the traces");
	else
		appendStringInfoString(&example, misfits->trace > 0 ? " on" : " on the log");
	if (misfits->trace > 0)
		appendStringInfo(&example, " trace %llu", (unsigned long long) misfits->trace);
	strlcpy(misfits->first[kind], example.data, sizeof(misfits->first[kind]));
	pfree(example.data);
}

void
misfits_warn(const Misfits *misfits, const char *log)
{
	StringInfoData detail;
	unsigned long long total = 0;

	initStringInfo(&detail);
	for (int kind = 0; kind < MISFIT_KINDS; kind++)
		if (misfits->counts[kind] > 0)
		{
			appendStringInfo(&detail, "%s%s: %llu, first %s.", total > 0 ? "\n" : "",
							 headings[kind], (unsigned long long) misfits->counts[kind],
							 misfits->first[kind]);
			total += misfits->counts[kind];
		}
	if (total > 0)
		ereport(
			WARNING, errcode(ERRCODE_WARNING),
			errmsg_plural("%llu value of log \"%s\" does not fit the pipeline model",
						  "%llu values of log \"%s\" do not fit the pipeline model", total, total,
						  log),
			errdetail("%s", detail.data),
			errhint("The model leaves out what does not fit. log_events and export_xes keep it."));
	pfree(detail.data);
}
