package render

// boxArms gives each character from U+2500 the weight of its arms: up, right, down and left.
const boxArms = "" +
	"0101 0202 1010 2020 0101 0202 1010 2020 " + // ─━│┃┄┅┆┇
	"0101 0202 1010 2020 0110 0210 0120 0220 " + // ┈┉┊┋┌┍┎┏
	"0011 0012 0021 0022 1100 1200 2100 2200 " + // ┐┑┒┓└┕┖┗
	"1001 1002 2001 2002 1110 1210 2110 1120 " + // ┘┙┚┛├┝┞┟
	"2120 2210 1220 2220 1011 1012 2011 1021 " + // ┠┡┢┣┤┥┦┧
	"2021 2012 1022 2022 0111 0112 0211 0212 " + // ┨┩┪┫┬┭┮┯
	"0121 0122 0221 0222 1101 1102 1201 1202 " + // ┰┱┲┳┴┵┶┷
	"2101 2102 2201 2202 1111 1112 1211 1212 " + // ┸┹┺┻┼┽┾┿
	"2111 1121 2121 2112 2211 1122 1221 2212 " + // ╀╁╂╃╄╅╆╇
	"1222 2122 2221 2222 0101 0202 1010 2020 " + // ╈╉╊╋╌╍╎╏
	"0303 3030 0310 0130 0330 0013 0031 0033 " + // ═║╒╓╔╕╖╗
	"1300 3100 3300 1003 3001 3003 1310 3130 " + // ╘╙╚╛╜╝╞╟
	"3330 1013 3031 3033 0313 0131 0333 1303 " + // ╠╡╢╣╤╥╦╧
	"3101 3303 1313 3131 3333 0110 0011 1001 " + // ╨╩╪╫╬╭╮╯
	"1100 0000 0000 0000 0001 1000 0100 0010 " + // ╰╱╲╳╴╵╶╷
	"0002 2000 0200 0020 0201 1020 0102 2010 " // ╸╹╺╻╼╽╾╿

const (
	noArm = iota
	lightArm
	heavyArm
	doubleArm
)

// Light lines fill the pixel column and row that start here.
const lineX, lineY = 3 * px, 7 * px

func buildBoxDrawing(r rune) (p path) {
	var arms [4]byte
	for i := range arms {
		arms[i] = boxArms[5*int(r-0x2500)+i] - '0'
	}
	up, right, down, left := arms[0], arms[1], arms[2], arms[3]
	switch {
	case r >= '┄' && r <= '┋':
		return buildDashedLine(3+unit(r-'┄')/4, right, down)
	case r >= '╌' && r <= '╏':
		return buildDashedLine(2, right, down)
	case r >= '╭' && r <= '╰':
		return buildRoundedCorner(left != noArm, up != noArm)
	case r >= '╱' && r <= '╳':
		if r != '╲' {
			p = p.addDiagonal(newPoint(cellW, 0), newPoint(0, cellH))
		}
		if r != '╱' {
			p = p.addDiagonal(newPoint(0, 0), newPoint(cellW, cellH))
		}
		return p
	}
	for i, weight := range arms {
		// before and after are the crossing arms, on this arm's lower and higher side.
		before, after := left, right
		if i%2 == 1 {
			before, after = up, down
		}
		for _, s := range computeArmStrokes(weight, arms[(i+2)%4], before, after) {
			if max(before, after) == heavyArm && (i == 0 || i == 3) {
				s.overshoot = px // a heavy line is thicker only rightwards and downwards
			}
			switch i {
			case 0:
				p = p.addRect(lineX+s.from, 0, lineX+s.to, lineY+px+s.overshoot)
			case 1:
				p = p.addRect(lineX-s.overshoot, lineY+s.from, cellW, lineY+s.to)
			case 2:
				p = p.addRect(lineX+s.from, lineY-s.overshoot, lineX+s.to, cellH)
			case 3:
				p = p.addRect(0, lineY+s.from, lineX+px+s.overshoot, lineY+s.to)
			}
		}
	}
	return p
}

// armStroke is one line of an arm. It spans from and to across the arm, counted from
// the light line, and extends past the centre pixel by overshoot, which may be negative.
type armStroke struct{ from, to, overshoot unit }

func computeArmStrokes(weight, opposite, before, after byte) []armStroke {
	if weight == noArm {
		return nil
	}
	crossing := max(before, after)
	if weight == doubleArm {
		if crossing != doubleArm {
			return []armStroke{{-px, 0, 0}, {px, 2 * px, 0}}
		}
		// Each line turns into the double arm on its own side, or else runs on to the outer corner.
		getOvershoot := func(side byte) unit {
			if side == doubleArm {
				return -px
			}
			return px
		}
		return []armStroke{{-px, 0, getOvershoot(before)}, {px, 2 * px, getOvershoot(after)}}
	}
	s := armStroke{0, px, 0}
	if weight == heavyArm {
		s.to = 2 * px
	}
	switch {
	case crossing == doubleArm && before == after && opposite == noArm:
		s.overshoot = -px
	case crossing == doubleArm:
		s.overshoot = px
	}
	return []armStroke{s}
}

// buildDashedLine returns a line of n dashes; one of the two weights is noArm.
func buildDashedLine(n unit, horizontal, vertical byte) (p path) {
	s := computeArmStrokes(horizontal+vertical, noArm, noArm, noArm)[0]
	for i := range n {
		if horizontal != noArm {
			p = p.addRect(cellWidth*i/n*px, lineY+s.from, (cellWidth*(i+1)/n-1)*px, lineY+s.to)
		} else {
			p = p.addRect(lineX+s.from, (cellHeight*i/n+1)*px, lineX+s.to, (cellHeight*(i+1)/n-1)*px)
		}
	}
	return p
}

// buildRoundedCorner draws ╭, mirrored about the light lines if left or up is set.
func buildRoundedCorner(left, up bool) (p path) {
	const radius = 4 * px // of the outer edge
	width, height := unit(cellW-lineX), unit(cellH-lineY)
	if left {
		width = lineX + px
	}
	if up {
		height = lineY + px
	}
	p = p.addPolygon(newPoint(0, height), newPoint(0, radius)).arcTo(newPoint(0, 0), newPoint(radius, 0)).lineTo(newPoint(width, 0)).
		lineTo(newPoint(width, px)).lineTo(newPoint(radius, px)).arcTo(newPoint(px, px), newPoint(px, radius)).lineTo(newPoint(px, height))
	return p.transformPoints(func(x, y unit) (unit, unit) {
		if left {
			x = px - x
		}
		if up {
			y = px - y
		}
		return lineX + x, lineY + y
	})
}
