Output out/demo.gif

Set Width 900
Set Height 420
Set Padding 24
Set FontSize 18
Set Theme "Catppuccin Mocha"
Set WindowBar Colorful

Hide
Type@0 "cd examples; clear" Enter
Wait
Show

Caption "List the examples"
Type "ls --color" Enter
Wait
Sleep 1.5s

Caption "Read the tape that made this video"
Type "head demo.tape" Enter
Wait
Sleep 3s
