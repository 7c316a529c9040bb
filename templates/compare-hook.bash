# shellcheck shell=bash
# `compare` has every bash that runs a stock script read this first (BASH_ENV). The script then
# works as usual, but its last command is written to $COMPARE_DIR instead of being run.

compare_java() {
  case " $* " in
  *BashJavaUtils* | " -version " | " -XshowSettings"*)
    # Each role asks the same questions, and a JVM takes a while to answer.
    local answer
    answer=$COMPARE_DIR/../answer-$(cksum <<<"$COMPARE_JAVA $*" | tr ' ' -)
    if [[ ! -f $answer ]]; then
      env -u JAVA_TOOL_OPTIONS "$COMPARE_JAVA" "$@" >"$COMPARE_DIR/answer" 2>&1
      mv "$COMPARE_DIR/answer" "$answer"
    fi
    cat "$answer"
    ;;
  *)
    env -0 >"$COMPARE_DIR/env"
    printf '%s\0' "$COMPARE_JAVA" "$@" >"$COMPARE_DIR/argv"
    ;;
  esac
}

# Runs before each of the script's commands. env.java.home would bypass any JAVA_HOME of ours.
compare_intercept() {
  if [[ -n ${JAVA_RUN:-} && $JAVA_RUN != compare_java ]]; then
    export COMPARE_JAVA=$JAVA_RUN
    JAVA_RUN=compare_java
  fi
  # shellcheck disable=SC2034,SC2317 # The script uses these.
  case $BASH_COMMAND in
  exec*JAVA_RUN*) exec() { "$@"; exit; } ;;
  # A running daemon may be writing to these files.
  exec*'>'*) out=/dev/null err=/dev/null ;;
  'eval echo '*) if ((BASH_SUBSHELL)); then compare_disarm; fi ;;
  esac
}

# A report runs no command that it finds among the JVM options. The subshell that expands them is
# left with no program, no function, no redirection and no builtin that acts.
compare_disarm() {
  local name builtins
  trap - DEBUG
  for name in $(compgen -A function); do unset -f "$name"; done
  hash -r
  shopt -s extglob
  builtins=$(compgen -b -X '@(eval|echo)')
  shopt -u extglob
  # shellcheck disable=SC2123 # That is the point.
  PATH=/dev/null
  set -r
  # shellcheck disable=SC2086 # One word for each builtin.
  enable -n $builtins
}

set -o functrace
trap compare_intercept DEBUG
