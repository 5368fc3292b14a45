# Hooks for fish. A key loads the command into the line editor, which then runs it as if it had been typed.
# Never add or erase a global per command: fish 3 may crash, as its suggestion thread reads their table unlocked.
set -g __att_loaded 0
function __att_mark
    printf '\e]133;att=%s;%s;%s;key;%s;%s\a' $__att_nonce $argv[1] $argv[2] $__att_id "$PWD$__att_nonce" >/dev/tty
end
function __att_start --on-event fish_preexec
    __att_mark C 0
end
function __att_done --on-event fish_postexec
    # Without a directory, since this also comes just before the shell exits.
    printf '\e]133;att=%s;D;%s;key;%s;%s\a' $__att_nonce $status $__att_id $__att_nonce >/dev/tty
end
function __att_prompt --on-event fish_prompt
    __att_mark D $status
end
function __att_reject --on-event fish_posterror
    test $__att_loaded = 1; or return
    commandline -r ''
    __att_mark D 123
end
function __att_load
    read -lz line <$__att_file
    commandline -r -- $line
    __att_mark L 0
    commandline --is-valid
    if test $status = 2; or string match -qr '(^|[^\\\\])(\\\\\\\\)*\\\\$' -- (string split \n -- $line)[-1]
        commandline -r ''
        __att_mark R 0
        return 1
    end
    set -g __att_loaded 1
end
function __att_reset --on-event fish_preexec --on-event fish_posterror
    set -g __att_loaded 0
end
set -l key ctrl-alt-shift-f12
string match -qr '^3' $version; and set key \e\[24\;8~
# Inside a function, fish 4 would blame that function for the command's syntax errors.
bind -M default $key '__att_load; and commandline -f execute'
bind -M insert $key '__att_load; and commandline -f execute'
