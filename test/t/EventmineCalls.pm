# A call of every public function, and the data that the calls need. 050_every_function.pl fails
# when a function is missing here. All names are qualified, so that any search_path will do.
package EventmineCalls;

use strict;
use warnings;

use Exporter 'import';

our @EXPORT = qw(calls call_named load_fixture shard_events statement digest answer_sql answers
  stored_state attempt $TROUBLE);

# What the server's log must never say.
our $TROUBLE = qr/terminated by signal|PANIC|TRAP|leak|was not closed|still referenced|XX000/;

my %events = (source => "'public.events'");
my %hosts = (source => "'public.hosts'");
my %rule = (%events, rule => "'id = reply_to'");
my %model = (model => q{eventmine.model_from_tree('->(''a'', X(''b'', ''c''), ''d'', ''e'')')});
my %trace = (trace => '(TABLE public.one_trace)');
my %pair = (%trace, a => "'a'", b => "'e'");
my %graph = (graph => '(TABLE public.one_graph)');
my %forecast = (forecast => '(TABLE public.one_forecast)');
my %calendar = (calendar => "eventmine.calendar('Europe/Berlin', '00:00:07', days => '{1}')");
my %mining = (min_support => 2, max_span => 3, within => "'12'");
my $pattern = 'PATTERN SEQ(a x, !c y, e z) WHERE [case_id] WITHIN 1 minute';
my %pattern = (%events, pattern => "'$pattern'");
my $bpmn =
	q{'<definitions><process id="p"><task id="a" name="a"/><task id="b" name="b"/>}
  . q{<boundaryEvent id="e" attachedToRef="a"/><sequenceFlow sourceRef="e" targetRef="b"/>}
  . q{<task name="c"/></process></definitions>'};
my $pnml =
	q{'<pnml><net id="n"><page id="g"><place id="i"><initialMarking><text>1</text>}
  . q{</initialMarking></place><place id="o"/><transition id="t"><name><text>a</text></name>}
  . q{</transition><arc id="1" source="i" target="t"/><arc id="2" source="t" target="o"/>}
  . q{</page></net></pnml>'};
my %dbt = map { $_ => "(SELECT $_ FROM public.dbt)" } qw(manifest run_results);
my $logs = 'SELECT log, traces, events FROM eventmine.stored_logs ORDER BY log';
my $alerts = 'SELECT name, watermark, raised, late FROM eventmine.alerts ORDER BY name';
my $streams = 'TABLE eventmine.episode_streams ORDER BY stream';

# Each is a function and its arguments, and then any of
#   over     the table for an aggregate, whose arguments are a list
#   columns  the column definitions for a function that returns records
#   effect   for a function that writes, a query that shows what it did
#   stored   true if it uses the extension's tables
#   brief    true if its work does not grow with the events
#   name     when the function has another call too
my @CALLS = map {
	my ($function, $arguments, %more) = @$_;

	+{ name => $function, function => $function, arguments => $arguments, %more }
} (
	[ distinct_ratio => ['id'], over => 'public.events' ],
	[ shared_ratio => [ 'id', 'reply_to' ], over => 'public.events' ],
	[ pi_ratio => [ 'id', 'reply_to' ], over => 'public.events' ],
	[ attribute_profile => {%events} ],
	[ correlation_rules => {%events} ],
	[ correlation_plan => { %events, groups => 1 } ],
	[ c2mb => { %events, attributes => "'{case_id,doc.customer}'" } ],
	[ suggest_cases => {%events} ],
	[ suggest_objects => {%events} ],
	[ object_links => { %events, types => q{'{"case": ["case_id"], "customer": ["doc.customer"]}'} } ],
	[ process_instances => { %rule, ts => "'ts'" } ],
	[ rule_stats => {%rule} ],
	[ correlate => {%rule} ],
	[ rule_accuracy => { %rule, truth => "'doc.customer'" } ],
	(map { [ $_ => {%events} ] } qw(dfg activities variants cases traces process_map discover_tree)),
	[ funnel => { %events, steps => "'{a,c,e}'", within => "'1 day'" } ],
	(
		map { [ $_ => { source => "'public.linked'" } ] }
		  qw(object_activities object_dfg object_map object_traces object_relations)),
	[
		# Its one condition has no operator, whose spelling would depend on the database's others.
		explain_outcome => {
			source => "'SELECT reply_to, ts, doc, reply_to IS NULL AS first FROM public.events'",
			outcome => "'first'"
		}
	],
	[ dfg => { source => "'public.traced'" }, name => 'dfg of traces' ],
	[ trace_agg => [qw(activity ts)], over => 'public.events' ],
	[ trace_agg => [qw(activity ts id)], over => 'public.events', name => 'trace_agg with seq' ],
	[ trace_agg => [qw(activity ts id ts)], over => 'public.events', name => 'trace_agg with started' ],
	[ lifecycle_agg => [ qw(activity ts id), "'start'" ], over => 'public.events' ],
	[ graph_agg => ['trace'], over => 'public.traced', brief => 1 ],
	[ graph_agg => ['graph'], over => 'public.one_graph', brief => 1, name => 'graph_agg of graphs' ],
	(
		map { [ @$_, brief => 1 ] } (
			map { [ $_ => {%trace} ] }
			  qw(variant event_count first_activity last_activity started ended duration trace_events steps)),
		[ event_count => { %trace, activity => "'a'" }, name => 'event_count of an activity' ],
		(map { [ $_ => { %trace, activity => "'a'" } ] } qw(first_time last_time)),
		(map { [ $_ => {%pair} ] } qw(follows directly_follows time_between crop)),
		(map { [ $_ => { %trace, activities => "'{a,b}'" } ] } qw(keep_activities drop_activities)),
		[ as_of => { %trace, instant => "'2024-01-01 00:00:03+00'" } ],
		[ prefix => { %trace, n => 3 } ],
		(map { [ $_ => { %trace, %model } ] } qw(alignment_cost fitness moves)),
		(map { [ $_ => {%graph} ] } qw(graph_cases graph_activities graph_edges graph_map graph_map_edges)),
		[ compare_map => { a => $graph{graph}, b => $graph{graph} } ],
		[ calendar => { time_zone => "'Europe/Berlin'" } ],
		[ working_time => { since => "'2024-01-01 00:00+00'", until => "'2024-04-01 00:00+00'", %calendar } ],
		[ in_working_time => { %trace, %calendar } ]),
	[ model_quality => { %events, %model } ],
	[ align => { %events, %model } ],
	[ deviation_map => { %events, %model } ],
	[ deviations => { %events, %model } ],
	[ model_from_tree => { tree => q{'->(''a'', +(''b'', ''c''))'} }, brief => 1 ],
	[ model_from_pnml => { pnml => "$pnml\::pg_catalog.text" }, brief => 1 ],
	[
		model_from_pnml => { pnml => "$pnml\::pg_catalog.bytea" },
		brief => 1,
		name => 'model_from_pnml of bytes'
	],
	[ model_from_bpmn => { bpmn => "$bpmn\::pg_catalog.text" }, brief => 1 ],
	[
		model_from_bpmn => { bpmn => "$bpmn\::pg_catalog.bytea", process => "'p'" },
		brief => 1,
		name => 'model_from_bpmn of bytes'
	],
	[
		model_from_dsl =>
		  { dsl => "'Pipeline p { steps: - data-source step A - data-sink step B previous: [A] }'" },
		brief => 1
	],
	[ model_map => {%model}, brief => 1 ],
	[ bpmn_from_tree => { tree => q{'*(''a'', +(''b'', ''c''))'} }, brief => 1 ],
	[ pnml_from_model => {%model}, brief => 1 ],
	[ train_forecast => {%events} ],
	[ forecast_quality => { %events, %forecast } ],
	(map { [ $_ => { %trace, %forecast }, brief => 1 ] } qw(next_activities remaining_time)),
	[ chance_of => { %trace, %forecast, activity => "'e'" }, brief => 1 ],
	[ chance_of => { %trace, %forecast, activities => "'{a,e}'" }, brief => 1, name => 'chance_of several' ],
	[ match_events => {%pattern} ],
	[
		match => { %events, pattern => "'$pattern RETURN x.id, z.id'" },
		columns => '(first pg_catalog.int4, last pg_catalog.int4)'
	],
	[ count_matches => {%pattern} ],
	[ explain_pattern => {%pattern}, brief => 1 ],
	[ create_alert => { name => "'new'", %pattern }, effect => $alerts, stored => 1, brief => 1 ],
	[
		poll_alert => { name => "'alert'", as_of => "'2025-01-01 00:00+00'" },
		effect => "SELECT * FROM ($alerts) a, eventmine.raised_alerts ORDER BY id",
		stored => 1
	],
	[ drop_alert => { name => "'alert'" }, effect => $alerts, stored => 1, brief => 1 ],
	[ episodes => { %hosts, %mining } ],
	[ episode_occurrences => { %hosts, stages => q{'[["1"], ["2"]]'}, within => "'12'" } ],
	[ happen_before => {%hosts} ],
	[ concurrent_events => {%hosts} ],
	[ spans => { document => '(TABLE public.zipkin)' } ],
	[ span_events => { source => "'public.spans'" } ],
	[
		create_episode_stream => { stream => "'new'", %mining, last_events => 10 },
		effect => $streams,
		stored => 1,
		brief => 1
	],
	[
		append_events => { stream => "'stream'", %hosts },
		effect => "SELECT * FROM eventmine.stream_episodes('stream')",
		stored => 1
	],
	[ stream_episodes => { stream => "'stream'" }, stored => 1 ],
	[ drop_episode_stream => { stream => "'stream'" }, effect => $streams, stored => 1 ],
	[
		import_csv => { name => "'public.imported'", data => '(SELECT csv FROM public.files)' },
		effect => 'TABLE public.imported'
	],
	[
		import_jsonl => { name => "'public.imported'", data => '(SELECT jsonl FROM public.files)' },
		effect => 'TABLE public.imported'
	],
	[
		import_xes =>
		  { log => "'imported'", data => '(SELECT xes FROM public.files)', replace => 'true' },
		effect => "SELECT eventmine.export_xes('imported')",
		stored => 1
	],
	[
		store_log => { log => "'new'", %events },
		effect => "SELECT eventmine.export_xes('new')",
		stored => 1
	],
	[
		import_ocel => { log => "'objects'", data => '(TABLE public.ocel)', replace => 'true' },
		effect => "SELECT eventmine.export_ocel('objects', 'xml')",
		stored => 1
	],
	[
		store_ocel => { log => "'new'", source => "'public.linked'" },
		effect => "SELECT eventmine.export_ocel('new')",
		stored => 1
	],
	[ export_ocel => { log => "'objects'" }, stored => 1 ],
	[ drop_ocel => { log => "'objects'" }, effect => 'TABLE eventmine.ocel_logs', stored => 1 ],
	[
		import_openlineage => { log => "'runs'", source => "'public.openlineage'" },
		effect => "SELECT * FROM eventmine.dark_data('runs')",
		stored => 1
	],
	[
		import_dbt => { log => "'new'", %dbt },
		effect => "SELECT * FROM eventmine.dark_data('new')",
		stored => 1
	],
	(map { [ $_ => { log => "'runs'" }, stored => 1 ] } qw(dark_data lineage_map)),
	[ export_xes => { log => "'imported'" }, stored => 1 ],
	[ export_xes => { log => "'entered'" }, stored => 1, name => 'export_xes of a pipeline' ],
	[ create_log => { log => "'new'" }, effect => $logs, stored => 1, brief => 1 ],
	[
		create_log_view => { log => "'imported'", view_name => "'public.typed'" },
		effect => 'SELECT activity, cost FROM public.typed ORDER BY id',
		stored => 1
	],
	[ drop_log => { log => "'imported'" }, effect => $logs, stored => 1 ],
	[
		grant_access => { role => "'pg_monitor'" },
		effect => "SELECT pg_catalog.has_table_privilege('pg_monitor', 'eventmine._log', 'SELECT')",
		stored => 1,
		brief => 1
	],
	[
		revoke_access => { role => "'pg_read_all_data'" },
		effect => 'SELECT role, can_read FROM eventmine._access WHERE NOT can_read',
		stored => 1,
		brief => 1
	]);

sub calls { return @CALLS; }

# The call of that name, with some arguments changed.
sub call_named
{
	my ($name, %changes) = @_;
	my ($call) = grep { $_->{name} eq $name } @CALLS or die "there is no call $name";

	return %changes ? { %$call, arguments => { %{ $call->{arguments} }, %changes } } : $call;
}

# The events are in cases of five, last first, and one activity is not ASCII. The stream has had
# half of hosts, and the alert has a run open. Every hundredth event of the XES file is a phase of a pipeline.
sub load_fixture
{
	my ($node, $events, $database) = @_;

	$node->safe_psql(
		$database // 'postgres', qq{
		SET client_min_messages = warning;
		CREATE TABLE events AS
		SELECT n AS id, CASE WHEN n % 5 > 0 THEN n - 1 END AS reply_to, 'c' || n / 5 AS case_id,
			CASE WHEN n % 35 = 2 THEN 'caf' || chr(233) WHEN n % 15 = 2 THEN 'b'
				ELSE chr(97 + n % 5) END AS activity,
			timestamptz '2024-01-01 00:00+00' + n * interval '1 s' AS ts,
			jsonb_build_object('customer', 'u' || n / 10) AS doc
		FROM generate_series($events - 1, 0, -1) n;

		CREATE TABLE traced AS
		SELECT case_id, eventmine.trace_agg(activity, ts) AS trace FROM events GROUP BY 1 ORDER BY 1;
		CREATE INDEX ON traced (trace);
		CREATE INDEX ON traced USING hash (trace);
		CREATE TABLE one_trace AS SELECT trace FROM traced WHERE case_id = 'c0';
		CREATE TABLE one_graph AS SELECT eventmine.graph_agg(trace) AS graph FROM traced;
		CREATE TABLE one_forecast AS SELECT eventmine.train_forecast('SELECT * FROM traced LIMIT 200');

		CREATE TABLE linked AS
		SELECT id AS event_id, activity, ts, object_type, object_id
		FROM events, LATERAL (VALUES ('order', id / 5), ('item', id / 5 * 2 + id % 2)) v (object_type, object_id);

		CREATE TABLE hosts AS
		SELECT n % 4 AS origin, n AS seq, n AS ts, abs(hashint4(n)) % 3 AS activity, n AS sent,
			CASE WHEN n % 3 = 0 THEN n - 1 END AS received
		FROM generate_series(1, $events) n;

		CREATE TABLE spans AS
		SELECT case_id AS trace_id, id AS span_id, reply_to AS parent_id, id % 2 AS service,
			activity AS name, ts AS started, ts + interval '3 s' AS ended
		FROM events;
		CREATE TABLE zipkin AS
		SELECT jsonb_agg(jsonb_build_object('traceId', case_id, 'id', id, 'parentId', reply_to,
			'name', activity, 'timestamp', id, 'tags', doc))
		FROM events WHERE id % 5 = 0;

		CREATE TABLE files AS SELECT
			(SELECT convert_to(E'id,case_id,activity,ts\\n' || string_agg(
				format(E'%s,%s,%s,%s\\n', id, case_id, activity, ts), ''), 'UTF8') FROM events) AS csv,
			(SELECT convert_to(string_agg(to_json(e)::text, E'\\n'), 'UTF8') FROM events e) AS jsonl,
			(SELECT convert_to('<log>' || string_agg(concat(
				CASE WHEN id % 5 = 0 THEN '<trace>' END,
				'<event><string key="concept:name" value="', activity, '"/>',
				'<int key="cost" value="', id % 9, '"/>',
				CASE WHEN id % 100 = 0 THEN '<string key="StepID" value="s"/>' END, '</event>',
				CASE WHEN id % 5 = 4 THEN '</trace>' END), '' ORDER BY id) || '</log>', 'UTF8')
			FROM events) AS xes;
		CREATE TABLE openlineage AS SELECT id, jsonb_build_object('eventTime', ts,
			'run', jsonb_build_object('runId', case_id),
			'job', jsonb_build_object('namespace', 'n', 'name', 'j'),
			'outputs', ARRAY[jsonb_build_object('namespace', 'n', 'name', 'd' || id % 5)]) AS line
		FROM events;
		CREATE TABLE dbt AS SELECT
			jsonb_build_object('nodes', jsonb_object_agg('model.p.' || id, jsonb_build_object(
				'name', id::text, 'depends_on', jsonb_build_object('nodes', ARRAY['model.p.0'])))) AS manifest,
			jsonb_build_object('metadata', jsonb_build_object('generated_at', '2024-01-01'), 'results',
				jsonb_agg(jsonb_build_object('unique_id', 'model.p.' || id, 'status', 'success'))) AS run_results
		FROM events WHERE id % 12 = 0;
		GRANT SELECT ON events, traced, one_trace, one_graph, one_forecast, hosts, spans, zipkin, files,
			openlineage, dbt TO PUBLIC;

		SELECT eventmine.import_openlineage('runs', 'SELECT * FROM openlineage WHERE id % 8 = 0');

		SELECT eventmine.import_xes('imported', xes) FROM files;

		CREATE TABLE ocel AS SELECT convert_to(json_build_object(
			'events', json_agg(json_build_object('id', id, 'type', activity, 'time', ts,
				'attributes', doc, 'relationships', ARRAY[case_id]) ORDER BY id),
			'objects', json_agg(json_build_object('id', case_id, 'type', 'order', 'attributes', doc,
				'relationships', ARRAY['c0']) ORDER BY id) FILTER (WHERE id % 5 = 0))::text, 'UTF8')
		FROM events WHERE id < $events / 4;
		GRANT SELECT ON linked, ocel TO PUBLIC;
		SELECT eventmine.import_ocel('objects', (TABLE ocel));

		SELECT eventmine.create_log('entered');
		INSERT INTO eventmine.pipeline VALUES ('entered', 'p');
		INSERT INTO eventmine.step (log, id, pipeline_id, continuum_layer)
		SELECT DISTINCT 'entered', activity, 'p', 'Edge' FROM events;
		INSERT INTO eventmine.data_source VALUES ('entered', 'd', 'results', 1024);
		INSERT INTO eventmine.step_data_source VALUES ('entered', 'e', 'd', 'Output');
		INSERT INTO eventmine.execution_trace (log, id)
		SELECT 'entered', case_id FROM events WHERE id % 5 = 0 ORDER BY id;
		INSERT INTO eventmine.step_phase (log, execution_trace_id, id, name, step_id, ts)
		SELECT 'entered', case_id, id, 'Started', activity, ts FROM events ORDER BY id;

		SELECT eventmine.create_episode_stream('stream', 2, 3, '12', last_events => $events);
		SELECT eventmine.append_events('stream', 'SELECT * FROM hosts WHERE seq <= $events / 2');

		SELECT eventmine.create_alert('alert', 'events', '$pattern RETURN x.id', quiet => '1 s');
		SELECT count(*) FROM eventmine.poll_alert('alert', '2024-01-01 00:00:17+00');
		SET default_statistics_target = 10;
		ANALYZE});
}

# Makes public.sharded, which has the rows of events in two foreign partitions on the node $shard.
sub shard_events
{
	my ($node, $shard) = @_;
	my ($host, $port) = ($shard->host, $shard->port);

	$shard->safe_psql('postgres',
		"CREATE TABLE rows$_ (id int, reply_to int, case_id text, activity text, ts timestamptz, doc jsonb)"
	) for 0, 1;
	$node->safe_psql(
		'postgres', 'CREATE EXTENSION postgres_fdw;
		CREATE TABLE sharded (LIKE events) PARTITION BY HASH (id);' . join('', map { qq{
		CREATE SERVER shard$_ FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '$host', port '$port',
			dbname 'postgres', extensions 'eventmine', async_capable 'true', batch_size '1000');
		CREATE USER MAPPING FOR CURRENT_USER SERVER shard$_;
		CREATE FOREIGN TABLE part$_ PARTITION OF sharded FOR VALUES WITH (MODULUS 2, REMAINDER $_)
			SERVER shard$_ OPTIONS (table_name 'rows$_');} } 0, 1) . 'INSERT INTO sharded TABLE events');
}

