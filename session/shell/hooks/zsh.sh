# Hooks for zsh, after common.sh. A key loads the command into the line editor,
# which then runs it as if it had been typed. The redirections keep set -x quiet.
__att_done() { {
	__att_mark D $?
} 2>/dev/null }
__att_start() { {
	[[ -z ${__att_correction-} ]] || setopt ${=__att_correction}
	unset __att_correction
	__att_mark C 0
} 2>/dev/null }
# A command may have reordered or removed the hooks.
__att_order_hooks() {
	emulate -L zsh
	precmd_functions=(__att_done ${precmd_functions:#__att_(done|prompt)} __att_prompt)
	preexec_functions=(${preexec_functions:#__att_start} __att_start)
}
__att_prompt() { {
	[[ -z ${__att_comments-} ]] || unsetopt interactivecomments
	histchars=${__att_chars-$histchars}
	[[ -z ${__att_correction-} ]] || setopt ${=__att_correction}
	unset __att_comments __att_chars __att_correction
	if [[ ! -o zle ]]; then
		__att_method=file
		__att_arm
		return
	fi
	emulate -L zsh
	# The mark for a missing newline is printed before any hook runs.
	__att_tag D
	[[ ${PROMPT_EOL_MARK-} == $__att_tag* ]] || PROMPT_EOL_MARK=$__att_tag${PROMPT_EOL_MARK-%B%S%#%s%b}
	typeset -g +x PROMPT_EOL_MARK
	__att_order_hooks
	local keymap
	for keymap in emacs viins vicmd main; do
		bindkey -M $keymap '\e[24;8~' __att_load
	done
	[[ ${widgets[zle-line-init]-} == user:azhw:zle-line-init && -n ${__att_hooked-} ]] && return
	autoload -Uz add-zle-hook-widget
	add-zle-hook-widget line-init __att_ready
	__att_hooked=1
} 2>/dev/null }
__att_ready() { {
	case $CONTEXT in
	start) zle -R && __att_mark B 0 ;;
	cont) __att_mark I 0 ;;
	esac
	return 0
} 2>/dev/null }
__att_load() { {
	# Half a command is still here if the shell ignores Ctrl+C. The key is then pressed again.
	if [[ $CONTEXT == cont ]]; then
		zle .send-break
		return
	fi
	BUFFER=$(<"$__att_file")
	CURSOR=${#BUFFER}
	# The option banghist is read before the line is, but these characters only now.
	if [[ $BUFFER == *[\!^]* ]]; then
		__att_chars=${__att_chars-$histchars} histchars=$'\x1e\x1f#'
	fi
	if [[ ! -o interactivecomments && $BUFFER == *\#* ]]; then
		setopt interactivecomments
		__att_comments=1
	fi
	# Spelling correction would stop at a question. It is off until the line has been read.
	[[ ! -o correct ]] || __att_correction+=' correct'
	[[ ! -o correctall ]] || __att_correction+=' correctall'
	unsetopt correct correctall
	__att_order_hooks
	__att_mark L 0
	zle .accept-line
} 2>/dev/null }
__att_method=key
zmodload zsh/zleparameter
zle -N __att_load
precmd_functions=(__att_done ${precmd_functions[@]-} __att_prompt)
