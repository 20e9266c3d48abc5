#include "postgres.h"

#include "libpq/pqformat.h"

#include "model/align/model_check.h"
#include "model/net/net_json.h"

static void
write_jsonb(StringInfo out, const Jsonb *json)
{
	pq_sendint32(out, json ? VARSIZE(json) : 0);
	if (json)
		pq_sendbytes(out, (const char *) json, (int) VARSIZE(json));
}

static Jsonb *
read_jsonb(StringInfo in)
{
	int bytes = (int) pq_getmsgint(in, 4);

	return bytes > 0 ? memcpy(palloc(bytes), pq_getmsgbytes(in, bytes), bytes) : NULL;
}

/* The arguments are the model and the costs. */
static Conformance
prepare_model(StringInfoData arguments, Budget *budget)
{
	Net *model = net_from_json(read_jsonb(&arguments), budget);
	CostedNet *net = costed_net_create(model, read_jsonb(&arguments));

	return (Conformance){.net = net, .aligner = aligner_create(net)};
}

ModelCheck
check_prepare(TraceJob *job, const Jsonb *model, const Jsonb *costs, Budget *budget)
{
	initStringInfo(&job->arguments);
	write_jsonb(&job->arguments, model);
	write_jsonb(&job->arguments, costs);
	return (ModelCheck){.unused = prepare_model(job->arguments, budget), .must_check_names = true};
}

/* An aligner grows as it works, so one that a failed attempt has used is of no more use. */
Conformance
check_begin(Traces *traces, ModelCheck *check)
{
	Conformance conformance = check && check->unused.net
								  ? check->unused
								  : prepare_model(traces->arguments, traces->budget);

	conformance.traces = traces;
	if (check)
	{
		/* Its memory is taken anew, so that all of it goes if this attempt fails. */
		aligner_shrink(conformance.aligner);
		check->unused.net = NULL;
		conformance.must_check_names = &check->must_check_names;
	}
	return conformance;
}
