# Each stage of the dialog, and both exit statuses.
# The first step of each test allows for Node.js starting slowly on a busy machine.
name: draws the environments
command: [./deploy.js]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: {text: preview, timeout: 30000}
  - expect: {golden: select, styles: true, mask: ['\d\d:\d\d:\d\d', '[⠀-⣿]']}
---
name: wraps the selection around
command: [./deploy.js]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: {text: preview, style: highlighted, timeout: 30000}
  - sendKeys: [Up]
  - expect: {text: production, style: highlighted}
  - sendKeys: [Down]
  - expect: {text: preview, style: highlighted}
---
name: deploys a tag
command: [./deploy.js]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: {text: preview, style: highlighted, timeout: 30000}
  - sendKeys: [Down, Enter]
  - expect: Tag for staging
  - type: v1.10
  - expect: 'staging: v1.10'
  - sendKeys: [Enter]
  - expect: {text: 'Deploy v1.10 to staging?', style: fg=yellow}
  - sendKeys: [y]
  - expect: {exitCode: 0}
  - expect: {text: Deployed v1.10 to staging, style: fg=green}
---
name: cancels on Escape
command: [./deploy.js]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: {text: preview, style: highlighted, timeout: 30000}
  - sendKeys: [Escape]
  - expect: {exitCode: 3}
  - expect: {text: Cancelled, style: fg=red}
---
name: redraws its border after a resize
command: [./deploy.js]
sizes: [80x24, 40x12, 120x40]
steps:
  - expect: {text: preview, style: highlighted, timeout: 30000}
  - resize: {cols: 130, rows: 20}
  - expect: {regex: '^╭─{128}╮$'}
