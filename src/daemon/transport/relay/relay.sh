#!/bin/sh
# Carries one event to the daemon and its answer back. The host's own shell sources it, with $1 the host, $2 the event
# and $3 this file, so that no second shell starts. Whatever goes wrong, Node takes over with what was read so far.
# The channel is a pair of FIFOs in an owner-only folder. Variables start with th_, so none of the session's is changed.
[ -z "${ZSH_VERSION-}" ] || exec /bin/sh "$3" "$1" "$2" "$3"
export TENTERHOOK_HOST_PID="$PPID"
th_node=@NODE@ th_cli=@CLI@ th_dd=@DD@ th_sleep=@SLEEP@ th_event='' th_timer=''
th_run="${XDG_STATE_HOME:-$HOME/.local/state}/tenterhook/run/"@BUILD@

th_fall_back() {
  [ -x "$th_node" ] || th_node=$(command -v node) || th_node=''
  if [ -z "$th_node" ] || [ ! -r "$th_cli" ]; then
    echo "Tenterhook cannot start: its Node or its runtime is gone. Run \`tenterhook init\` again." >&2
    exit 1
  fi
  exec "$th_node" "$th_cli" hook --host "$1" --event "$2" --relayed 3<<TH_END
$th_event
TH_END
}

# The mod starts its bridge through an entry, and so through here.
[ "$2" != Bridge ] || th_fall_back "$@"
{ read -r th_live <"$th_run/live"; } 2>/dev/null || th_fall_back "$@"
# The daemon marks a session whose next batch no feature will look at.
[ "$2" = PostToolBatch ] && [ -e "$th_run/$th_live/quiet.${CLAUDE_CODE_SESSION_ID-}" ] && exit 0

# Creating a lock claims a slot.
set -C
for th_slot in 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 none; do
  [ "$th_slot" = none ] && th_fall_back "$@"
  th_slot=$th_run/$th_live/$th_slot
  { true >"$th_slot.lock"; } 2>/dev/null && break
done
set +C

# Reads the daemon's next line, and fails when the daemon is gone or silent for two seconds.
# dash's read has no timeout (it exits 2 when given one), but the end of a child interrupts it.
# shellcheck disable=SC3045
th_read() {
  if [ -z "$th_timer" ]; then
    read -r -t 1 th_line </dev/null
    [ $? = 2 ] || { IFS= read -r -t 2 th_line <&4; return; }
    trap : CHLD
    "$th_sleep" 2 </dev/null >/dev/null 4<&- 5>&- &
    th_timer=$!
  fi
  IFS= read -r th_line <&4
}

th_stop_timer() {
  [ -z "$th_timer" ] || { kill -9 "$th_timer"; wait "$th_timer"; th_timer=''; }
}

# Checks run under the session's umask and limits, not the daemon's. A tool call is spared the asking.
# shellcheck disable=SC3045
th_limits() {
  case $1 in *Tool*) return ;; esac
  printf 'export TENTERHOOK_LIMITS="'
  umask; ulimit -n; ulimit -f; ulimit -t; ulimit -d; ulimit -s; ulimit -c; ulimit -v
  echo '"'
}

# Prints the daemon's answer and exits, or returns if there is none.
th_exchange() {
  exec 3<&- 6<&-
  # Where a FIFO has gone, opening it made a plain file, which the event must not be written to.
  [ -p "$th_slot.in" ] && [ -p "$th_slot.out" ] || return
  trap : PIPE
  # A frozen daemon would block a write that the FIFO cannot hold: on macOS that is 8,192 bytes, which the environment
  # alone can fill. So the daemon must first show that it lives, which it does while the event is read.
  echo "$$ ping" >&5 || return
  # One read, so it waits for no end of input. The shell's own `read` takes a byte at a time, however large the event.
  th_event=$(LC_ALL=C exec "$th_dd" bs=256k count=1)
  th_read || return
  { export -p; th_limits "$2"; printf '\0%s %s %s\0%s\0' "$$" "$1" "$2" "$th_event"; } >&5 || return
  while th_read; do
    th_stop_timer
    case $th_line in
      "$$ answer "*) printf %b "${th_line#"$$ answer "}"; exit 0 ;;
      "$$ retry") return ;;
    esac
  done
}

# Opening each FIFO both ways first keeps the real opens from blocking. Groups do the opening, since an `exec` that fails
# ends the shell, and guarding it with `command` keeps bash 3.2, macOS's sh, from ever leaving a sourced file.
{
  { { th_exchange "$@"; } 4<"$th_slot.out" 5>"$th_slot.in"; } 3<>"$th_slot.out" 6<>"$th_slot.in"
  th_stop_timer
} 2>/dev/null
th_fall_back "$@"
