//go:build hiddenreads

package platform

// hidesReads makes a Linux build see as little as a macOS one, so that the same tests cover both.
const hidesReads = true
