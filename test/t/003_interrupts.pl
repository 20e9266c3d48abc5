# Cancelling or terminating a call at any moment stops it and leaves the server healthy.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineTest;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $events = 20000;
my $node = start_node('interrupts', 'dynamic_shared_memory_type = mmap');
my $count_segments = "SELECT count(*) FROM pg_ls_dir('pg_dynshmem');";

srand(1);

# The rules of tangle form a random graph, which METIS takes most of a call to cut.
my $tangle = join ', ', map { "(random() * 300)::int AS c$_" } 1 .. 200;

$node->safe_psql(
	'postgres', 'CREATE TABLE log AS ' . log_query($events) . qq{;
	SELECT setseed(0);
	CREATE TABLE tangle AS SELECT $tangle FROM generate_series(1, 8);

	CREATE FUNCTION is_busy(victim int) RETURNS boolean LANGUAGE sql AS \$\$
		SELECT pg_stat_clear_snapshot();
		SELECT EXISTS (SELECT FROM pg_stat_activity
			WHERE pid = victim AND state = 'active' AND query LIKE 'DO %');
	\$\$;

	-- The leader is signalled in one round, so a lost signal shows as a timeout. A worker may
	-- finish before it notices, so workers are signalled until the call ends.
	CREATE PROCEDURE interrupt(victim int, target text, action text, times int, delay float8)
	LANGUAGE plpgsql AS \$\$
	DECLARE
		chosen int := victim;
	BEGIN
		WHILE NOT is_busy(victim) LOOP PERFORM pg_sleep(0.002); END LOOP;
		PERFORM pg_sleep(delay);
		WHILE is_busy(victim) LOOP
			IF target = 'worker' THEN
				SELECT max(pid) INTO chosen FROM pg_stat_activity WHERE leader_pid = victim;
			END IF;
			PERFORM CASE action WHEN 'cancel' THEN pg_cancel_backend(chosen)
				ELSE pg_terminate_backend(chosen) END
			FROM generate_series(1, times);
			chosen := NULL;
			PERFORM pg_sleep(delay / 20);
		END LOOP;
	END \$\$;
});

my %workloads = (
	'a parallel read' => "correlation_rules('log')",
	'a serial read' => "correlation_rules('SELECT * FROM log LIMIT 999999')",
	'METIS' => "correlation_plan('tangle', 100)");

sub server_is_quiet
{
	return $node->poll_query_until(
		'postgres', "SELECT count(*) = 1 FROM pg_stat_activity
		WHERE backend_type IN ('client backend', 'parallel worker')");
}

# Repeats the call until it is interrupted. Before and after, the connection finds the log's rules
# and counts the segments, since leaving would free any that it had leaked.
sub interrupt
{
	my ($workload, $target, $action, $times) = @_;
	my $name = "$action x$times of the $target in $workload";
	my $probe = rules_query('log') . "$count_segments\n";
	my $input = "SELECT pg_backend_pid(); $probe \\echo ready\n"
	  . "DO \$\$ BEGIN LOOP PERFORM eventmine.$workloads{$workload}; END LOOP; END \$\$;\n";
	my ($output, $errors) = ('', '');

	server_is_quiet() or die 'an earlier process never left';

	my $psql = IPC::Run::start([ 'psql', '-XAtq', '-d', $node->connstr('postgres') ],
		\$input, \$output, \$errors, IPC::Run::timeout(180));

	$psql->pump until $output =~ /^ready\n/m;

	my ($pid, $segments) = $output =~ /\A(\d+)\n.*\n(\d+)\nready/s or die "$output$errors";
	my $delay = 0.005 + rand 0.2;

	$node->safe_psql('postgres',
		"SET statement_timeout = '60s'; CALL interrupt($pid, '$target', '$action', $times, $delay)");
	$output = '';
	if ($target eq 'leader' && $action eq 'terminate')
	{
		$psql->finish;
		like($errors, qr/terminating connection due to administrator command/, "$name: it ends");
		return;
	}
	$input .= $probe;
	$psql->finish;
	like(
		$errors,
		qr/due to user request|due to administrator command|lost connection to parallel worker|parallel worker failed to initialize/,
		"$name: it ends");
	is($output, known_rules($events) . "\n$segments\n", "$name: the connection is as it was");
}

# The statistics take segments of their own as the catalogs are first read.
$node->safe_psql('postgres', "SELECT count(*) FROM eventmine.$_") for sort values %workloads;
server_is_quiet() or die 'an earlier process never left';

my $segments = $node->safe_psql('postgres', $count_segments);

for my $action ('cancel', 'terminate')
{
	for my $times (1, 2, 1, 2)
	{
		interrupt($_, 'leader', $action, $times) for sort keys %workloads;
		interrupt($_, 'worker', $action, $times) for 'a parallel read', 'a serial read';
	}
}

ok(server_is_quiet(), 'no process is left');
ok($node->poll_query_until('postgres', $count_segments, $segments), 'no segment is left');
is($node->safe_psql('postgres', rules_query('log')), known_rules($events), 'the server answers');
unlike(
	slurp_file($node->logfile),
	qr/terminated by signal|PANIC|TRAP|reinitializing|leak|was not closed/,
	'nothing crashed or leaked');

done_testing();
