//go:build !linux && !darwin

package forward

// GetExecutableIdentity returns "": this platform forwards nothing.
func GetExecutableIdentity() string { return "" }
