# Adding, completing and deleting items.
name: completes an item
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [Space]
  - expect: '[x] milk'
  - expect: 1 of 3 done
---
name: reopens an item
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [Space]
  - expect: '[x] milk'
  - sendKeys: [Space]
  - expect: '[ ] milk'
---
name: deletes an item
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [Down, d]
  - expect: {golden: deleted, styles: true, mask: ['\d\d:\d\d:\d\d', '[⠀-⣿]']}
---
name: deletes every item
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [d, d, d, d]
  - expect: Nothing to do
  - sendKeys: [q]
  - expect: {exitCode: 0}
---
name: adds an item
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [a]
  - type: green tea
  - expect: 'New item: green tea'
  - sendKeys: [Enter]
  - expect: {text: green tea, style: fg=magenta}
---
name: edits the new title
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [a]
  - type: jamm
  - sendKeys: [Backspace, Enter]
  - expect: {regex: '^\[ \] jam$'}
---
name: accepts a paste of wide characters
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [a]
  - expect: New item
  - paste: 緑茶
  - sendKeys: [Enter]
  - expect: '[ ] 緑茶'
---
name: cancels a new item
command: [./todo]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: milk
  - sendKeys: [a]
  - type: tea
  - expect: 'New item: tea'
  - sendKeys: [Escape]
  - expect: q quit
  - expect: 0 of 3 done
