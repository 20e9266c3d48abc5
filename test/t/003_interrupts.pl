# Cancelling or terminating a call at any moment stops it and leaves the server healthy.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineTest;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes 'time';

my $events = 20000;
my $node = start_node('interrupts',
	"dynamic_shared_memory_type = mmap\nmax_parallel_workers_per_gather = 2");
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
			PERFORM pg_sleep(random() / 100);
		END LOOP;
	END \$\$;
});

my %workloads = (
	'a parallel read' => "correlation_rules('log')",
	'a serial read' => "correlation_rules('SELECT * FROM log LIMIT 999999')",
	'METIS' => "correlation_plan('tangle', 100)");

my $control = start_session($node, "SET statement_timeout = '60s';\n", 600);
my $probe = rules_query('log') . $count_segments;
my ($victim, $pid, $probed, %seconds);

# Returns what the session has printed, once it has run this too.
sub ask
{
	my ($session, $sql) = @_;

	$session->{input} .= "$sql\n\\echo ~done~\n";
	$session->{run}->pump until $session->{output} =~ s/\n?~done~\n//;
	return substr $session->{output}, 0, length $session->{output}, '';
}

sub leaves_only
{
	my ($sessions) = @_;

	return '' eq ask(
		$control, "DO \$\$ BEGIN
		WHILE (SELECT count(*) FROM pg_stat_activity
			WHERE backend_type IN ('client backend', 'parallel worker')) > $sessions
		LOOP PERFORM pg_sleep(0.002), pg_stat_clear_snapshot(); END LOOP; END \$\$;");
}

# Repeats the call until it is interrupted, at any moment of its first or second run. A connection
# that survives must find the log's rules, and see as many segments as when it was new.
sub interrupt
{
	my ($workload, $target, $action, $times) = @_;
	my $name = "$action x$times of the $target in $workload";
	my $delay = rand 1.5 * $seconds{$workload};

	if (!$victim)
	{
		leaves_only(1) or die 'an earlier process never left';
		$victim = start_session($node, '', 600);
		$pid = ask($victim, 'SELECT pg_backend_pid();');
		$probed = ask($victim, $probe);
	}
	$victim->{input} = "DO \$\$ BEGIN LOOP PERFORM eventmine.$workloads{$workload}; END LOOP; END \$\$;\n";
	$victim->{run}->pump_nb while length $victim->{input};
	ask($control, "CALL interrupt($pid, '$target', '$action', $times, $delay);") eq ''
	  or die "$name: it went on";
	if ($target eq 'leader' && $action eq 'terminate')
	{
		$victim->{run}->finish;
		like($victim->{output}, qr/terminating connection due to administrator command/, "$name: it ends");
		undef $victim;
		return;
	}
	like(
		ask($victim, ''),
		qr/due to user request|due to administrator command|lost connection to parallel worker|parallel worker failed to initialize/,
		"$name: it ends");
	is(ask($victim, $probe), known_rules($events) . $probed =~ s/.*\n/\n/sr,
		"$name: the connection is as it was");
}

# The first runs also make the segments that the statistics take as the catalogs are first read.
for my $workload ((sort keys %workloads) x 2)
{
	my $start = time;

	ask($control, "SELECT count(*) FROM eventmine.$workloads{$workload};");
	$seconds{$workload} = time - $start;
}
leaves_only(1) or die 'an earlier process never left';

my $segments = ask($control, $count_segments);

for my $action ('cancel', 'terminate')
{
	for my $times (1, 2, 1, 2)
	{
		interrupt($_, 'worker', $action, $times) for 'a parallel read', 'a serial read';
		interrupt($_, 'leader', $action, $times) for sort keys %workloads;
	}
}

ok(leaves_only(1), 'no process is left');
ok($node->poll_query_until('postgres', $count_segments, $segments), 'no segment is left');
is(ask($control, rules_query('log')), known_rules($events), 'the server answers');
$control->{run}->finish;
unlike(
	slurp_file($node->logfile),
	qr/terminated by signal|PANIC|TRAP|reinitializing|leak|was not closed/,
	'nothing crashed or leaked');

done_testing();
