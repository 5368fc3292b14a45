package locator

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// automaton is a lazily built DFA over a regexp/syntax program. It decides whether a text contains a match
// with one table lookup per byte, so the slower regexp package only runs on the lines that match.
type automaton struct {
	program     *syntax.Prog
	states      []dfaState
	stateOffset map[string]int32
	// asciiTransitions has 128 entries per state. A state is identified by its offset in this table.
	asciiTransitions   []int32
	unicodeTransitions map[[2]int32]int32
}

// dfaState is the set of NFA threads that are active after a character.
type dfaState struct {
	threads       []uint32
	previousClass rune // represents the previous character for ^ and \b; -1 at the start of the text
	endTransition int32
}

// Transitions that are not states. No transition leads to the start state, so its offset 0 is free.
const (
	transitionUnknown  = 0
	transitionAccept   = -1
	transitionReject   = -2
	transitionOverflow = -3 // the expression needs more than maxStates
)

const (
	maxStates             = 2000
	maxUnicodeTransitions = 1 << 16
	endOfText             = -1
)

func newAutomaton(tree *syntax.Regexp) *automaton {
	program, _ := syntax.Compile(tree.Simplify()) // always returns a nil error
	a := &automaton{program: program, stateOffset: map[string]int32{}, unicodeTransitions: map[[2]int32]int32{}}
	a.internState(nil, -1)
	return a
}

// isExact reports whether mayMatch has had no false positives so far.
func (a *automaton) isExact() bool { return len(a.states) < maxStates }

// mayMatch reports whether the text contains a match. It also returns true once maxStates is exceeded.
func (a *automaton) mayMatch(text []byte) bool {
	state := int32(0)
	for i := 0; i < len(text); {
		for table := a.asciiTransitions; i < len(text) && text[i] < utf8.RuneSelf; i++ {
			next := table[state+int32(text[i])]
			if next <= transitionUnknown {
				break
			}
			state = next
		}
		if i == len(text) {
			break
		}
		character, size := utf8.DecodeRune(text[i:])
		state = a.getTransition(state, character)
		if state < 0 {
			return true
		}
		i += size
	}
	final := &a.states[state/utf8.RuneSelf]
	if final.endTransition == transitionUnknown {
		final.endTransition = a.computeTransition(*final, endOfText)
	}
	return final.endTransition == transitionAccept
}

// getTransition returns the cached transition, computing it on first use.
func (a *automaton) getTransition(state int32, character rune) int32 {
	key := [2]int32{state, character}
	isASCII := character < utf8.RuneSelf
	var next int32
	if isASCII {
		next = a.asciiTransitions[state+character]
	} else {
		next = a.unicodeTransitions[key]
	}
	if next != transitionUnknown {
		return next
	}
	next = a.computeTransition(a.states[state/utf8.RuneSelf], character)
	if isASCII {
		a.asciiTransitions[state+character] = next
	} else if len(a.unicodeTransitions) < maxUnicodeTransitions {
		a.unicodeTransitions[key] = next
	}
	return next
}

// computeTransition advances every thread, and a new one at the program's start, over the character.
func (a *automaton) computeTransition(from dfaState, character rune) int32 {
	context := syntax.EmptyOpContext(from.previousClass, character)
	visited := make([]bool, len(a.program.Inst))
	var active []uint32
	for stack := append(slices.Clone(from.threads), uint32(a.program.Start)); len(stack) > 0; {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if visited[pc] {
			continue
		}
		visited[pc] = true
		switch instruction := &a.program.Inst[pc]; instruction.Op {
		case syntax.InstMatch:
			return transitionAccept
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, instruction.Out, instruction.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, instruction.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^context == 0 {
				stack = append(stack, instruction.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if instruction.MatchRune(character) {
				active = append(active, instruction.Out)
			}
		}
	}
	class := ' '
	switch {
	case character == endOfText:
		return transitionReject
	case syntax.IsWordChar(character):
		class = 'a'
	case character == '\n':
		class = '\n'
	}
	slices.Sort(active)
	return a.internState(slices.Compact(active), class)
}

// internState returns the offset of the state with these threads, adding the state if it is new.
func (a *automaton) internState(threads []uint32, previousClass rune) int32 {
	key := []byte{byte(previousClass)}
	for _, pc := range threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	if offset, exists := a.stateOffset[string(key)]; exists {
		return offset
	}
	if len(a.states) == maxStates {
		return transitionOverflow
	}
	offset := int32(len(a.asciiTransitions))
	a.stateOffset[string(key)] = offset
	a.states = append(a.states, dfaState{threads: threads, previousClass: previousClass})
	a.asciiTransitions = append(a.asciiTransitions, make([]int32, utf8.RuneSelf)...)
	return offset
}
