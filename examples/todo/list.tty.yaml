# The first screen, and moving the selection.
name: draws the list
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: {golden: list, styles: true, mask: ['\d\d:\d\d:\d\d', '[⠀-⣿]']}
---
name: shows a clock and a spinner
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: {regex: '^Todo +\d\d:\d\d:\d\d$'}
  - expect: {regex: '^[⠀-⣿] 0 of 3 done$'}
---
name: sets the window title
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: {title: '^Todo$'}
---
name: starts the list on the fourth row
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: {text: milk, region: '3,0,1,40'}
---
name: selects the first item
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: {text: milk, style: fg=magenta}
---
name: moves down
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [Down]
  - expect: {text: eggs, style: fg=magenta}
  - expect: {text: milk, style: fg=magenta, gone: true}
---
name: moves with j and k
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [j, j]
  - expect: {text: bread, style: fg=magenta}
  - sendKeys: [k]
  - expect: {text: eggs, style: fg=magenta}
---
name: stops at the last item
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [Down, Down, Down, Down, Up]
  - sendKeys: [Space]
  - expect: '[x] eggs'
---
name: jumps with End and Home
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [End]
  - expect: {text: bread, style: fg=magenta}
  - sendKeys: [Home]
  - expect: {text: milk, style: fg=magenta}
---
name: selects the clicked item
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - mouse: {action: click, text: bread}
  - expect: {text: bread, style: fg=magenta}
---
name: follows a resize
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - resize: {cols: 50, rows: 8}
  - expect: {text: q quit, region: '7,0,1,50'}
  - expect: {regex: '^Todo {38}\d'}
---
name: scrolls to the selection
command: [./todo, --file, items.txt]
sizes: [80x24, 40x12, 120x40]
files: {items.txt: "first\nsecond\nthird\nlast\n"}
steps:
  - expect: first
  - resize: {cols: 40, rows: 6}
  - sendKeys: [End]
  - expect: {text: last, style: fg=magenta}
  - expect: {text: first, gone: true}
