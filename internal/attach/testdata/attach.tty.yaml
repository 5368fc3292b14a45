name: shows the viewport around the cursor
command: [sh, -e, start.sh]
sizes: [50x8, 20x3]
files:
  start.sh: |
    export AGENT_TTY_HOME=$PWD/home
    agent-tty create --name app --cols 40 --rows 6 -- sh -c 'seq 4; printf "\033[1;31mred\033[m and a line of 32 characters\n> "; exec cat'
    exec agent-tty attach app
steps:
  - expect: {golden: screen, styles: true, timeout: 30000, text: red and}
  - sendKeys: ['Ctrl+]']
  - expect: {text: '[detached from app]', exitCode: 0, timeout: 30000}
---
name: resizes the session to the terminal
command: [sh, -e, start.sh]
sizes: [100x30]
files:
  start.sh: |
    export AGENT_TTY_HOME=$PWD/home
    agent-tty create --name app -- bash -c 'trap "echo size \$(stty size)" WINCH; echo ready; while :; do sleep 0.02; done'
    agent-tty wait app --text ready
    exec agent-tty attach app --resize
steps:
  - expect: {text: size 30 100, timeout: 30000}
  - resize: {cols: 50, rows: 12}
  - expect: {text: size 12 50, timeout: 30000}
---
name: forwards paste, focus and mouse in a clipped terminal
command: [sh, -e, start.sh]
sizes: [60x10]
files:
  start.sh: |
    export AGENT_TTY_HOME=$PWD/home
    agent-tty create --name app -- bash -c 'stty raw -echo; printf "\e[?1000;1004;2004h\e[20Hready\r\n"; exec cat -vu'
    exec agent-tty attach app
steps:
  - expect: {text: ready, timeout: 30000}
  - paste: "a\x1db"
  - focus: in
  - mouse: {action: click, text: ready}
  - expect: {text: '^[[200~a^]b^[[201~^[[I^[[M !4^[[M#!4', timeout: 30000} # row 20, in the program's encoding
