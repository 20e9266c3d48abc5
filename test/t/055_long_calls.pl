# Calls that would take very long stop soon after they are cancelled, deep in their own loops.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineCpu;
use EventmineTest;
use Test::More;

# In seconds of CPU time. The cancel comes when a call has read its source, during which PostgreSQL
# itself would answer.
my $slowdown = $ENV{EVENTMINE_SANITIZED} ? 3 : 1;
my ($cancel_at, $allowance) = (0.6 * $slowdown, 0.25 * $slowdown);
my $node = start_node('long_calls');

# In silent, no origin hears from another. In ring, each event hears from the one before it. In
# manifest, each exposure depends on one long chain of metrics.
$node->safe_psql(
	'postgres', q{
	CREATE TABLE silent AS
	SELECT n % 8 AS origin, n AS seq, n AS ts, abs(hashint4(n)) % 20 AS activity
	FROM generate_series(1, 400000) n;
	CREATE VIEW ring AS
	SELECT seq % 1000 AS origin, seq, activity, seq AS sent, seq - 1 AS received
	FROM silent WHERE seq <= 40000;
	CREATE VIEW line AS SELECT seq, activity FROM silent;
	SELECT eventmine.create_episode_stream('slow', 1, 30, max_size => 4, last_events => 400000);
	SELECT eventmine.create_episode_stream('drifting', 1, 30, max_size => 4, last_events => 400000,
		drift_block => 20000);
	SELECT eventmine.append_events('slow', 'SELECT * FROM line WHERE seq <= 60000');

	CREATE TABLE repeats AS
	SELECT case_id, generate_series(1, 40 + case_id) AS ts, 'a' AS activity
	FROM generate_series(1, 50) case_id;

	CREATE TABLE crowds AS
	SELECT event_id, n % 2 AS object_type, n AS object_id
	FROM generate_series(1, 40) event_id, generate_series(1, 16000) n
	WHERE hashint4(n * 64 + event_id) > 0;

	CREATE TABLE feed AS
	SELECT seq AS id, timestamptz '2024-01-01 00:00+00' + seq * interval '1 ms' AS ts, 'a' AS activity
	FROM silent WHERE seq <= 50000;
	SELECT eventmine.create_alert('pairs', 'feed',
		'PATTERN SEQ(a x, a y) WHERE y.id + x.id < 0 WITHIN 1 day');

	CREATE TABLE manifest AS
	SELECT jsonb_build_object('nodes', jsonb_object_agg(kind || '.p.' || id, jsonb_build_object(
		'depends_on', jsonb_build_object('nodes', ARRAY['metric.p.' || id - 1]))))
	FROM feed, unnest(ARRAY['metric', 'exposure']) kind WHERE id <= 40000;

	CREATE TABLE one_tag (data bytea);
	ALTER TABLE one_tag ALTER data SET STORAGE EXTERNAL;
	INSERT INTO one_tag
	SELECT convert_to('<log ' || string_agg('a' || n || '=""', ' ') || '/>', 'UTF8')
	FROM generate_series(1, 4000000) n});

