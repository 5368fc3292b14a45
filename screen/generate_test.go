package screen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator makes program output out of templates, in which # stands for a
// small number and | separates alternatives.
type generator struct {
	*rand.Rand
	templates []string
}

func newGenerator(seed uint64, groups ...string) generator {
	return generator{rand.New(rand.NewPCG(seed, 1)), strings.Split(strings.Join(groups, "|"), "|")}
}

const (
	genText    = "a|bc|hello |0123456789|a long run of plain text|  |é|─│|日|本語|😀|x\u0301|日\u0301|\r\n|\r\n"
	genControl = "\r|\n|\b|\t|\x1bD|\x1bE|\x1bM|\x1bH|\x1b[g|\x1b[3g|\a|\x00|\x7f"
	genMoves   = "\x1b[#A|\x1b[#B|\x1b[#C|\x1b[#D|\x1b[#E|\x1b[#F|\x1b[#G|\x1b[#;#H|\x1b[H|\x1b[#;#f|\x1b[#d|\x1b[#a|" +
		"\x1b[#e|\x1b[#I|\x1b[#Z"
	genEdits = "\x1b[J|\x1b[1J|\x1b[2J|\x1b[3J|\x1b[K|\x1b[1K|\x1b[2K|\x1b[#X|\x1b[#@|\x1b[#P|\x1b[#L|\x1b[#M|\x1b[#S|" +
		"\x1b[#T|z\x1b[#b"
	genStyles = "\x1b[m|\x1b[0m|\x1b[#m|\x1b[2#m|\x1b[31m|\x1b[1;94m|\x1b[42m|\x1b[103m|\x1b[39;49m|\x1b[38;5;#m|" +
		"\x1b[48;2;#;#;#m|" +
		"\x1b[38:2::#:#:#m|\x1b[48:5:#;3m|\x1b[4:3m|\x1b[4:0m|\x1b[53m|\x1b[55m|\x1b[4;58:5:#m|\x1b[59m"
	genModes = "\x1b[#;#r|\x1b[r|\x1b[?6h|\x1b[?6l|\x1b[?7l|\x1b[?7h|\x1b[4h|\x1b[4l|\x1b[20h|\x1b[20l|\x1b7|\x1b8|" +
		"\x1b[s|\x1b[u|" +
		"\x1b[?1049h|\x1b[?1049l|\x1b[?47h|\x1b[?1047l|\x1b(0|\x1b(B|\x1b)0|\x0e|\x0f|\x1b[?25l|\x1b[?25h|\x1b[?1h|" +
		"\x1b[?2004h|\x1b[!p|\x1bc"
	genStrings = "\x1b]2;✳ title #\a|\x1b]8;;http://x/#\x1b\\|\x1b]8;;\a|\x1b]133;A\a|\x1bPq~~\n-\x1b\\|" +
		"\x1b_Gé=1\x1b\\|\x1b_Ga=T;AAAA\x1b\\|\x1b[>#u|\x1b[<u|\x1b[>4;#m|\x1b[3\x18|\x1b[2\bC"
	genRare       = "\x1b[# @|\x1b[# A|\x1b[#'}|\x1b[#'~|\x1b[1\"q|\x1b[0\"q|\x1b[?J|\x1b[?#K|\x1b[?45h"
	genExtensions = "\x1b[?69h|\x1b[?69h\x1b[#;#s|\x1b[?69l|\x1b[?2027h|\x1b[?2027l|\u0301|\ufe0f|⚠|👩\u200d|🇩|\x1b[#b|" +
		"\x1bN|\x1b*0|\x1b[?2026h|\x1b[?2026l|" +
		"\xff|\xe2\x94|\xed\xa0\x80|\xe0\x80\x80|\u0085|\x1b|\x1b[|\x1b]4;#;rgb:1/2/3\a|\x1b]52;c;aGk=\a|\x1b[6n|\x1b[22t|" +
		"\x1b[23t|\x1b[?7s|\x1b[?7r|\x1b[?6;25;1002s|\x1b[?6;25;1002r|\x1b[?1002h|\x1b[# q"
)

// These groups have features that xterm.js lacks. "¤" stands for a literal "#".
const (
	genXterm = "\x1b[?1045h|\x1b[?1045l|\x1b[?47l|\x1b[?3h|\x1b[?40l|\x1b6|\x1b9|\x1bkname\x1b\\|" +
		"\x1b[42;#;#;#;#$x|\x1b[#;#;#;#$z|\x1b[#;#;#;#${|\x1b[#;#;#;#;1;#;#$v|\x1b¤6|\x1b¤3|\x1b¤5"
	genImages = "\x1bPq¤1!#0~-~-~-~\x1b\\|\x1bP0;1q\"1;1;#0;#0¤2~\x1b\\|\x1b[?80h|\x1b[?80l|\x1b[?8452h|" +
		"\x1b_Ga=T,f=24,s=1,v=1,c=#,r=#;AAAA\x1b\\|\x1b_Ga=T,i=#,p=1,z=-#,C=1,f=24,s=1,v=1,r=#;AAAA\x1b\\|" +
		"\x1b_Ga=T,I=#,f=24,s=2,v=1,m=1;AAAA\x1b\\|\x1b_Gm=0;AAAA\x1b\\|\x1b_Ga=p,i=#,p=#,X=#,c=#\x1b\\|" +
		"\x1b_Ga=T,t=f,i=#;AAAA\x1b\\|" +
		"\x1b_Ga=T,U=1,i=1,f=24,s=1,v=1,c=#,r=#;AAAA\x1b\\|\x1b[38;5;1m\U0010EEEE\u030d\U0010EEEE|" +
		"\x1b_Ga=d\x1b\\|\x1b_Ga=d,d=I,i=#\x1b\\|\x1b_Ga=d,d=C\x1b\\|\x1b_Ga=d,d=r,x=1,y=#\x1b\\|" +
		"\x1b]1337;File=inline=1;width=#:" + tinyGIF + "\a|\x1b]1337;MultipartFile=inline=1\a|" +
		"\x1b]1337;FilePart=" + tinyGIF + "\a|\x1b]1337;FileEnd\a"
	tinyGIF = "R0lGODlhAQABAIAAAP8AAAAAACwAAAAAAQABAAACAkQBADs=" // one red pixel
)

func newFullGenerator(seed uint64) generator {
	return newGenerator(seed, genText, genText, genText, genText, genControl, genMoves, genEdits, genStyles,
		genModes, genStrings, genRare, genExtensions, genXterm, genImages)
}

func (g generator) generateToken() string {
	s := g.templates[g.IntN(len(g.templates))]
	for strings.Contains(s, "#") {
		s = strings.Replace(s, "#", fmt.Sprint(g.IntN(1+g.IntN(14))), 1)
	}
	return strings.ReplaceAll(s, "¤", "#")
}

func (g generator) generateOutput(tokens int) string {
	var b strings.Builder
	for range tokens {
		b.WriteString(g.generateToken())
	}
	return b.String()
}
