# A worker is killed, every long function is cancelled and terminated at random moments, and the
# server crashes in the middle of writing. What was committed stays, and nothing else is left.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineCalls;
use EventmineTest;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep time);

# With so little work_mem, results and sorts are in temporary files when the signal comes.
# Statistics would take segments of their own, at times that no test can foresee.
my $node = start_node(
	'faults', 'dynamic_shared_memory_type = mmap
	work_mem = 64kB
	track_counts = off
	max_parallel_workers_per_gather = 1
	wal_level = replica
	restart_after_crash = on
	client_min_messages = warning');
my $shard = start_node('shard');

srand(1);
load_fixture($node, 12000);
shard_events($node, $shard);

my $stored = stored_state($node);

sub session
{
	my $session = start_session($node, '', 900);

	$session->{pid} = ask($session, 'SELECT pg_backend_pid();');
	return $session;
}

# Returns all that the session has printed once it has run the SQL, or has ended.
sub ask
{
	my ($session, $sql) = @_;

	$session->{input} .= "$sql\n\\echo ~done~\n";
	$session->{run}->pump until $session->{output} =~ /~done~\n/ || !$session->{run}->pumpable;
	return substr($session->{output}, 0, length $session->{output}, '') =~ s/\n?~done~\n//r;
}

# Repeats the call, committing nothing, until it is stopped. Returns once it has begun.
sub repeat
{
	my ($session, $call) = @_;

	$session->{input} = "DO \$do\$ BEGIN RAISE INFO 'begun'; LOOP EXECUTE \$call\$"
	  . digest(statement($call))
	  . "\$call\$; ROLLBACK; END LOOP; END \$do\$;\n";
	$session->{run}->pump until $session->{output} =~ s/.*INFO:  begun\n//s;
}

sub finish
{
	my ($session) = @_;

	$session->{run}->pump until $session->{output} =~ /connection to server was lost/;
	$session->{run}->finish;
	return $session->{output};
}

sub temporary_files { return [ glob $node->data_dir . '/base/pgsql_tmp/*' ]; }

sub segments { return scalar(my @files = glob $node->data_dir . '/pg_dynshmem/*'); }

my $control = session();

sub value_of
{
	my $value = ask($control, "$_[0];");

	die $value if $value =~ /ERROR/;
	return $value;
}

sub wait_until
{
	my ($condition) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	until (value_of("SELECT $condition") eq 't')
	{
		die "it never held that $condition" if time > $deadline;
		sleep 0.005;
	}
}

sub check_stored
{
	my ($name) = @_;

	is(stored_state($node), $stored, "$name: what is stored is what was committed");
	is(value_of("SELECT to_regclass('imported'), to_regclass('typed')"), '|', "$name: no table is left");
	is_deeply(temporary_files(), [], "$name: no temporary file is left");
}

# The rows never come, so the worker is certain to be there. Recovery replays the whole fixture.
value_of(
	q{CREATE FUNCTION stalls(int) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE
	AS 'BEGIN PERFORM pg_sleep(1000); RETURN true; END'});

unlike(slurp_file($node->logfile), $TROUBLE, 'the fixture: nothing crashed or leaked');

my $segments = segments();
my $rules = value_of(answer_sql(call_named('correlation_rules')));
my $victim = session();
my $workers = "FROM pg_stat_activity WHERE leader_pid = $victim->{pid} AND wait_event = 'PgSleep'";

repeat($victim, call_named('correlation_rules', source => "'SELECT * FROM events WHERE stalls(id)'"));
wait_until("count(*) > 0 $workers");
system_or_bail('pg_ctl', 'kill', 'KILL', ask($control, "SELECT min(pid) $workers;"));
finish($victim);
$control->{run}->finish;
$node->poll_query_until('postgres', 'SELECT true') or die 'the server did not come back';
cmp_ok(segments(), '<=', $segments, 'a killed worker: no segment is left');
$control = session();
check_stored('a killed worker');
is(value_of(answer_sql(call_named('correlation_rules'))), $rules, 'a killed worker: the server answers');
wait_until("count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'client backend'");

# The log so far tells of that kill.
my $log_start = -s $node->logfile;

# Most calls have one worker, since a new process costs more than they do.
my $three_workers = 'SET max_parallel_workers_per_gather = 3;';
my $spilling = "SET eventmine.max_memory = '1MB';";
my @workloads = (
	(grep { !$_->{brief} } calls()),
	(   map { +{ %{ call_named($_) }, name => "$_ with three workers", before => $three_workers } }
		  qw(correlation_rules dfg episodes)),
	(   map { +{ %{ call_named($_) }, name => "$_ in temporary files", before => $spilling } }
		  qw(correlation_rules dfg cases store_log)),
	(   map { +{ %{ call_named($_, source => "'sharded'") }, name => "$_ on shards" } }
		  qw(correlation_rules rule_stats dfg)));
my %answers;

for my $call (@workloads)
{
	my $idle_segments = segments();
	my $victim = session();

	ask($victim, $call->{before} // '');

	my $start = time;
	my $answer = ask($victim, ($call->{effect} ? 'BEGIN; ' : '') . digest(statement($call)));
	my $duration = time - $start;

	$answer .= "\n" . ask($victim, digest($call->{effect}) . ' ROLLBACK;') if $call->{effect};
	$answers{ $call->{name} } = $answer;

	my $segments = segments();    # a connection that has had workers keeps some for the next

	like($answer, qr/\A[1-9]\d*\|\w+(\n\d+\|\w*)?\z/, "$call->{name}: undisturbed");

	# One signal each time, so one that is lost shows as a statement timeout.
	for (1 .. 2)
	{
		repeat($victim, $call);
		sleep rand $duration;
		ask($control, "SELECT pg_cancel_backend($victim->{pid});");
		like(ask($victim, ''), qr/canceling statement due to user request/, "$call->{name}: cancelled");
	}
	is_deeply([ temporary_files(), segments() ], [ [], $segments ], "$call->{name}: nothing is left");
	is(ask($victim, answer_sql($call)), $answer, "$call->{name}: the connection is as it was");

	repeat($victim, $call);
	sleep rand $duration;
	ask($control, "SELECT pg_terminate_backend($victim->{pid});");
	like(finish($victim), qr/terminating connection due to administrator/, "$call->{name}: terminated");
	wait_until("count(*) = 0 FROM pg_stat_activity WHERE $victim->{pid} IN (pid, leader_pid)");
	is_deeply([ temporary_files(), segments() ], [ [], $idle_segments ], "$call->{name}: nor after that");
}
ok( $shard->poll_query_until(
		'postgres', "SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'postgres_fdw'"),
	'no connection to the shard is left');

check_stored('after the signals');
unlike(slurp_file($node->logfile, $log_start), $TROUBLE, 'nothing crashed or leaked');
unlike(slurp_file($shard->logfile), $TROUBLE, 'nor on the shard');

# The crash comes once some of the call's rows are in the WAL on disk.
my @writers = qw(import_csv import_xes import_openlineage import_dbt store_log append_events poll_alert
  drop_log import_ocel store_ocel drop_ocel);

sub crash
{
	$node->stop('immediate');
	$control->{run}->finish;
	$node->start;
	$control = session();
}

for my $call (map { call_named($_) } @writers)
{
	# Recovery then replays only this call.
	my $start = value_of('CHECKPOINT; SELECT pg_current_wal_insert_lsn()');

	$victim = session();
	repeat($victim, $call);
	wait_until("pg_current_wal_insert_lsn() - '$start' > " . int(50_000 + rand 500_000));
	ask($control, 'BEGIN; CREATE TABLE flushes_the_wal (); DROP TABLE flushes_the_wal; COMMIT;');
	crash();
	finish($victim);
	check_stored("a crash in $call->{name}");
	is(value_of(answer_sql($call)), $answers{ $call->{name} }, "a crash in $call->{name}: it can be run again");
}

# The first poll leaves runs open, and only the WAL has them when the server crashes.
my $poll = "SELECT count(*) FROM eventmine.poll_alert('alert', '%s');";
my $last_poll = sprintf($poll, '2025-01-01 00:00+00');
my $raised = digest('TABLE eventmine.raised_alerts ORDER BY id');
my $in_one_poll = value_of("BEGIN; $last_poll $raised ROLLBACK") =~ s/.*\n//r;

cmp_ok(value_of(sprintf($poll, '2024-01-01 01:00:02+00')), '>', 0, 'a poll before a crash raises matches');
crash();
value_of($last_poll);
is(value_of($raised), $in_one_poll, 'the polls before and after a crash add up to one');

$control->{run}->finish;
$node->stop;
is(segments(), 0, 'no segment outlasts the server');

done_testing();
