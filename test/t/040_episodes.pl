# Episode streams beside other sessions, through a crash and a dump, and calls that would not end.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('episodes', 'client_min_messages = warning');

sub value_of { return $node->safe_psql($_[1] // 'postgres', $_[0]); }

sub messages_of { return ($node->psql('postgres', $_[0]))[2]; }

# Every third event hears from the one before it, which is on another of the four origins.
value_of(
	q{CREATE TABLE log AS
	SELECT n % 4 AS origin, n AS seq, n AS ts, abs(hashint4(n)) % 5 AS activity, n AS sent,
		CASE WHEN n % 3 = 0 THEN n - 1 END AS received
	FROM generate_series(1, 1200) n});

my $mining = 'min_support => 3, max_span => 4, within => \'12\'';

sub create { value_of("SELECT eventmine.create_episode_stream('$_[0]', $mining, $_[1])"); }

sub appending
{
	my ($stream, $rows) = @_;

	return "SELECT * FROM eventmine.append_events('$stream', 'SELECT * FROM log WHERE $rows')";
}

sub totals
{
	return "SELECT accepted, waiting, unmatched, late FROM eventmine.episode_streams "
	  . "WHERE stream = '$_[0]'";
}

sub equals_batch
{
	my ($stream, $window, $name, $database) = @_;
	my $mined = value_of("SELECT * FROM eventmine.episodes('log', $mining, $window)");

	die 'there is little to compare' unless $mined =~ /mixed/;
	is(value_of(totals($stream), $database), '1200|0|0|0', "$name: every row is there once");
	is(value_of("SELECT * FROM eventmine.stream_episodes('$stream')", $database),
		$mined, "$name: the episodes are those of the whole log");
}

create($_, 'last_events => 1200') for 'queue', 'other', 'crowd';
like(beside($node, appending('queue', 'seq <= 100'), appending('queue', 'seq <= 150'), 1),
	qr/^50\|0\|0\|0$/m, 'an append waits for the one before it, and then sees its rows');
like(beside($node, appending('queue', 'seq <= 200'), appending('other', 'seq <= 10'), 0),
	qr/^10\|0\|0\|0$/m, 'appends to two streams do not wait for each other');
is( beside($node, appending('queue', 'seq <= 300'), "SELECT * FROM eventmine.stream_episodes('queue')", 0),
	value_of("SELECT * FROM eventmine.episodes('SELECT * FROM log WHERE seq <= 200', $mining)")
	  . "\ndone\n",
	'a reader does not wait, and sees what was committed');
like(
	beside(
		$node,
		appending('queue', 'seq <= 400'),
		'BEGIN ISOLATION LEVEL REPEATABLE READ; ' . appending('queue', 'seq <= 500'), 1),
	qr/could not serialize/,
	'an append under an older snapshot fails');
value_of(appending('queue', 'true'));
equals_batch('queue', 'last_events => 1200', 'after queued appends');

beside($node, appending('other', 'seq <= 20'), "SELECT eventmine.drop_episode_stream('other')", 1);
is(value_of("SELECT count(*) FROM eventmine._episode_event WHERE stream = 'other'"),
	0, 'a drop takes the rows that it waited for');
create('other', 'last_events => 10');
like(beside($node, "SELECT eventmine.drop_episode_stream('other')", appending('other', 'true'), 1),
	qr/does not exist/, 'an append that waited for a drop fails');

# Two sessions send each origin's rows, so that half of the appends are retries.
my @senders = map {
	my $origin = $_ % 4;

	start_session($node, join '',
		map { appending('crowd', "origin = $origin AND (seq - 1) / 60 = $_") . ";\n" } 0 .. 19)
} 0 .. 7;
my $accepted = 0;

$_->{run}->finish for @senders;
unlike(join('', map { $_->{output} } @senders), qr/ERROR/, 'eight sessions append at once');
$accepted += $_ for map { $_->{output} =~ /^(\d+)\|/mg } @senders;
is($accepted, 1200, 'each row is accepted by one of them');
equals_batch('crowd', 'last_events => 1200', 'after concurrent appends');

# Origin 1 lags, so some rows are waiting at the crash.
my $window = 'last_events => 300, drift_block => 100, drift_threshold => 0.9';

create('lasting', $window);
value_of(appending('lasting', 'seq <= CASE origin WHEN 1 THEN 680 ELSE 700 END'));

my $before = value_of(totals('lasting'));
my $unfinished = start_session($node, 'BEGIN; ' . appending('lasting', 'seq <= 900') . ";\n\\echo ready\n");

like($before, qr/^695\|[1-9]\d*\|0\|0$/, 'rows are waiting');
$unfinished->{run}->pump until $unfinished->{output} =~ /ready/;
value_of('CREATE TABLE flushes_the_wal ()');
$node->stop('immediate');
$unfinished->{run}->finish;
$node->start;
is(value_of(totals('lasting')), $before, 'a crash keeps what was committed, and no more');

my $dump = $node->basedir . '/dump';

$node->command_ok([ 'pg_dump', '-Fd', '-j2', '-f', $dump, 'postgres' ], 'pg_dump runs');
value_of('CREATE DATABASE copy');
$node->command_ok([ 'pg_restore', '-j2', '--exit-on-error', '-d', 'copy', $dump ],
	'pg_restore runs');

my $streams = 'TABLE eventmine.episode_streams ORDER BY stream';

is(value_of($streams, 'copy'), value_of($streams), 'the streams are restored');
value_of(appending('lasting', 'seq > 600'), $_) for 'postgres', 'copy';
equals_batch('lasting', $window, 'after a crash');
equals_batch('lasting', $window, 'after a restore', 'copy');

# In silent, no origin hears from another.
value_of(
	q{CREATE TABLE silent AS
	SELECT n % 8 AS origin, n AS seq, n AS ts, abs(hashint4(n)) % 20 AS activity
	FROM generate_series(1, 20000) n;
	CREATE VIEW line AS SELECT seq, activity FROM silent});

for (
	[ "episodes('silent', 1, 4, max_width => 3)", qr/within/ ],
	[ "episodes('silent', 1, within => '1000000')", qr/within|max_span/ ],
	[ "episodes('line', 1, 200, max_size => NULL)", qr/max_size|max_span|min_support/ ],
	[
		"episodes('silent', 1, within => '200', max_size => NULL, max_width => NULL)",
		qr/max_size|max_width|within/
	])
{
	my ($call, $advice) = @$_;

	like(
		messages_of("SET eventmine.max_episode_work = 2e6; SELECT count(*) FROM eventmine.$call"),
		qr/ERROR: [^\n]*max_episode_work.*HINT: [^\n]*(?:$advice)/s,
		"$call is refused with a hint");
}

SKIP:
{
	skip 'the peak of a process is not known', 1
	  if $ENV{EVENTMINE_SANITIZED} || !-r '/proc/self/status';

	my $peak = q{SELECT substring(pg_read_file('/proc/self/status', 0, 4000) FROM 'VmHWM:\s*(\d+)');};
	my ($start, $events, $end) = split /\n/, $node->safe_psql(
		'postgres', "SET eventmine.max_memory = '48MB'; $peak
		SELECT support FROM eventmine.episodes(
			'SELECT 1 AS activity, 1 AS a, generate_series(1, 100000) AS b', 1, 2,
			case_id => 'a AND b'); $peak");

	cmp_ok($end - $start, '<', 48 * 1024, "$events cases of two keys stay within max_memory");
}

unlike(
	slurp_file($node->logfile),
	qr/terminated by signal|PANIC|TRAP|leak|was not closed/,
	'nothing crashed or leaked');

done_testing();
