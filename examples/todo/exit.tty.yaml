# The item file, and exit statuses.
name: loads the file
command: [./todo, --file, items.txt]
sizes: [80x24, 40x12, 120x40]
files: {items.txt: "beans\nx rice\n"}
steps:
  - expect: '[x] rice'
  - expect: 1 of 2 done
---
name: saves the file on quit
command: [./todo, --file, items.txt]
sizes: [80x24, 40x12, 120x40]
files: {items.txt: "beans\nrice\nsalt\n"}
steps:
  - expect: beans
  - sendKeys: [d, q]
  - expect: {exitCode: 0}
  - expect: saved 2 items
---
name: refuses a missing file
command: [./todo, --file, missing.txt]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: {exitCode: 1}
  - expect: 'todo: open missing.txt'
---
name: restores the screen on quit
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [q]
  - expect: {exitCode: 0}
  - expect: {text: milk, gone: true}
---
name: exits with 130 on Ctrl+C
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [Ctrl+C]
  - expect: {exitCode: 130}