# Any of 40 branches can match each event of repeats, and no estimate sees that one is too many.
sub branches
{
	return 'eventmine.model_from_tree($$+(' . join(',', map { "X('a','$_')" } 1 .. shift) . ')$$)';
}
my $branches = branches(40);
my %calls = (
	'episodes of one origin' => "episodes('line', 1, 30, max_size => 4)",
	'episodes of eight origins' =>
	  "episodes('silent', 1, within => '20', max_size => 4, max_width => 3)",
	'episodes with drift' => "episodes('line', 1, 30, max_size => 4, drift_block => 20000)",
	episode_occurrences =>
	  q{episode_occurrences('silent', '[["1", "2"], ["3"]]', within => '400', max_skew => '100')},
	explain_outcome => q{explain_outcome(format('SELECT n AS outcome, %s FROM generate_series(1, 4000) n',
		(SELECT string_agg(format('hashint4(n + 4000 * %s) AS c%1$s', c), ', ')
		 FROM generate_series(1, 400) c)), 'outcome')},
	happen_before => "happen_before('ring')",
	concurrent_events => "concurrent_events('SELECT origin, seq, activity FROM ring')",
	stream_episodes => "stream_episodes('slow')",
	append_events => "append_events('drifting', 'line')",
	poll_alert => "poll_alert('pairs', '2024-01-02 00:00+00')",
	import_dbt => "import_dbt('chain', (TABLE manifest))",
	'import_xes inside one tag' => "import_xes('wide', (TABLE one_tag))",
	'the analysis of a long condition' => q{count_matches('SELECT 1 AS id, 1 AS ts, 1 AS activity',
		'PATTERN A a WHERE ARRAY[' || repeat('1%,', 100000) || repeat('a.id,', 100000) || '1] IS NULL')},
	'the precision of a model' =>
	  "model_quality('SELECT * FROM repeats WHERE case_id = 1 AND ts <= 19', " . branches(19) . ')',
	object_relations => "object_relations('crowds')",
	'the search for an alignment' => "align('SELECT * FROM repeats WHERE case_id = 1', $branches)",
	'the flow for an alignment' => q{align('SELECT 1 AS case_id, n::text AS activity, hashint4(n) AS ts
		FROM generate_series(1, 20000) n', eventmine.model_from_tree((SELECT format('->(%s)',
		string_agg(quote_literal(n), ',')) FROM generate_series(1, 20000) n)))},
	'the chance of a long list' => q{chance_of('[]', eventmine.train_forecast('SELECT seq / 100 AS case_id,
		seq, activity FROM silent WHERE seq < 5000', ts => NULL, order_by => '{seq}'), array_fill(text '1', '{500000}'))},
	'alignments on workers' => "align('repeats', $branches)");

# Expat cannot be stopped while it looks for the end of a tag, which can take a third of a second.
my %allowances = ('import_xes inside one tag' => 4 * $allowance);

check_cancel($node, $_, "SELECT count(*) FROM eventmine.$calls{$_}",
	$cancel_at, $allowances{$_} // $allowance)
  for sort keys %calls;
is( $node->safe_psql(
		'postgres', "SELECT accepted, waiting, unmatched, late FROM eventmine.episode_streams
		WHERE stream = 'drifting'"),
	'0|0|0|0',
	'a cancelled append leaves nothing');
is( $node->safe_psql(
		'postgres', 'SELECT count(watermark), (SELECT count(*) FROM eventmine.stored_logs) FROM eventmine.alerts'),
	'0|0',
	'nor does a cancelled poll or import');

# Its work is bounded. Four tokens can be spread round a cycle of 48 gateways in very many ways.
is( check_attentive(
		$node, 'model_from_bpmn', q{
		SELECT eventmine.model_from_bpmn(concat(
			'<definitions><process><startEvent id="s"/><endEvent id="e"/><task id="a" name="a"/>',
			'<sequenceFlow sourceRef="47" targetRef="a"/><sequenceFlow sourceRef="a" targetRef="e"/>',
			repeat('<sequenceFlow sourceRef="s" targetRef="0"/>', 4),
			string_agg(format('<exclusiveGateway id="%s"/><sequenceFlow sourceRef="%1$s" targetRef="%s"/>',
				n, (n + 1) % 48), ''),
			'</process></definitions>')) @? '$.transitions[*].activity'
		FROM generate_series(0, 47) n;} x 4),
	"t\nt\nt\nt",
	'model_from_bpmn: the answer');

# Their work is linear, here in one long case.
my $one_case = "'SELECT 1 AS case_id, to_timestamp(seq) AS ts, activity FROM silent'";

is( check_attentive(
		$node, 'train_forecast and forecast_quality',
		"SELECT prefixes FROM eventmine.forecast_quality($one_case, eventmine.train_forecast($one_case))"),
	400000,
	'forecast_quality: the answer');

# Its work is bounded by a count of steps.
is( check_attentive(
		$node, 'the search for a tree', q{
		SELECT eventmine.discover_tree('SELECT seq / 10 AS case_id, seq AS ts, activity
			FROM silent WHERE seq <= 1500', noise => NULL) <> 'tau'}),
	't',
	'the search for a tree: the answer');

# Its work is linear. PostgreSQL itself would answer between rows and while it inserts them, so there
# are few events, each of which names one dataset many times. It is rolled back, to be tried again.
$node->safe_psql(
	'postgres', q{CREATE TABLE openlineage (line jsonb);
	ALTER TABLE openlineage ALTER line SET STORAGE EXTERNAL;
	INSERT INTO openlineage
	SELECT ('{"eventTime": "2024-01-01T00:00Z", "run": {"runId": "r"}, "job": {"namespace": "n", "name": "j"},
		"outputs": [' || rtrim(repeat('{"namespace": "n", "name": "d"},', 300000), ',') || ']}')::jsonb});
is( check_attentive(
		$node, 'import_openlineage', "BEGIN; SELECT * FROM eventmine.import_openlineage('runs',
		'SELECT line FROM openlineage, generate_series(1, 5)'); ROLLBACK"),
	'1|1',
	'import_openlineage: the answer');

# This is linear too. The file's one event has all the links, so no loop over events sees the cancel.
# Most of them repeat, since PostgreSQL itself would answer while they are inserted.
$node->safe_psql(
	'postgres', q{CREATE TABLE one_event AS
	SELECT convert_to('<log><events><event id="e" type="t" time="2024-01-01"><objects>' || string_agg(
		'<object qualifier="a" object-id="' || hashint4(seq % 9000) || '"/>', '') || '</objects></event></events></log>', 'UTF8')
	FROM generate_series(1, 400000) seq});
is( check_attentive(
		$node, 'import_ocel', "SET client_min_messages = warning;
		BEGIN; SELECT * FROM eventmine.import_ocel('wide', (TABLE one_event)); ROLLBACK"),
	'1|0|9000',
	'import_ocel: the answer');

# Each of the columns is tested against 64 others, and each has its own codes.
$node->safe_psql(
	'postgres', 'CREATE TABLE wide AS SELECT '
	  . join(', ', map { "'c$_-' || hashint4(n * $_) % 900 AS c$_" } 1 .. 100)
	  . ' FROM generate_series(1, 8000) n');
is(check_attentive($node, 'suggest_objects', "SELECT count(*) FROM eventmine.suggest_objects('wide')"),
	100, 'suggest_objects: the answer');

done_testing();
