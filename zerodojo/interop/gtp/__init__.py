"""The Go Text Protocol: our engine for Go, and other engines as players."""
