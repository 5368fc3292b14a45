name: lists sessions and previews the selected one
command: [sh, -e, start.sh]
sizes: [100x20, 50x12]
files:
  start.sh: |
    export AGENT_TTY_HOME=$PWD/home
    agent-tty create --name first --cols 60 --rows 5 -- sh -c 'printf "\033[31mred\033[m text\n"; exec cat'
    agent-tty create --name second --cols 60 --rows 5 -- sh -c 'echo other screen; exec cat'
    exec agent-tty dashboard
steps:
  - expect: {regex: '(?s)▌ ● first +running +cat .*● second +running +cat ', timeout: 30000}
  - expect: {regex: ^red, style: fg=red, timeout: 30000}
  - expect: {golden: first, mask: ['(?:active|<1m) *', 'running  /.*'], timeout: 30000}
  - sendKeys: [Down]
  - expect: {regex: '(?s)▌ ● second.*^other screen', timeout: 30000}
  - mouse: {action: click, text: first}
  - expect: {regex: '(?s)▌ ● first.*^red text', timeout: 30000}
  - sendKeys: [q]
  - expect: {exitCode: 0, timeout: 30000}
---
name: scrolls the history
command: [sh, -e, start.sh]
sizes: [80x15]
files:
  start.sh: |
    export AGENT_TTY_HOME=$PWD/home
    agent-tty create --name app --cols 80 --rows 10 -- sh -c 'seq -f "line %g" 500; exec cat'
    exec agent-tty d
steps:
  - expect: {regex: ^line 500$, timeout: 30000}
  - sendKeys: [PageUp]
  - expect: {regex: 'rows 482-491 of 500.*\nline 482\n', timeout: 30000}
  - sendKeys: [Up]
  - expect: {regex: 'rows 481-490 of 500.*\nline 481\n', timeout: 30000}
  - sendKeys: [Home]
  - expect: {regex: '\nline 1\nline 2\n', timeout: 30000}
  - sendKeys: [End]
  - expect: {regex: '(?s)app  live.*^line 500$', timeout: 30000}
---
name: attaches and returns
command: [sh, -e, start.sh]
files:
  start.sh: |
    export AGENT_TTY_HOME=$PWD/home
    agent-tty create --name other --rows 10 -- cat
    agent-tty create --name app --rows 10 -- cat
    exec agent-tty dashboard --session app
steps:
  - expect: {text: ▌ ● app, timeout: 30000}
  - sendKeys: [Enter]
  - expect: {text: 'Ctrl+] detaches', timeout: 30000}
  - type: "quite typed\n" # q must not quit
  - expect: {regex: quite typed\nquite typed, timeout: 30000}
  - sendKeys: ['Ctrl+]']
  - expect: {regex: '(?s)▌ ● app.*quite typed.*detached from app', timeout: 30000}
  - sendKeys: [Up]
  - expect: {text: ▌ ● other, timeout: 30000}
  - sendKeys: [r]
  - expect: {text: other (read-only), timeout: 30000}
---
name: handles keys during an output flood
command: [sh, -e, start.sh]
files:
  start.sh: |
    export AGENT_TTY_HOME=$PWD/home
    agent-tty create --name flood --rows 10 --max-log-bytes 1000000 -- nice yes
    agent-tty create --name idle --rows 10 -- sh -c 'echo no more output; exec cat'
    exec agent-tty dashboard
steps:
  - expect: {regex: '(?s)flood +running +yes +active.*^y$', timeout: 30000}
  - sendKeys: [j]
  - expect: {regex: ^no more output, timeout: 30000}