sub statement
{
	my ($call) = @_;
	my $given = $call->{arguments};

	return "SELECT eventmine.$call->{function}(" . join(', ', @$given) . ") FROM $call->{over}"
	  if $call->{over};
	return "SELECT * FROM eventmine.$call->{function}("
	  . join(', ', map { "\"$_\" => $given->{$_}" } sort keys %$given) . ')'
	  . ($call->{columns} ? " AS m $call->{columns}" : '');
}

# A query for the number of a query's rows and a hash of them in order, alike in every encoding.
sub digest
{
	my ($query) = @_;

	return 'SELECT pg_catalog.count(*), pg_catalog.md5(pg_catalog.convert_to('
	  . "pg_catalog.string_agg(q::pg_catalog.text, ','), 'UTF8')) FROM ($query) q;";
}

# Prints the digests of the call and of its effect, and changes nothing.
sub answer_sql
{
	my ($call) = @_;

	return digest(statement($call)) unless $call->{effect};
	return 'BEGIN; ' . digest(statement($call)) . digest($call->{effect}) . ' ROLLBACK;';
}

# Runs the pieces of SQL in order on one connection, going on after errors. Returns what each printed.
sub attempt
{
	my ($node, $database, @pieces) = @_;
	my $script = join '', "\\set VERBOSITY verbose\n",
	  map { "$_\n\\echo ~end~\n\\warn ~end~\n" } @pieces;
	my ($output, $messages) = ('', '');

	$node->psql(
		$database, $script,
		stdout => \$output,
		stderr => \$messages,
		on_error_stop => 0);

	my @outputs = split /\n?~end~\n?/, $output, -1;
	my @messages = split /\n?~end~\n?/, $messages, -1;

	die "the connection ended early: $messages" unless @outputs == @pieces + 1;
	return map { $outputs[$_] . ($messages[$_] =~ /((?:ERROR|WARNING): .*)/s ? $1 : '') } 0 .. $#pieces;
}

# By name, what answer_sql() prints for each call after $before has run, or else its error.
sub answers
{
	my ($node, $database, $before, @calls) = @_;
	my ($printed, @answers) = attempt($node, $database, $before, map { answer_sql($_) } @calls);

	die $printed if $printed =~ /ERROR/;
	return { map { $_->{name} => shift @answers } @calls };
}

# A line for each of the extension's tables, or with 'v' its views, that any change to its rows shows in.
sub stored_state
{
	my ($node, $database, $kind) = @_;

	return $node->safe_psql(
		$database // 'postgres', q{
		SELECT format('SELECT %L, count(*), sum(hashtext(t::text)) FROM %s t', relname, oid::regclass)
		FROM pg_class WHERE relnamespace = 'eventmine'::regnamespace AND relkind = '}
		  . ($kind // 'r') . "' ORDER BY relname \\gexec");
}

1;
