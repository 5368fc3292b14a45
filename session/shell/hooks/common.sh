# Shared by every POSIX shell, and typed verbatim into one behind ssh or docker.
# The daemon first sets __att_nonce, __att_id, __att_method, __att_file and the control
# characters __att_esc, __att_bel, __att_soh and __att_stx. A marker is
#   ESC ] 133 ; att=NONCE ; KIND ; STATUS ; METHOD ; ID ; CWD NONCE BEL
# where KIND ends in ">" if standard output is redirected. The daemon removes markers
# from the output. No line here may contain an exclamation mark.
__att_open="$__att_esc]133;att=" __att_close=$__att_nonce$__att_bel __att_via=command __att_builtin=command
# A line editor must be told that a marker has no width.
if [ -n "${ZSH_VERSION-}" ]; then
	__att_via= __att_builtin=builtin
elif [ -n "${BASH_VERSION-}" ]; then
	__att_open=$__att_soh$__att_open __att_close=$__att_close$__att_stx
elif [ "$(command -V help 2>&1)" = 'help is a shell builtin' ]; then
	# No variable identifies BusyBox.
	__att_open='\['$__att_open __att_close=$__att_close'\]'
fi
unset __att_esc __att_bel __att_soh __att_stx
__att_mark() {
	[ -t 1 ] || set -- "$1>" "$2"
	"$__att_builtin" printf '\033]133;att=%s;%s;%s;%s;%s\007' "$__att_nonce" "$1" "$2" "$__att_method;$__att_id" "${PWD-}$__att_nonce" >/dev/tty
}
# Sets __att_tag to a marker for a prompt string. In a child shell that inherits the prompt, it expands to nothing.
__att_tag() {
	if [ -n "${ZSH_VERSION-}" ]; then
		__att_tag="%{$__att_open$__att_nonce;$1;%?;$__att_method;$__att_id;$__att_close%}"
	else
		__att_tag='${__att_open+$__att_open$__att_nonce;'$1';$?;$__att_method;$__att_id;$__att_close}'
	fi
}
# Restores the markers in the prompts, which any command may have replaced. "command eval" survives readonly.
__att_arm() {
	__att_tag D
	case ${PS1-} in *"$__att_tag"*) ;; *) $__att_via eval 'PS1=$__att_tag${PS1-}' 2>/dev/null ;; esac
	__att_tag B
	case ${PS1-} in *"$__att_tag"*) ;; *) $__att_via eval 'PS1=$PS1$__att_tag' 2>/dev/null ;; esac
	__att_tag I
	case ${PS2-} in *"$__att_tag"*) ;; *) $__att_via eval 'PS2=${PS2-}$__att_tag' 2>/dev/null ;; esac
}
# The wrapper calls __att_begin, evaluates __att_run and calls __att_end. With an argument, __att_run is already set.
# These functions preserve the status, and "&& :" keeps set -e from acting on it.
__att_begin() {
	set -- "$?" "${1-}" "${_-}"
	unset __att_result
	# In zsh, $_ is this function's name by now.
	[ -n "$2${ZSH_VERSION-}" ] || __att_argument=$3
	if [ -z "$2" ]; then __att_run=; . "$__att_file"; fi
	__att_mark C 0
	case ${BASH_VERSION-}:$__att_run in
	# In bash 3, an interactive eval continues with its next line after a syntax error or Ctrl+C. So another
	# bash parses the lines first, and they run in a loop, which Ctrl+C ends. $? is lost then.
	3.*:*[[:cntrl:]]*)
		if shopt -q extglob; then set -- "$1" -O; else set -- "$1" +O; fi
		if command printf '%s\n' "$__att_run" | "$BASH" "$2" extglob -n 2>/dev/tty; then
			__att_run=$(command printf 'for __att_once in 1; do %s\n\n{ __att_save $? "${_-}"; } 2>/dev/null; done' "$__att_run") __att_result=130
		else
			__att_run='(exit 2)'
		fi ;;
	# Under set -e, eval must not fail for a list such as "false && true", which the shell itself tolerates.
	# And after eval, $_ is its own argument. The extra line stays out of a trace if it can.
	*) case $- in *e* | "${-#*[xv]}")
		if [ -n "${ZSH_VERSION-}" ]; then
			# In zsh that holds within eval too, and a brace clears it.
			__att_run='__att_return "${__att_argument-}" && : "${__att_argument-}"; '$__att_run'

__att_save $? "$_" 2>/dev/null'
		else
			__att_run=$__att_run'

{ __att_save $? "${_-}"; } 2>/dev/null'
		fi ;;
	esac ;;
	esac
	return "$1"
}
__att_save() { __att_result=$1 __att_argument=$2; }
# Its argument becomes $_.
__att_return() { return "$?"; }
__att_parsed() {
	set -- "$?"
	__att_mark S 0
	return "$1"
}
__att_end() {
	set -- "${__att_result-$?}"
	unset __att_result __att_run
	__att_mark D "$1"
	__att_arm
	return "$1"
}
