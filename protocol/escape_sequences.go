package protocol

// HasEscapeSequences reports whether the caller requested text with escape sequences, which is printed unescaped.
func (r *SnapshotResult) HasEscapeSequences() bool { return r.Format == "ansi" }

// HasEscapeSequences is true because each step's text is escaped on its own.
func (r *BatchResult) HasEscapeSequences() bool { return true }
