#!/bin/sh
# Carries one event to the daemon and its answer back. The host's own shell sources it, with $1 the host and $2 the
# event, so that no second shell starts. Whatever goes wrong, Node takes over with what was read so far.
# The channel is a pair of FIFOs in an owner-only folder. Variables start with th_, so none of the session's is changed.
[ -z "${ZSH_VERSION-}" ] || exec /bin/sh "$3" "$1" "$2"
export TENTERHOOK_HOST_PID="$PPID"
th_node=@NODE@ th_cli=@CLI@ th_sleep=@SLEEP@ th_event='' th_timer='' th_rang=''
th_run="${XDG_STATE_HOME:-$HOME/.local/state}/tenterhook/run/"@BUILD@

# dash's read has no timeout, but a trapped signal interrupts it.
th_arm() { th_rang=''; "$th_sleep" "$1" </dev/null >/dev/null 2>&1 3>&- 4<&- & th_timer=$!; }
th_disarm() {
  trap - CHLD
  [ -z "$th_timer" ] || { [ -n "$th_rang" ] || kill -9 "$th_timer"; wait "$th_timer"; } 2>/dev/null
  th_timer=''
}
th_read() {
  th_line=''
  # shellcheck disable=SC3045
  if [ -n "${BASH_VERSION-}" ]; then IFS= read -r -t "$1" th_line; else [ -z "$th_rang" ] && IFS= read -r th_line; fi
}

th_fall_back() {
  th_disarm
  exec 3>&- 4<&-
  [ -x "$th_node" ] || th_node=$(command -v node) || th_node=''
  if [ -z "$th_node" ] || [ ! -r "$th_cli" ]; then
    # shellcheck disable=SC2016
    echo 'Tenterhook cannot start: its Node or its runtime is gone. Run `tenterhook init` again.' >&2
    exit 1
  fi
  exec "$th_node" "$th_cli" hook --host "$1" --event "$2" --relayed 3<<TH_END
$th_event
TH_END
}

{ read -r th_live <"$th_run/live"; } 2>/dev/null || th_fall_back "$@"
th_live=$th_run/$th_live
# The daemon marks a session whose next batch no feature will look at.
[ "$2" = PostToolBatch ] && [ -e "$th_live/quiet.${CLAUDE_CODE_SESSION_ID-}" ] && exit 0

[ -n "${BASH_VERSION-}" ] || { trap 'th_rang=1' CHLD; th_arm 0.05; }
th_read 1
th_status=$? th_event=$th_line
case $th_status$th_rang$th_event in 0*'}' | '1{'*'}') ;; *) th_fall_back "$@" ;; esac

# Creating a lock claims a slot. Opening a FIFO both ways first keeps the real opens from blocking.
set -C
for th_slot in 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 none; do
  [ "$th_slot" = none ] && th_fall_back "$@"
  { true >"$th_live/$th_slot.lock"; } 2>/dev/null && break
done
set +C
th_slot=$th_live/$th_slot
# shellcheck disable=SC2094
{ command exec 5<>"$th_slot.out" 4<"$th_slot.out" 5<>"$th_slot.in" 3>"$th_slot.in" 5<&-; } 2>/dev/null
# Where a FIFO has gone, that made a plain file, which the event must not be written to.
if [ ! -p "$th_slot.in" ] || [ ! -p "$th_slot.out" ]; then th_fall_back "$@"; fi

# Reads the daemon's next line. It fails when the daemon is gone, or has been silent for two seconds.
th_hear() {
  th_read 2 && return
  [ -n "$th_rang" ] || return
  th_part=$th_line
  th_disarm; trap 'th_rang=1' CHLD; th_arm 2
  th_read 2 && th_line=$th_part$th_line
}

trap : PIPE
# A frozen daemon would block a write that the pipe cannot hold, so before a large one it must show that it lives.
if [ "${#th_event}" -gt 8000 ]; then { echo "$$ ping" >&3 && th_hear <&4; } 2>/dev/null || th_fall_back "$@"; fi
{ export -p; printf '\0%s %s %s\0%s\0' "$$" "$1" "$2" "$th_event"; } >&3 2>/dev/null || th_fall_back "$@"
while th_hear <&4; do
  case $th_line in
    "$$ answer "*) th_disarm; printf %b "${th_line#"$$ answer "}"; exit 0 ;;
    "$$ retry") break ;;
  esac
done
th_fall_back "$@"
