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

# Makes the caller's process group the terminal's foreground, then runs the command. Ctrl-C then
# reaches the command alone. Ctrl-Z is ignored, since no shell would be there to resume it.
with_terminal() {
	perl -MPOSIX -e '
		$SIG{TSTP} = "IGNORE";
		{ local $SIG{TTOU} = "IGNORE"; tcsetpgrp(0, getpgrp); }
		exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\n"' -- "$@"
}

# Succeeds if the group has a live process. Where nothing reaps orphans, kill -0 finds the dead.
group_is_alive() {
	kill -0 -- "-$1" 2>/dev/null || return 1
	[[ ! -d /proc/self ]] || grep -qsE "\) [^Z] [0-9]+ $1 " /proc/[0-9]*/stat
}

# Asks the job's processes to end, and kills those that are left after ten seconds.
end_current_job() {
	local tries=200
	if [[ -n $current_job ]] && kill -TERM -- "-$current_job" 2>/dev/null; then
		while group_is_alive "$current_job" && ((--tries)); do
			sleep 0.05
		done
		kill -KILL -- "-$current_job" 2>/dev/null || true
	fi
	current_job=
}
