//go:build !hiddenreads

package platform

const hidesReads = false
