# shellcheck shell=bash
# Runs each step in a process group of its own. The shell then sees a signal at once, not when the
# step is over, and can end everything that the step started.

current_job=

# Starts a command, leaving its process id in $!.
start_job() {
	set -m
	"$@" &
	set +m
}

run_job() {
	local status=0
	start_job "$@"
	current_job=$!
	wait "$current_job" || status=$?
	end_current_job
	return $status
}

# run_quietly LOG COMMAND...: shows the output only if the command fails.
run_quietly() {
	run_job write_to "$@" </dev/null || {
		cat "$1" >&2
		return 1
	}
}

write_to() {
	"${@:2}" &>"$1"
}

# Makes the caller's process group the terminal's foreground, then becomes the command. Ctrl-C
# reaches the command alone. Ctrl-Z is ignored, since no shell would be there to resume it.
with_terminal() {
	exec perl -MPOSIX -e '
		$SIG{TSTP} = "IGNORE";
		{ local $SIG{TTOU} = "IGNORE"; tcsetpgrp(0, getpgrp); }
		exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\n"' -- "$@"
}

# job_runs NAME_PATTERN: whether the job has such a live process. Where nothing reaps orphans,
# kill -0 would find the dead ones too.
job_runs() {
	grep -qsE "^[0-9]+ \($1\) [^Z] [0-9]+ $current_job " /proc/[0-9]*/stat
}

# Gives up after ten seconds.
wait_while_job_runs() {
	local tries=200
	while job_runs "$1" && ((--tries)); do
		sleep 0.05
	done
}

# Asks the job's processes to end, and kills those that do not.
end_current_job() {
	if [[ -n $current_job ]] && kill -0 -- "-$current_job" 2>/dev/null; then
		# An interrupted initdb leaves shared memory behind.
		wait_while_job_runs initdb
		kill -TERM -- "-$current_job" 2>/dev/null || true
		wait_while_job_runs '.*'
		kill -KILL -- "-$current_job" 2>/dev/null || true
	fi
	current_job=
}
