# Hooks for bash, after common.sh. From 5.1 on, a key loads the command into the line editor,
# which then runs it as if it had been typed. Older versions get the wrapper. bash 3.2 must parse all of this file.
__att_done() {
	local status=$?
	__att_mark D $status
	return $status
}
# Standard error moves to descriptor 9 meanwhile, which keeps set -x quiet.
__att_first='{ __att_done && :; } 2>/dev/null' __att_last='{ __att_prompt && :; } 9>&2 2>/dev/null'
# Unlike an assignment, printf -v fails without aborting if the variable is readonly.
__att_is_writable() { builtin printf -v PROMPT_COMMAND %s "${PROMPT_COMMAND-}" 2>/dev/null; }
# Without PROMPT_COMMAND, only the wrapper and the prompt strings emit markers.
__att_use_wrapper() {
	__att_method=file
	__att_mark D "$1"
	__att_arm
}
if ! __att_is_writable; then
	__att_use_wrapper 0
# A line editor that replaces Readline, such as ble.sh, also replaces bind.
elif ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)) && [[ -o emacs || -o vi ]] && ! declare -F bind >/dev/null; then
	__att_method=readline
	__att_tag B && __att_ps1_tag=$__att_tag
	__att_tag I && __att_ps2_tag=$__att_tag
	__att_ps0_tag="\e]133;att=$__att_nonce;C;0;readline;$__att_id;$__att_nonce\a"
	# Our hooks come first, to end the output, and last, after whatever rewrites the prompt.
	__att_order_hooks() {
		[[ ${PROMPT_COMMAND-} == "$__att_first"* && ${PROMPT_COMMAND[-1]} == "$__att_last" ]] && return
		__att_is_writable || return
		local hook hooks=()
		for hook in "${PROMPT_COMMAND[@]}"; do
			[[ $hook == "$__att_last" ]] || hooks+=("${hook//"$__att_first"/:}")
		done
		PROMPT_COMMAND=("$__att_first${hooks:+$'\n'}${hooks-}" "${hooks[@]:1}" "$__att_last")
	}
	# Most commands change none of these settings, which one comparison shows.
	__att_prompt() {
		__att_status=$? __att_is_visible= __att_expands=
		[ -t 9 ] && __att_is_visible=1 && shopt -q promptvars && __att_expands=1
		[ "${__att_settings-}" = "$__att_is_visible$__att_expands${PS0-}${PS1-}${PS2-}${PROMPT_COMMAND[*]}${__att_had_history-}" ] || __att_repair
	}
	# Appends marker $2 to prompt $1, or removes it if $3 is empty because it would be printed literally or reach a file.
	__att_set_suffix() {
		local prompt=${!1-}
		builtin printf -v "$1" %s "${prompt//"$2"/}${3:+$2}"
	}
	__att_repair() {
		[[ ${PROMPT_COMMAND-} == *"$__att_first"* ]] || __att_mark D $__att_status
		[[ -z ${__att_had_history-} ]] || { set -H; __att_had_history=; }
		__att_set_suffix PS1 "$__att_ps1_tag" "$__att_expands"
		__att_set_suffix PS2 "$__att_ps2_tag" "$__att_expands"
		__att_set_suffix PS0 "$__att_ps0_tag" "$__att_is_visible"
		__att_order_hooks
		__att_settings=$__att_is_visible$__att_expands${PS0-}${PS1-}${PS2-}${PROMPT_COMMAND[*]}
	}
	__att_wrap_in_eval() {
		[[ $1 == e && $- != *[xv]* ]] || return
		__att_line=$READLINE_LINE
		# Under set -e, eval must not fail for a list such as "false && true".
		READLINE_LINE='__att_recall "$_" && : "$_"; \eval "$__att_line"$'\''\n\n{ __att_save $? "$_"; } 2>/dev/null'\''; { __att_resume "${__att_argument-}" && : "$_"; } 2>/dev/null'
	}
	__att_recall() {
		set -- "$?"
		__att_entry=${__att_line#__att_parsed*$'\n'}
		builtin history -s -- "${__att_entry%$'\n\n} ;; esac'}"
		return "$1"
	}
	__att_resume() {
		set -- "${__att_result-$?}"
		unset __att_result __att_line __att_entry
		__att_order_hooks || [[ ${PROMPT_COMMAND[*]} == *"$__att_last"* ]] || __att_use_wrapper "$1"
		return "$1"
	}
	# The file starts with "e" if the command is to be evaluated. The argument only preserves $_.
	__att_load() {
		IFS= builtin read -rd '' READLINE_LINE <"$__att_file" || :
		set -- "${READLINE_LINE:0:1}"
		READLINE_LINE=${READLINE_LINE:1}
		[[ $- != *H* || $READLINE_LINE != *[\!^]* ]] || { set +H; __att_had_history=1; }
		# A command that reads the prompt, or a child that inherits it, gets the user's own.
		[[ $READLINE_LINE != *PS1* && ${PS1+${PS1@a}} != *x* ]] || builtin printf -v PS1 %s "${PS1//"$__att_ps1_tag"/}"
		[ "${PROMPT_COMMAND[*]: -1}" = "$__att_last" ] || __att_order_hooks
		# If PS0 cannot reach the terminal to report the start, this must.
		if [[ ! -t 9 ]]; then __att_mark C 0; elif __att_wrap_in_eval "$1"; then __att_mark L 1; else __att_mark L 0; fi
		READLINE_POINT=${#READLINE_LINE}
	}
	for __att_keymap in emacs vi-insert vi-command; do
		bind -m $__att_keymap -x '"\e[23;8~": { __att_load "$_"; } 9>&2 2>/dev/null'
		bind -m $__att_keymap '"\e[21;8~": accept-line'
		bind -m $__att_keymap '"\e[24;8~": "\e[23;8~\e[21;8~"'
	done
	__att_order_hooks
else
	# After Ctrl+C, only __att_result has the status of a wrapped command in bash 3.
	__att_done() {
		local status=${__att_result-$?}
		unset __att_result
		__att_mark D $status
		return $status
	}
	__att_prompt() {
		local status=$?
		__att_arm
		return $status
	}
	PROMPT_COMMAND=$__att_first$'\n'${PROMPT_COMMAND-}$'\n'$__att_last
fi
# The line that loaded this file into a running shell is not the user's.
[[ $(HISTTIMEFORMAT= history 1) =~ ^\ *([0-9]+).*/hooks\.bash ]] && history -d "${BASH_REMATCH[1]}"
